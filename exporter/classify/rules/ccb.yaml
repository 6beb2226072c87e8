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

- id: ccb-relay-refused
  meaning: The broker answered, but will not or cannot relay the connection.
  starts: ["CCBClient: broker ", "CCBClient: a broker on the path", "CCBClient: outbound CCB "]
  pattern: '(?=.*(?: refused | does not support | is too old ))(?:.*? (?:request to|to reach|to dial|path to|connection to) (?P<peer>.*?)(?:: | \(private| does not|\.?$))?'
  event: socket_error
  labels: {op: connect}
  samples:
    - "CCBClient: broker 10.1.0.1:9618 refused streaming request to startd slot4@n07 <10.1.0.7:9618> for carol: no such target"
    - "CCBClient: broker 10.1.0.1:9618 does not support CCB streaming mode, which is required to reach startd slot4@n07 <10.1.0.7:9618> for carol (private-to-private)."
    - "CCBClient: outbound CCB 10.1.0.1:9618 refused to dial <10.1.0.2:9618>: outbound connection to target failed"
  near_misses: ["CCBClient: outbound CCB 10.1.0.1:9618 connected us to <10.1.0.2:9618>"]

- id: ccb-relay-failed
  meaning: No broker relayed the connection. The direct try that comes next is part of the same failure.
  starts: "CCBClient: streaming (proxy) connection to "
  pattern: '.*? connection to (?P<peer>.*?) failed'
  event: socket_error
  labels: {op: connect}
  step: 2
  loose: true
  samples:
    - "CCBClient: streaming (proxy) connection to startd slot4@n07 <10.1.0.7:9618> for carol failed on all brokers; falling back to a direct reverse connection."
  near_misses: ["CCBClient: streaming (proxy) connection to startd slot4@n07 <10.1.0.7:9618> for carol established."]

- id: ccb-outbound-broker-lost
  meaning: The broker that makes this daemon's outgoing connections could not be reached.
  starts: ["CCBClient: failed to connect to outbound CCB", "CCBClient: failed to start connect to outbound CCB"]
  event: socket_error
  labels: {op: connect}
  step: 4
  loose: true
  samples: ["CCBClient: failed to connect to outbound CCB 10.1.0.1:9618."]
  near_misses: ["CCBClient: failed to find requested connection id 5ec7e7."]

- id: ccb-request-not-sent
  meaning: The request to one broker failed. The line before it counts, or else the one that gives up on all brokers.
  starts: "Failed to send CCB_REQUEST"
  pattern: '.*?(?P<stack>(?:SECMAN|CEDAR|AUTHENTICATE):\d{4}:.*)'
  event: inner_error
  samples: ["Failed to send CCB_REQUEST to collector 10.1.0.1:9618: SECMAN:2007:Failed to read resume session response classad from server."]
  near_misses: ["Failed to send CCB_REQUEST to collector 10.1.0.1:9618:"]

- id: ccb-target-gone
  meaning: The broker answered, but the machine behind it did not call back.
  starts: ["CCBClient: received failure message", "CCBClient:received failure message"]
  pattern: '(?:.*?reversed connection to (?P<peer>.*?): )?'
  event: socket_error
  labels: {op: connect}
  step: 3
  samples:
    - "CCBClient: received failure message from CCB server 10.1.0.1:9618 in response to request for reversed connection to startd slot4@n07 <10.1.0.7:9618> for carol: failed to connect"

- id: ccb-target-silent
  meaning: The machine behind the broker did not call back in time.
  starts: ["CCBClient: deadline expired for reverse connection", "CCBClient: Timed out waiting for response"]
  pattern: '(?:.*?connection (?:to|from) (?P<peer>.*?)(?: ccbid .*|\.)?$)?'
  event: socket_error
  labels: {op: connect, reason: timeout}
  step: 3
  samples:
    - "CCBClient: deadline expired for reverse connection to startd slot4@n07 <10.1.0.7:9618> for carol."
    - "CCBClient: Timed out waiting for response after requesting reversed connection from <10.1.0.7:9618> ccbid 5 via CCB server 10.1.0.1:9618."

- id: ccb-gave-up
  meaning: No broker could make the connection.
  starts: ["CCBClient: no more CCB servers to try", "Failed to reverse connect to ", "Failed to reach "]
  pattern: '.*CCB'
  event: socket_error
  labels: {op: connect}
  step: 5
  loose: true
  samples:
    - "CCBClient: no more CCB servers to try for requesting reversed connection to startd slot4@n07 <10.1.0.7:9618> for carol; giving up."
    - "Failed to reverse connect to startd slot4@n07 via CCB."
    - "Failed to reach <10.1.0.2:9618> via outbound CCB 10.1.0.1:9618."
  near_misses: ["Failed to reach the target size"]

- id: ccb-registered
  meaning: The broker answered. If it is a collector, that one is reachable.
  starts: "CCBListener: registered with CCB server"
  pattern: '.*? server (?P<peer>\S+)'
  event: collector_contact
  samples: ["CCBListener: registered with CCB server head.example.net as ccbid 10.1.0.1:9618#204"]

- id: ccb-tunnel-here
  meaning: This host's collector only tunnels its connections, so the host is no manager.
  daemons: [master, collector]
  starts:
    - "Adding COLLECTOR to DAEMON_LIST to act as the local (inside) CCB"
    - "Injecting OUTBOUND_CCB_ADDRESS="
    - "CCB: registering with next-hop CCB"
  event: tunnelling
  samples:
    - "Injecting OUTBOUND_CCB_ADDRESS=<10.1.0.7:9618> (local inside CCB, outbound-CCB tunnel) for STARTD"
    - "CCB: registering with next-hop CCB head.example.net (non-blocking); the inbound tunnel path becomes available once it completes."
