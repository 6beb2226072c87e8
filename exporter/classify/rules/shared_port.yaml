# Connections that could not be handed to their daemon. "server was busy" is logged for a dead one too,
# so the error number decides: 11 and 35 would block, 231 and 121 are a busy pipe; 111 and 61 refused, 2 no such socket.

- id: target-busy
  meaning: The daemon runs, but does not take its connections.
  # Not all of "SharedPortClient: ", which at D_FULLDEBUG begins a line for each connection.
  starts: &failures ["SharedPortServer: ", "SharedPortClient - ", "SharedPortClient: f", "SharedPortClient: F", "SharedPortClient: server", "ERROR: SharedPortClient: "]
  pattern: '(?!.* by htcondor-log-exporter on )(?=(?:.*?(?:connect(?: to)?|passed for|socket to|FD to|pipe id) ''?(?P<target>[a-z_]{1,32}?)(?:_\d|[ '']))?).*(?:response deadline has passed|Wait for named pipe .* failed: 121\b|[Ff]ailed to (?:connect|open named pipe).*(?:\((?:err=)?(?:11|35)\)|socket: 231\b|: Resource temporarily unavailable))'
  event: shared_port_failure
  labels: {reason: busy}
  samples:
    - "SharedPortServer: server was busy, failed to connect to schedd_901_ab12 as requested by <10.1.0.9:40001>: primary (c00c1e/schedd_901_ab12): Resource temporarily unavailable (11); alt (/run/condor/schedd_901_ab12): No such file or directory (2)"
    - "SharedPortClient - server response deadline has passed for 901_ab12_4 as requested by TOOL on <10.1.0.9:40001>"
    - "ERROR: SharedPortClient: Wait for named pipe id 'collector' as requested by <10.1.0.9:40001> for sending failed: 121 The semaphore timeout period has expired."

- id: target-dead
  meaning: The daemon is not running.
  starts: *failures
  pattern: '(?!.* by htcondor-log-exporter on )(?=(?:.*?(?:connect(?: to)?|passed for|socket to|FD to|pipe id) ''?(?P<target>[a-z_]{1,32}?)(?:_\d|[ '']))?).*[Ff]ailed to (?:connect|open named pipe).*(?:\((?:err=)?(?:111|61|2)\)|socket: 2\b|: Connection refused|: No such file)'
  event: shared_port_failure
  labels: {reason: dead}
  samples:
    - "SharedPortServer: server was busy, failed to connect collector as requested by <10.1.0.9:40001>: primary (c00c1e/collector): Connection refused (111); alt (/run/condor/collector): Connection refused (111)"
    - "SharedPortServer: failed to connect to 901_ab12_4 as requested by <10.1.0.9:40001>: No such file or directory (err=2)"
    - "ERROR: SharedPortClient: Failed to open named pipe id 'collector' as requested by <10.1.0.9:40001> for sending socket: 2 Das System kann die angegebene Datei nicht finden."

- id: hand-over-failed
  meaning: The hand-over broke off, or failed for another reason.
  starts: *failures
  pattern: '(?!.* by htcondor-log-exporter on )(?=(?:.*?(?:connect(?: to)?|passed for|socket to|FD to|pipe id) ''?(?P<target>[a-z_]{1,32}?)(?:_\d|[ '']))?)[^:]*(?:: SharedPortClient)?: (?:(?:server was busy, )?[Ff]ailed to (?:connect|open named pipe|created? named socket|pass socket|receive result|send SHARED_PORT_PASS)|Wait for named pipe .* failed|.*socket name.* is too long)'
  event: shared_port_failure
  labels: {reason: other}
  samples:
    - "SharedPortClient: failed to pass socket to schedd_901_ab12 as requested by <10.1.0.9:40001>: Broken pipe"
    - "SharedPortClient: failed to receive result for SHARED_PORT_PASS_FD to 901_ab12_4 as requested by <10.1.0.9:40001>: Connection reset by peer"
    - "ERROR: SharedPortClient: full socket name as requested by <10.1.0.9:40001> is too long: schedd_901_ab12"
  near_misses: ["SharedPortServer: failed to receive request from <10.1.0.9:40001>."]

- id: own-probe-not-handed-over
  meaning: The exporter's own probe has met a dead or busy collector. That is no traffic of the pool.
  starts: *failures
  pattern: '.* by htcondor-log-exporter on '
  event: ignore
  samples:
    - "SharedPortServer: server was busy, failed to connect to collector as requested by htcondor-log-exporter on <10.1.0.9:40001>: primary (c00c1e/collector): Connection refused (111); alt (/run/condor/collector): Connection refused (111)"
