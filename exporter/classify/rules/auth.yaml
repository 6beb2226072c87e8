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
  meaning: Follows a denial.
  starts: "DC_AUTHENTICATE: Command not authorized"
  event: auth_failure
  labels: {reason: denied}
  step: 9
  incoming: true
  samples: ["DC_AUTHENTICATE: Command not authorized, done!"]

- id: no-method-succeeded
  meaning: Old versions log this on both sides, before the line that names the peer.
  starts: "AUTHENTICATE: no available authentication methods succeeded, failing"
  event: auth_failure
  labels: {reason: authentication}
  step: 2
  samples: ["AUTHENTICATE: no available authentication methods succeeded, failing!"]
  near_misses: ["AUTHENTICATE: no available authentication methods succeeded!"]

- id: client-not-authenticated
  meaning: A client could not prove who it is, or shares no security settings with this daemon.
  starts:
    - "DC_AUTHENTICATE: required authentication of "
    - "DC_AUTHENTICATE: authenticate failed"
    - "DC_AUTHENTICATE: authentication of "
    - "DC_AUTHENTICATE: Unable to reconcile"
    - "DC_AUTHENTICATE: no auth methods in response ad"
  pattern: '(?!.*(?:was not required|was successful))(?:[^:]*: [a-z ]*? of (?P<peer>\S+))?(?:.*?(?P<timed_out>AUTHENTICATE:1006))?'
  event: auth_failure
  labels: {reason: authentication}
  step: 3
  incoming: true
  samples:
    - "DC_AUTHENTICATE: required authentication of 10.1.0.7 failed: AUTHENTICATE:1003:Failed to authenticate with any method"
    - "DC_AUTHENTICATE: authentication of <10.1.0.2:40001> did not result in a valid mapped user name, which is required for this command (478 ACT_ON_JOBS), so aborting."
    - "DC_AUTHENTICATE: Unable to reconcile!"
  near_misses: ["DC_AUTHENTICATE: authentication of 10.1.0.7 failed but was not required, so continuing."]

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
  samples: ["SECMAN: required authentication with collector head.example.net failed, so aborting command UPDATE_SCHEDD_AD."]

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
