# The long tail. The first rule is tried last, and only for a line that no other rule knows.

- id: other-error
  meaning: The line reports an error.
  # The message is searched with the space before it, so that " ERROR" finds its first word, and passes over D_ERROR.
  contains: [" ERROR", "ERROR:", "Error ", "Error:", "error ", "error:", "Failed ", "failed", "FAILED", "FAILURE", "failure", "an't ", "annot ", "ouldn't ", "ould not ", "nable to ", "nvalid ", " denied", "DENIED", "corrupt", "timed out", "exception", "EXCEPTION", "PANIC", "died ", "malformed"]
  pattern: '^(?! ?(?:\w+ = |\*\* ))(?:.*?\b(?i:errors?|failed|failure|can''t|cannot|couldn''t|could not|unable to|invalid|denied|corrupt|timed out|exception|panic|died|malformed)\b(?![\w\[=@]| ?[=:]? ?(?:0|[Ff]alse)\b(?!\.))(?<!\b0 failed)(?<!\bno error))'
  event: other_error
  samples:
    - "Accountant: unable to write the usage of carol@example.net"
    - "ERROR: the spool of job 88.2 cannot be removed"
  near_misses: ["Sweep done: 12 kept, 0 failed", "Result of the operation: no error", "TransferInFailed = 3", "Cleaned up with error = 0", "Negotiating with failed@example.net"]

# What a healthy pool logs. These rules are tried after all others, so they hide no failure that a rule knows.
# A line that can be the only sign of a fault does not belong here. Where a line gives a reason, name the harmless ones.

- id: harmless-at-start
  meaning: A daemon probes its machine, or waits for another, as it starts.
  starts:
    - "Cannot determine rotationality"
    - 'Failed to insert "condor_power_state'
    - "You can safely ignore the above error"
    - "ioctl(SIOCETHTOOL/GWOL) failed"
    - "Unable to calculate keyboard/mouse idle time"
    - "Invalidate failed - "
    - "WinFirewall: get_CurrentProfile failed"
    - "Version::load unable to open"
  event: ignore
  samples: ["Cannot determine rotationality of execute dir, leaving it undefined"]
  near_misses: ["WinFirewall: Add failed: 0x80070005"]

- id: harmless-before-shared-port
  meaning: The shared port daemon has not yet written its address.
  starts: "SharedPortEndpoint: failed to open "
  pattern: ".*: No such file"
  event: ignore
  samples: ["SharedPortEndpoint: failed to open /var/lock/condor/shared_port_ad: No such file or directory"]
  near_misses: ["SharedPortEndpoint: failed to open /var/lock/condor/shared_port_ad: Permission denied"]

- id: harmless-missing-plugin
  meaning: An optional transfer plug-in of the stock configuration is not installed. A job that needs it fails in other words.
  starts: "FILETRANSFER: Failed to execute "
  pattern: '.*[/\\](?:stash|osdf|pelican|box|gdrive|onedrive)_plugin\S* -classad: No such file'
  event: ignore
  samples: ["FILETRANSFER: Failed to execute /usr/libexec/condor/stash_plugin -classad: No such file or directory skipping"]
  near_misses:
    - "FILETRANSFER: Failed to execute /usr/libexec/condor/stash_plugin -classad: Permission denied skipping"
    - "FILETRANSFER: Failed to execute /usr/libexec/condor/curl_plugin -classad: No such file or directory skipping"

- id: harmless-after-a-job
  meaning: The startd, the starter, the shadow and the procd each tidy up after a job, and find that another was first.
  starts:
    - "Failed to write ToE tag to .job.ad file (2)"
    - "Failed to write ToE tag to .job.ad file (13)"
    - "Failed to open .job.ad, can't forward ToE"
    - 'Result of "unregister_family" operation from ProcD: ERROR: No family'
    - "error unregistering pid"
    - "Could not read job ClassAd update from starter"
    - "RemoteResource::killStarter(): "
    - "Failed to rename update ad"
    - "Error: can't find resource with ClaimId"
    - "Error: problem finding resource for"
    - "RPC error: disconnected from shadow"
    - "Failed to send job exit status to shadow"
    - "JobExit() failed, waiting for"
    - "Diagnostic '"
    - "Can't send NO_MORE_JOBS"
  contains: "i/o error result is"
  event: ignore
  samples:
    - "Failed to write ToE tag to .job.ad file (13): Permission denied"
    - "Error: can't find resource with ClaimId (<10.1.0.7:9618>#1600000000#3#...) for 443 (RELEASE_CLAIM); perhaps this claim was removed already."

- id: harmless-update-ad
  meaning: The job's copy of the slot's ad is not there yet, or any more.
  starts: "Failed to open '"
  pattern: ".*update ad: No such file"
  event: ignore
  samples: ["Failed to open '.update.ad' to read update ad: No such file or directory (2)."]
  near_misses: ["Failed to open '/home/carol/out' as standard output: Permission denied (errno 13)"]

- id: harmless-between-daemons
  meaning: A peer has restarted, or has closed a connection that it no longer needs.
  starts:
    - "DaemonCore: Can't receive command request from"
    - "DC_AUTHENTICATE: attempt to open invalid session"
    - "Socket activated, but could not read command"
    - "Couldn't reuse TCP socket"
    - "SharedPortServer: failed to receive request from"
  contains: ["failed but was not required", "because duration = -", "(Negotiator probably invalidated"]
  event: ignore
  samples: ["DaemonCore: Can't receive command request from 10.1.0.9 (perhaps a timeout?)"]

- id: harmless-rotation-race
  meaning: The collector's workers, and all shadows, share one log, and another of them has rotated it first. On Windows the line means that the file is held open.
  daemons: [collector, shadow]
  starts: "WARNING: Failed to rotate "
  pattern: ".* into file /"
  event: ignore
  samples: ["WARNING: Failed to rotate old log into file /var/log/condor/CollectorLog.old!"]
  near_misses: ['WARNING: Failed to rotate old log into file C:\condor\log/CollectorLog.old!']

- id: harmless-port-in-use
  meaning: The daemon tries the ports of its range in turn, and says in another line if none is free.
  starts: "Sock::bindWithin - failed to bind to port"
  pattern: ".*Address (?:already )?in use"
  event: ignore
  samples: ["Sock::bindWithin - failed to bind to port 9700: Address already in use"]
  near_misses: ["Sock::bindWithin - failed to bind to port 700: Permission denied"]

- id: harmless-transfer-cut-short
  meaning: The other end hung up, as it does when the job is stopped. A fault has a reason after the address, or a line of the socket's.
  starts: "DoUpload: "
  pattern: 'DoUpload: \w+ at \S+ failed to send file\(s\) to <[^>]*>$'
  event: ignore
  samples: ["DoUpload: SHADOW at 10.1.0.2 failed to send file(s) to <10.1.0.7:40001>"]
  near_misses: ["DoUpload: SHADOW at 10.1.0.2 failed to send file(s) to <10.1.0.7:40001>: error reading from /home/carol/in.dat"]

- id: harmless-when-verbose
  meaning: Verbose logs tell of each method that is tried, and of each job's files.
  starts: ["AUTHENTICATE: method ", "Error file: "]
  event: ignore
  samples: ["AUTHENTICATE: method 4 (FS) failed.", "Error file: /dev/null"]

- id: harmless-reason-refused
  meaning: The reason for a hold, a release or a removal has a line break, so the job goes without it.
  daemons: [schedd]
  starts: ["SetAttribute received invalid attribute value ", "WARNING: Failed to set "]
  pattern: 'SetAttribute |WARNING: Failed to set \w+Reason to "'
  event: ignore
  samples:
    - "SetAttribute received invalid attribute value '\"too big\"' for job 88.2, ignoring"
    - 'WARNING: Failed to set HoldReason to "too big (by user carol)" for job 88.2'
  near_misses: ["WARNING: Failed to set EnteredCurrentStatus for job 88.2"]

- id: said-by-another-line
  meaning: The line comes with a failure that a rule counts at another line, and adds nothing.
  starts:
    - "File transfer failed (status="
    - "Transfer exit info: Success = False"
    - "JIC::transferOutput() failed"
    - "ReliSock::put_file_with_permissions(): Failed to stat"
    - "FILETRANSFER: Multiple file "
    - "Collector update failed; will try to get a token"
    - "Failed to send RESCHEDULE to unknown daemon"
    - "Unable to send UPDATE_COLLECTOR_AD to all"
    - "Skipping update to collector"
    - "AUTHENTICATE: handshake failed"
    - "Warning: Failed to create IPv"
    - "Failed to send starter error string"
    - "startd exiting because of fatal exception"
    - "Lines following corrupt log record"
    - "cannot connect to addr "
    - "cannot start command HAD_"
    - "AbstractReplicatorStateMachine::sendCommand unable to connect"
    - "AbstractReplicatorStateMachine::sendCommand cannot"
  event: ignore
  samples: ["File transfer failed (status=0).", "Failed to send RESCHEDULE to unknown daemon:"]

- id: executable-missing-detail
  meaning: The starter's next line fails the run, and says the same.
  daemons: [starter]
  starts: "Create_Process: Cannot access specified executable"
  event: ignore
  samples: ['Create_Process: Cannot access specified executable "/opt/apps/solve": errno = 2 (No such file or directory)']
