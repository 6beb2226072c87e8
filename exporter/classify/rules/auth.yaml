# Connections that failed authentication or were denied. The steps are those of socket.yaml.
# An `incoming` failure is a client's, so it never explains why an update or a claim of this daemon failed.

- id: permission-denied
  meaning: This daemon's policy denied a command.
  starts: ["PERMISSION DENIED ", "DaemonCore: PERMISSION DENIED "]
  pattern: '(?:.*? from host (?P<peer>\S+))?(?:.*?access level (?P<level>[A-Z_]{1,24})\b)?'
  event: auth_failure
  labels: {reason: denied}
  step: 3
  incoming: true
  samples:
    - "PERMISSION DENIED to unauthenticated user from host 10.1.0.7 for command 2 (UPDATE_MASTER_AD), access level ADVERTISE_MASTER: reason: cached result for ADVERTISE_MASTER; see first case for the full reason"
    - "DaemonCore: PERMISSION DENIED to unknown user from host <10.1.0.2:4100> for command 444 (ACTIVATE_CLAIM)"

- id: token-too-limited
  meaning: The client's token is valid, but not for this command.
  starts: "DC_AUTHENTICATE: authentication of "
  pattern: '.*? of (?P<peer>\S+) was successful but resulted in a limited authorization'
  event: auth_failure
  labels: {reason: denied}
  step: 3
  incoming: true
  samples: ["DC_AUTHENTICATE: authentication of <10.1.0.7:40001> was successful but resulted in a limited authorization which did not include this command (0 UPDATE_STARTD_AD), so aborting."]

- id: command-not-authorized
  meaning: >-
    It repeats the denial before it. Alone it is a command that the daemon does not know, such as the probe's first
    question to a collector with its own port.
  starts: "DC_AUTHENTICATE: Command not authorized"
  event: ignore
  samples: ["DC_AUTHENTICATE: Command not authorized, done!"]

- id: no-method-succeeded
  meaning: Old versions log this on both sides, before the line that names the peer.
  starts: "AUTHENTICATE: no available authentication methods succeeded, failing"
  event: auth_failure
  labels: {reason: authentication}
  step: 2
  samples: ["AUTHENTICATE: no available authentication methods succeeded, failing!"]
  near_misses: ["AUTHENTICATE: no available authentication methods succeeded!"]

- id: client-left-handshake
  meaning: The connection broke while the client was authenticating. A client that was rejected counts that itself.
  starts: &rejections ["DC_AUTHENTICATE: required authentication of ", "DC_AUTHENTICATE: authenticate failed"]
  pattern: '[^:]*: (?:required authentication of (?P<peer>\S+)|authenticate) failed: AUTHENTICATE:1002:'
  event: socket_error
  labels: {op: read, reason: closed}
  step: 4
  loose: true
  incoming: true
  samples: ["DC_AUTHENTICATE: required authentication of 10.1.0.7 failed: AUTHENTICATE:1002:Failure performing handshake"]
  near_misses: ["DC_AUTHENTICATE: required authentication of 10.1.0.7 failed: AUTHENTICATE:1003:Failed to authenticate with any method"]

- id: client-stalled-handshake
  meaning: The time for authentication ran out, so nobody was rejected.
  starts: *rejections
  pattern: '[^:]*: (?:required authentication of (?P<peer>\S+)|authenticate) failed: AUTHENTICATE:1006:'
  event: socket_error
  labels: {op: read, reason: timeout}
  step: 4
  loose: true
  incoming: true
  samples: ["DC_AUTHENTICATE: required authentication of 10.1.0.7 failed: AUTHENTICATE:1006:exceeded 1600000020 deadline during authentication"]
  near_misses: ["DC_AUTHENTICATE: required authentication of 10.1.0.7 failed: AUTHENTICATE:1003:Failed to authenticate with any method"]

- id: client-not-authenticated
  meaning: A client could not prove who it is.
  starts: *rejections
  # A captured stack decides the labels, so only the one that lists the failed methods is captured.
  pattern: '(?:[^:]*: required authentication of (?P<peer>\S+))?(?=(?:.*?(?P<timed_out>AUTHENTICATE:1006))?)(?:.*?failed: (?P<stack>AUTHENTICATE:1003:.*))?'
  event: auth_failure
  labels: {reason: authentication}
  step: 3
  incoming: true
  samples:
    - "DC_AUTHENTICATE: required authentication of 10.1.0.7 failed: AUTHENTICATE:1003:Failed to authenticate with any method"
    - "DC_AUTHENTICATE: authenticate failed"
  near_misses: ["DC_AUTHENTICATE: authentication of 10.1.0.7 failed but was not required, so continuing."]

- id: client-not-mapped
  meaning: The command needs a user's name, and the client has none.
  starts: "DC_AUTHENTICATE: authentication of "
  pattern: '.*? of (?P<peer>\S+) did not result in a valid mapped user name'
  event: auth_failure
  labels: {reason: authentication}
  step: 3
  incoming: true
  samples: ["DC_AUTHENTICATE: authentication of <10.1.0.2:40001> did not result in a valid mapped user name, which is required for this command (478 ACT_ON_JOBS), so aborting."]
  near_misses: ["DC_AUTHENTICATE: authentication of 10.1.0.7 complete."]

- id: client-settings-differ
  meaning: A client shares no security settings with this daemon.
  starts:
    - "DC_AUTHENTICATE: Unable to reconcile"
    - "DC_AUTHENTICATE: no auth methods in response ad"
    - "DC_AUTHENTICATE: No crypto methods enabled"
    - "DC_AUTHENTICATE: tried to enable encryption"
    - "DC_AUTHENTICATE: unable to generate key"
  pattern: '(?:.*? from (?P<peer>[^\s,]+?)[.,]?(?: |$))?'
  event: auth_failure
  labels: {reason: authentication}
  step: 3
  incoming: true
  samples:
    - "DC_AUTHENTICATE: Unable to reconcile!"
    - "DC_AUTHENTICATE: tried to enable encryption for request from <10.1.0.7:40001>, but we have none!"
  near_misses: ["DC_AUTHENTICATE: encryption enabled for session head:77:1600000000:9"]

- id: client-failure-explained
  meaning: Follows a client that has no mapped name.
  starts: "DC_AUTHENTICATE: reason for authentication failure"
  event: auth_failure
  labels: {reason: authentication}
  step: 4
  incoming: true
  samples: ["DC_AUTHENTICATE: reason for authentication failure: AUTHENTICATE:1003:Failed to authenticate with any method"]

- id: not-authenticated
  meaning: This daemon could not prove who it is. The stack that follows says whether the connection broke instead.
  starts: "SECMAN: required authentication with "
  pattern: '.*? with (?P<peer>.*?) failed'
  event: auth_failure
  labels: {reason: authentication}
  fields: {as_client: true}
  step: 3
  hold: true
  samples: ["SECMAN: required authentication with collector head.example.net failed, so aborting command UPDATE_SCHEDD_AD."]

- id: server-settings-differ
  meaning: The peer answered, but shares no security settings with this daemon.
  starts:
    - "SECMAN: no auth method!"
    - "SECMAN: Remote server requires encryption but"
    - "SECMAN: Remote server suggested a crypto method"
  event: auth_failure
  labels: {reason: authentication}
  fields: {as_client: true}
  step: 3
  samples: ["SECMAN: Remote server suggested a crypto method (3DES) we don't support."]
  near_misses: ["SECMAN: authentication with collector head.example.net failed but was not required, so continuing."]

- id: server-denied
  meaning: This daemon's ALLOW_CLIENT denies the peer that it called. The text ends the line of whatever command failed.
  contains: "DENIED authorization of server"
  pattern: "DENIED authorization of server(?: '[^']*/(?P<peer>[^'/]+)')?"
  own_words: true
  event: auth_failure
  labels: {reason: denied}
  fields: {as_client: true, of_server: true}
  step: 3
  also: true
  samples:
    - "Failed to send DC_INVALIDATE_KEY to daemon at <10.1.0.2:9618>: SECMAN:2009:DENIED authorization of server 'eve@example.net/10.1.0.2' (I am acting as the client): reason: no ALLOW entry."
  near_misses:
    - "Job 88.2 going into Hold state (code 13,0): Error from slot4@n07: SECMAN:2009:DENIED authorization of server 'eve@example.net/10.1.0.2' (I am acting as the client)"

- id: denied-by-server
  meaning: The peer answered, and its policy denies this daemon.
  starts: 'SECMAN: FAILED: Received "DENIED"'
  event: auth_failure
  labels: {reason: denied}
  fields: {as_client: true}
  step: 3
  samples: ['SECMAN: FAILED: Received "DENIED" from server for user pool@example.net using method IDTOKENS.']

- id: stale-session
  meaning: The peer has restarted and forgotten the session. It is reachable, and the next try succeeds.
  starts: "SECMAN: Server rejected our session id"
  event: stale_session
  step: 3
  samples: ["SECMAN: Server rejected our session id"]
