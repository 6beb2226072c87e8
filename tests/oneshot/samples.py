"""Two logs with long lines, addresses and quotes, which is what saving and mailing damage."""

ADDRESS = "<10.1.0.7:9618?addrs=10.1.0.7-9618&alias=n07.example.net&noUDP&sock=startd_904_ab12>"
SCHEDD_LOG = f"""\
06/03/24 09:00:00 (pid:903) attempt to connect to <10.1.0.7:9618> failed: No route to host (connect errno = 113).
06/03/24 09:00:00 (pid:903) Failed to send REQUEST_CLAIM to startd slot4@n07.example.net {ADDRESS} for carol: SECMAN:2003:TCP connection to startd slot4@n07.example.net {ADDRESS} for carol failed.
06/03/24 09:00:00 (pid:903) Match record (slot4@n07.example.net {ADDRESS} for carol, 88.2) deleted
06/03/24 09:01:00 (pid:903) Started shadow for job 88.3 on slot1@n08.example.net <10.1.0.8:9618> for carol, (shadow pid = 5120)
06/03/24 09:02:00 (pid:903) condor_read() failed: recv() 5 bytes from collector head.example.net returned -1, timeout=20, errno=104 Connection reset by peer.
06/03/24 09:02:00 (pid:903) IO: Failed to read packet header
06/03/24 09:02:00 (pid:903) Failed to start non-blocking update to <10.1.0.1:9618>.
06/03/24 09:03:00 (pid:903) SECMAN: FAILED: Received "DENIED" from server for user pool@example.net using method IDTOKENS.
06/03/24 09:04:00 (pid:903) ERROR "fsync of /srv/spool/job_queue.log failed, errno = 28" at line 632 in file classad_log.h
"""
START_LOG = """\
06/03/24 09:00:10 slot4: State change: match timed out
06/03/24 09:00:20 slot4: Job requirements not satisfied.
06/03/24 09:00:30 attempt to connect to <10.1.0.1:9618> failed: Connection refused (connect errno = 111).
06/03/24 09:00:30 Failed to start non-blocking update to <10.1.0.1:9618>.
"""
SCHEDD_COUNTS = {
    "socket_errors": 2,
    "claim_failures": 1,
    "claims": 1,
    "collector_unreachable": 1,
    "auth_failures": 1,
    "host_errors": 1,
}
