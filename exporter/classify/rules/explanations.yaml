# Lines that count nothing, and tell `diagnose` what is behind the failures that do.

- id: cycle-started
  meaning: The negotiator begins a cycle.
  daemons: [negotiator]
  starts: "---------- Started Negotiation Cycle"
  event: cycle_started
  samples: ["---------- Started Negotiation Cycle ----------"]

- id: cycle-finished
  meaning: The cycle is complete. One that is aborted has no such line.
  daemons: [negotiator]
  starts: "---------- Finished Negotiation Cycle"
  event: cycle_finished
  samples: ["---------- Finished Negotiation Cycle ----------"]

- id: no-negotiator
  meaning: The schedd has jobs to match, and the collector knows of no negotiator, or did not answer.
  daemons: [schedd]
  starts: "Can't find address for negotiator"
  event: no_negotiator
  samples: ["Can't find address for negotiator"]

- id: waited-for-disk
  meaning: A write to the job queue or to a job's log, or its lock, blocked the daemon for so long.
  contains: "() took "
  pattern: '(?:fflush\w*|f\w*sync|lock_file|CommitTransaction)\(\) took (?P<seconds>[1-9]\d{1,8}) seconds(?: to run)?$'
  own_words: true
  event: waited_for_disk
  also: true
  samples: ["Transaction::Commit(): fdatasync() took 42 seconds to run", "FileLock::obtain(1): lock_file() took 12 seconds"]
  near_misses: ["Transaction::Commit(): fdatasync() took 6 seconds to run"]

- id: stop-overdue
  meaning: The daemon has ignored the order to stop at once, so its master kills it.
  daemons: [master]
  starts: "Timeout for fast shutdown has expired for "
  pattern: '.* for (?P<name>\w+)'
  event: stop_overdue
  samples: ["Timeout for fast shutdown has expired for SCHEDD."]

- id: graceful-stop-overdue
  meaning: The daemon has had its time to stop gracefully, and must now stop at once, whatever its jobs are doing.
  daemons: [master, schedd, startd]
  starts: ["Timeout for graceful shutdown has expired for ", "Graceful shutdown timed out"]
  pattern: '(?:.* for (?P<name>\w+))?'
  event: stop_overdue
  fields: {was_graceful: true}
  samples: ["Timeout for graceful shutdown has expired for STARTD.", "Graceful shutdown timed out. Performing fast shutdown."]

- id: broker-lost
  meaning: This daemon is behind a connection broker, and nobody can reach it while the link to that is down.
  starts: "CCBListener: connection to CCB server "
  pattern: '.*? server (?P<peer>\S+?)(?:\?\S*?\bsock=(?P<socket>[\w.-]+)\S*|\?\S*)? failed'
  event: broker_lost
  also: true
  samples: ["CCBListener: connection to CCB server head.example.net:9618?sock=ccb failed; will try to reconnect in 60 seconds."]

- id: broker-not-asked
  meaning: This daemon could not ask the broker to reach a machine behind it.
  starts: "Failed to send CCB_REQUEST to "
  pattern: '.*? collector <?(?P<peer>[^\s?>]+?)(?:\?\S*?\bsock=(?P<socket>[\w.-]+)\S*|[?>]\S*|:)?(?: |$)'
  event: broker_lost
  fields: {as_client: true}
  also: true
  samples: ["Failed to send CCB_REQUEST to collector 10.1.0.1:9618?alias=head.example.net&sock=ccb: SECMAN:2007:Failed to end classad message."]

- id: methods-failed
  meaning: The error stack of a failed authentication names the methods that were tried.
  starts: ["ERROR: AUTHENTICATE:1003", "DC_AUTHENTICATE: required authentication of ", "DC_AUTHENTICATE: reason for authentication failure"]
  pattern: '.*?(?P<methods>AUTHENTICATE:1004:.*)'
  event: methods_failed
  also: true
  samples: ["ERROR: AUTHENTICATE:1003:Failed to authenticate with any method|AUTHENTICATE:1004:Failed to authenticate using IDTOKENS"]
