# The connection broker. Its failures are socket errors only, even though the broker is usually the collector.

- id: ccb-link-silent
  meaning: The broker's heartbeats have stopped.
  starts: "CCBListener: no activity from CCB server"
  event: socket_error
  labels: {op: read, reason: timeout}
  step: 4
  samples: ["CCBListener: no activity from CCB server in 3600s; assuming connection is dead."]

- id: ccb-link-read-failed
  meaning: The link to the broker broke.
  starts: "CCBListener: failed to receive message from CCB server"
  event: socket_error
  labels: {op: read, reason: closed}
  step: 4
  samples: ["CCBListener: failed to receive message from CCB server head.example.net"]

- id: ccb-link-lost
  meaning: The link to the broker is down, whichever operation showed it. Repeats at each retry.
  starts: ["CCBListener: connection to CCB server", "CCBListener: failed to create reversed connection"]
  event: socket_error
  labels: {op: connect}
  step: 8
  loose: true
  samples:
    - "CCBListener: connection to CCB server head.example.net failed; will try to reconnect in 60 seconds."
    - "CCBListener: failed to create reversed connection for request id 7 to <10.1.0.2:9618>: failed to connect"

- id: ccb-target-gone
  meaning: The broker answered, but the machine behind it did not call back.
  starts: ["CCBClient: received failure message", "CCBClient:received failure message"]
  pattern: '(?:.*?reversed connection to (?P<peer>.*?): )?'
  event: socket_error
  labels: {op: connect}
  samples:
    - "CCBClient: received failure message from CCB server 10.1.0.1:9618 in response to request for reversed connection to startd slot4@n07 <10.1.0.7:9618> for carol: failed to connect"

- id: ccb-target-silent
  meaning: The machine behind the broker did not call back in time.
  starts: "CCBClient: deadline expired for reverse connection"
  pattern: '(?:.*?connection to (?P<peer>.*?)\.?$)?'
  event: socket_error
  labels: {op: connect, reason: timeout}
  samples: ["CCBClient: deadline expired for reverse connection to startd slot4@n07 <10.1.0.7:9618> for carol."]

- id: ccb-gave-up
  meaning: No broker could make the connection.
  starts: ["CCBClient: no more CCB servers to try", "Failed to reverse connect to "]
  event: socket_error
  labels: {op: connect}
  step: 4
  loose: true
  samples:
    - "CCBClient: no more CCB servers to try for requesting reversed connection to startd slot4@n07 <10.1.0.7:9618> for carol; giving up."
    - "Failed to reverse connect to startd slot4@n07 via CCB."

- id: ccb-registered
  meaning: The broker answered. If it is a collector, that one is reachable.
  starts: "CCBListener: registered with CCB server"
  pattern: '.*? server (?P<peer>\S+)'
  event: collector_contact
  samples: ["CCBListener: registered with CCB server head.example.net as ccbid 10.1.0.1:9618#204"]
