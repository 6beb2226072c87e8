# Failed socket operations. The steps follow a failure up through HTCondor's layers:
# 1 the system call, 2 the buffer, 3 the packet, 4 the handshake, 5 the broker, 6 and above the error stack and its callers.

- id: shared-port-id-not-sent
  meaning: The connection opened, but broke while the target's shared port id was being written.
  contains: " failed: Failed to send shared port id"
  pattern: '\Aattempt to connect to (?P<peer>.*) failed: Failed to send shared port id'  # With ^, it would be tried on every failed connect.
  event: socket_error
  labels: {op: connect}
  step: 3
  loose: true
  samples: ["attempt to connect to <10.1.0.7:9618> failed: Failed to send shared port id."]

- id: no-common-protocol
  meaning: The peer has only IPv6 addresses and this host only IPv4, or the reverse. A failed connect can follow.
  starts: "Sock::do_connect() unable to locate address"
  pattern: "[^<]*(?P<peer><[^>]*>)?"
  event: socket_error
  labels: {op: connect, reason: unreachable}
  step: 0
  samples: ["Sock::do_connect() unable to locate address of a compatible protocol in Sinful string '<[fd00::7]:9618?addrs=[fd00--7]-9618>'."]
  near_misses: ["Found compatible candidate <10.1.0.7:9618>."]

- id: connect-failed
  meaning: A connect failed. With "Will keep trying", the same connect is logged again when its last try fails.
  starts: "attempt to connect to "
  pattern: 'attempt to connect to (?P<peer><[^>]*+>|.*?) ?(?:failed|(?=timed out))(?P<detail>[^W]*+.*?)(?:Will keep trying.*\((?P<retry>\d+) to go.*|)$'
  event: socket_error
  labels: {op: connect}
  samples:
    - "attempt to connect to <10.1.0.1:9618> failed: Connection refused (connect errno = 111)."
    - "attempt to connect to <10.1.0.1:9618> failed: connect errno = 10065 no route to host."
    - "attempt to connect to head.example.net <10.1.0.1:9618> failed: timed out after 45 seconds."
    - "attempt to connect to <10.1.0.1:9618> failed: Host is down (connect errno = 112).  Will keep trying for 60 total seconds (57 to go)."
    - "attempt to connect to <10.1.0.1:9618> failed."
    - "attempt to connect to <10.1.0.1:9618> timed out"

- id: bind-or-accept-failed
  meaning: A local port could not be bound, or a connection not accepted. Old versions forget the line break.
  starts: ["Sock::bind failed", "Sock::bindWithin - failed to bind any port", "DaemonCore: accept() failed"]
  event: socket_error
  labels: {op: connect, reason: other}
  unterminated: true
  samples:
    - "Sock::bind failed: errno = 99 Cannot assign requested address"
    - "Sock::bind failed: WSAError = 10048"
    - "DaemonCore: accept() failed!"

- id: read-kernel-timeout
  meaning: The kernel gave up on the connection. A line with the error number can follow.
  starts: ["condor_read(): UNEXPECTED read timeout", "condor_read(): read timeout during"]
  pattern: '.*? read from (?P<peer>.*?)(?: \(desired.*)?$'
  event: socket_error
  labels: {op: read, reason: timeout}
  step: 0
  samples:
    - "condor_read(): UNEXPECTED read timeout after 3s during non-blocking read from <10.1.0.9:40001> (desired timeout=20s)"
    - "condor_read(): read timeout during blocking read from schedd at <10.1.0.2:9618>"

- id: read-timeout
  meaning: The peer is connected, but sent nothing in time.
  starts: "condor_read(): timeout reading"
  pattern: '(?:.*? from (?P<peer>.*?)\.?$)?'
  event: socket_error
  labels: {op: read, reason: timeout}
  samples: ["condor_read(): timeout reading 21 bytes from collector at <10.1.0.1:9618>.", "condor_read(): timeout reading buffer."]

- id: read-reset
  meaning: The connection died under a read. Without "abnormally" it is an orderly close, logged only at D_FULLDEBUG.
  starts: "condor_read(): Socket closed abnormally"
  pattern: '(?:.*? from (?P<peer>[^,]*?)(?: in non-blocking mode)?(?:,(?P<detail>.*))?$)?'
  event: socket_error
  labels: {op: read, reason: closed}
  samples:
    - "condor_read(): Socket closed abnormally when trying to read 5 bytes from <10.1.0.9:40001> in non-blocking mode, errno=110 Connection timed out"
  near_misses: ["condor_read(): Socket closed when trying to read 5 bytes from <10.1.0.9:40001>"]

- id: read-failed
  meaning: A read failed with an error number.
  starts: ["condor_read() failed", "condor_read(): recv() returned -", "condor_read(): select() returns"]
  pattern: '(?=(?P<detail>.*))(?:.*? bytes from (?P<peer>.*?)(?: returned .*|\.)?$)?'
  event: socket_error
  labels: {op: read}
  samples:
    - "condor_read(): recv() returned -1, errno = 104, assuming failure reading 5 bytes from unknown source."
    - "condor_read() failed: recv(fd=9) returned -1, errno = 10053 , reading 5 bytes from startd slot4@n07 <10.1.0.7:50100> for carol."
    - "condor_read() failed: recv() 5 bytes from collector head.example.net returned -1, timeout=20, errno=101 Network is unreachable."
  near_misses: ["condor_read(): recv() returned temporary error 11 Resource temporarily unavailable,still trying to read from <10.1.0.9:40001>"]

- id: answered-too-late
  meaning: Only shared port's hand-over socket has no peer. The daemon answered after shared port had given up.
  starts: "condor_write(): Socket closed"
  pattern: '.*? bytes to (?P<detail>,.*)'
  event: socket_error
  labels: {op: write, reason: closed}
  fields: {late_answer: true}
  samples: ["condor_write(): Socket closed when trying to write 13 bytes to , fd is 9"]

- id: write-closed
  meaning: The peer had closed the connection. To a collector and alone it is harmless, as the daemon reconnects.
  starts: "condor_write(): Socket closed"
  pattern: '(?:.*? bytes to (?P<peer>[^,]*)(?P<detail>.*))?'
  event: socket_error
  labels: {op: write, reason: closed}
  samples:
    - "condor_write(): Socket closed when trying to write 900 bytes to collector head.example.net, fd is 7, errno=104 Connection reset by peer"

- id: write-timeout
  meaning: The peer has stopped reading, or the path to it is cut.
  starts: "condor_write(): timed out writing"
  pattern: '(?:.*? bytes to (?P<peer>.*))?'
  event: socket_error
  labels: {op: write, reason: timeout}
  samples: ["condor_write(): timed out writing 900 bytes to collector head.example.net"]

- id: write-failed
  meaning: A write failed with an error number.
  starts: ["condor_write() failed", "condor_write(): send() ", "condor_write(): select() returns"]
  pattern: '(?!.*temporary error)(?=(?P<detail>.*))(?:.*? bytes to (?P<peer>.*?)(?: returned .*|\.)?$)?'
  event: socket_error
  labels: {op: write}
  samples:
    - "condor_write() failed: send() 64 bytes to <10.1.0.2:9618> returned -1, timeout=0, errno=10054 ."
    - "condor_write(): send() 64 bytes to <10.1.0.2:9618> returned -1, timeout=0, errno=32 (Broken pipe).  Assuming failure."
  near_misses: ["condor_write(): send() returned temporary error 11 Resource temporarily unavailable,still trying to write 64 bytes to <10.1.0.2:9618>"]

- id: buffer-write-failed
  meaning: Follows a failed write.
  starts: "Buf::write(): condor_write() failed"
  event: socket_error
  labels: {op: write}
  step: 2
  samples: ["Buf::write(): condor_write() failed"]

- id: buffer-read-failed
  meaning: Follows a failed read in mid-packet.
  starts: "Buf::read(): condor_read() failed"
  event: socket_error
  labels: {op: read}
  step: 2
  samples: ["Buf::read(): condor_read() failed"]

- id: packet-read-failed
  meaning: Follows a failed read.
  starts: ["IO: Failed to read packet header", "IO: Packet read failed"]
  event: socket_error
  labels: {op: read}
  step: 3
  samples: ["IO: Failed to read packet header", "IO: Packet read failed: read -1 of 812"]
  near_misses: ["IO: EOF reading packet header", "IO: Incoming packet header unrecognized : 16 03 01 02 00"]

- id: handshake-read-failed
  meaning: The peer closed or stalled in the handshake. After an orderly close this is the first line.
  starts:
    - "SECMAN: no classad from server"
    - "SECMAN: Failed to read resume session response"
    - "SECMAN: FAILED: Failed to receive"
  event: socket_error
  labels: {op: read, reason: closed}
  step: 4
  samples:
    - "SECMAN: no classad from server, failing"
    - "SECMAN: Failed to read resume session response classad from server."
    - "SECMAN: FAILED: Failed to received post-auth ClassAd"

- id: client-handshake-cut
  meaning: A client began a handshake, and left before its security settings had come.
  starts: ["ERROR: DC_AUTHENTICATE unable to receive auth_info", "ERROR: DC_AUTHENTICATE is TCP, unable to receive eom"]
  pattern: '[^<]*(?P<peer><[^>]*>)?'
  event: socket_error
  labels: {op: read, reason: closed}
  step: 4
  incoming: true
  samples: ["ERROR: DC_AUTHENTICATE unable to receive auth_info from <10.1.0.9:40001>!"]
  near_misses: ["DaemonCore: Can't receive command request from 10.1.0.7 (perhaps a timeout?)"]

- id: client-handshake-overdue
  meaning: A client connected, and did not finish its handshake in time.
  starts: "DaemonCommandProtocol: deadline for security handshake"
  pattern: '[^<]*(?P<peer><[^>]*>)?'
  event: socket_error
  labels: {op: read, reason: timeout}
  step: 4
  incoming: true
  samples: ["DaemonCommandProtocol: deadline for security handshake with <10.1.0.9:40001> has expired."]
  near_misses: ["DaemonCommandProtocol: Not enough bytes are ready for read."]

- id: handshake-write-failed
  meaning: The peer had gone before this side's part of the handshake was written.
  starts:
    - "SECMAN: failed to end classad message"
    - "SECMAN: failed to send DC_AUTHENTICATE"
    - "SECMAN: failed to send auth_info"
    - "SECMAN: Error sending response classad"
    - "SECMAN: Error sending DC_SEC_QUERY reply"
    - "DC_AUTHENTICATE: Failed to send nonce"
    - "DC_AUTHENTICATE: Failed to send unknown session reply"
    - "DC_AUTHENTICATE: unable to send session "
    - "SharedPortEndpoint: failed to send final status"
  pattern: '(?:.*(?P<peer><[^>]+>))?'
  event: socket_error
  labels: {op: write, reason: closed}
  step: 4
  samples:
    - "SECMAN: failed to end classad message"
    - "SECMAN: Error sending response classad to <10.1.0.9:40001>!"
    - "SharedPortEndpoint: failed to send final status (success) for SHARED_PORT_PASS_SOCK"

- id: error-stack
  meaning: The error stack of a failed command. Its codes tell a broken connection from a rejection.
  starts: ["ERROR: SECMAN:", "ERROR: AUTHENTICATE:", "ERROR: CEDAR:"]
  pattern: 'ERROR: (?=(?P<stack>.*))(?:.*?(?:connection to|handshake with|connect to) (?P<peer>[^|]*?)(?: failed| has expired|\||$))?'
  event: error_stack
  step: 6
  samples:
    - "ERROR: SECMAN:2003:TCP connection to collector head.example.net failed."
    - "ERROR: SECMAN:2003:deadline for security handshake with daemon at <10.1.0.7:9618> has expired."
    - "ERROR: SECMAN:2004:Failed to create security session to <10.1.0.1:9618> with TCP."
    - "ERROR: AUTHENTICATE:1003:Failed to authenticate with any method"

- id: error-stack-continued
  meaning: The inner error of a stack that is written over several lines.
  starts: ["|SECMAN:2003", "|SECMAN:2007", "|SECMAN:2009", "|SECMAN:2010", "|AUTHENTICATE:1002", "|AUTHENTICATE:1003", "|AUTHENTICATE:1006"]
  pattern: '(?P<stack>.*)'
  event: inner_error
  headerless: true
  samples: ["|SECMAN:2003:TCP connection to <10.1.0.1:9618> failed."]

- id: command-failed
  meaning: Some other command failed, and ends with its error stack. It is no claim or collector failure.
  starts:
    - "ChildAliveMsg: failed to send"
    - "locateStarter(): Failed"
    - "Attempt to reconnect failed"
    - "Failed to request a new token"
    - "Failed to send "
  pattern: '(?!Failed to send (?![A-Z_]+ to ))(?:[^:]* to (?P<peer>(?:startd|negotiator|schedd|master|daemon at) .*?): )?.*?(?P<stack>(?:SECMAN|CEDAR|AUTHENTICATE):\d{4}:.*)'
  event: error_stack
  step: 8
  samples:
    - "ChildAliveMsg: failed to send DC_CHILDALIVE to parent daemon at <10.1.0.7:9618> (try 2 of 3): CEDAR:6001:Failed to connect to <10.1.0.7:9618>"
    - "Failed to send RELEASE_CLAIM to startd slot4@n07 <10.1.0.7:9618> for carol: SECMAN:2004:Server rejected our session id"
    - "Failed to send DC_INVALIDATE_KEY to daemon at <10.1.0.2:9618>: SECMAN:2003:TCP connection to daemon at <10.1.0.2:9618> failed."
  near_misses: ["Failed to send RESCHEDULE to unknown daemon:"]
