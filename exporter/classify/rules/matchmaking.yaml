# Whether waiting jobs get a slot, and why not.

- id: matched
  meaning: The negotiator gives the access point a slot for this job. The schedd may run another on it.
  daemons: [negotiator]
  starts: "Matched "
  pattern: 'Matched (?P<subject>\d{1,10}\.\d{1,10}) '
  event: match
  samples: ["Matched 88.2 carol@example.net <10.1.0.2:9618> preempting none <10.1.0.7:9618> slot1@n07.example.net"]

- id: rejected-no-match
  meaning: No slot fits this job and those like it, or none that fits is free.
  daemons: [negotiator]
  starts: "Rejected "
  pattern: 'Rejected (?P<subject>\d{1,10}\.\d{1,10}) [^<]*(?P<peer><[^>]*>): no match found'
  event: match_rejection
  labels: {reason: no_match}
  samples:
    - "Rejected 88.2 carol@example.net <10.1.0.2:9618>: no match found"

- id: rejected-priority
  meaning: The slots that fit are taken, and may not be preempted.
  daemons: [negotiator]
  starts: "Rejected "
  pattern: 'Rejected (?P<subject>\d{1,10}\.\d{1,10}) [^<]*(?P<peer><[^>]*>): (?:insufficient priority|PREEMPTION_R)'
  event: match_rejection
  labels: {reason: priority}
  samples:
    - "Rejected 88.2 carol@example.net <10.1.0.2:9618>: insufficient priority"
    - "Rejected 88.2 carol@example.net <10.1.0.2:9618>: PREEMPTION_REQUIREMENTS == False"

- id: rejected-quota
  meaning: The owner or the group has had its share.
  daemons: [negotiator]
  starts: "Rejected "
  pattern: 'Rejected (?P<subject>\d{1,10}\.\d{1,10}) [^<]*(?P<peer><[^>]*>): (?:submitter limit|fair share|group quota)'
  event: match_rejection
  labels: {reason: quota}
  samples:
    - "Rejected 88.2 carol@example.net <10.1.0.2:9618>: submitter limit exceeded"

- id: rejected-concurrency
  meaning: A concurrency limit is reached.
  daemons: [negotiator]
  starts: "Rejected "
  pattern: 'Rejected (?P<subject>\d{1,10}\.\d{1,10}) [^<]*(?P<peer><[^>]*>): concurrency limit'
  event: match_rejection
  labels: {reason: concurrency}
  samples:
    - "Rejected 88.2 carol@example.net <10.1.0.2:9618>: concurrency limit lic, db reached"

- id: rejected-otherwise
  meaning: The job is turned down for any other reason.
  daemons: [negotiator]
  starts: "Rejected "
  pattern: 'Rejected (?P<subject>\d{1,10}\.\d{1,10}) [^<]*(?P<peer><[^>]*>): [A-Za-z]'
  event: match_rejection
  labels: {reason: other}
  samples:
    - "Rejected 88.2 carol@example.net <10.1.0.2:9618>: insufficient bandwidth"

- id: nothing-matched
  meaning: The schedd offered an owner's idle jobs, and got no slot for any.
  daemons: [schedd]
  starts: "Out of servers - "
  contains: ": 0 matched, "  # With this, the scanner passes over the many negotiations that match a job.
  pattern: '^(?:Finished negotiating for .*: 0 matched, [1-9]|Out of servers - 0 jobs matched)'
  event: jobs_waiting
  samples:
    - "Finished negotiating for carol in local pool: 0 matched, 3 rejected"
    - "Out of servers - 0 jobs matched, 5 jobs idle, 1 jobs rejected"
  near_misses:
    - "Finished negotiating for carol in local pool: 10 matched, 3 rejected"
    - "Finished negotiating for carol in local pool: 0 matched, 0 rejected"

- id: running-limit
  meaning: The schedd has idle jobs, and may start no more shadows.
  daemons: [schedd]
  starts: "Reached MAX_JOBS_RUNNING"
  event: jobs_waiting
  fields: {limit: MAX_JOBS_RUNNING}
  samples: ["Reached MAX_JOBS_RUNNING: no more can run"]

- id: swap-limit
  meaning: The schedd has idle jobs, and finds too little swap space for another shadow.
  daemons: [schedd]
  starts: ["Swap space exhausted!", "Swap space estimate reached!"]
  event: jobs_waiting
  fields: {limit: RESERVED_SWAP}
  also: true
  samples: ["Swap space estimate reached! No more jobs can be run!"]

- id: queue-damaged
  meaning: The job queue's log has a record that cannot be read. The schedd drops it and all that follows, or gives up.
  daemons: [schedd]
  starts: "WARNING: Encountered corrupt log record"
  event: job_queue_error
  samples: ["WARNING: Encountered corrupt log record 51 (byte offset 2044)"]
  near_misses: ["Lines following corrupt log record 51 (up to 3):"]

- id: drain-began
  meaning: The worker takes no new jobs until the drain is cancelled, or ends by itself.
  daemons: [startd]
  starts: ["Initiating graceful draining", "Initiating quick draining", "Initiating fast draining"]
  event: drain_began
  samples: ["Initiating graceful draining."]
  near_misses: ["Initiating final draining (all original jobs complete)."]

- id: drain-ended
  meaning: The worker takes jobs again.
  daemons: [startd]
  starts: ["Processing cancel drain request", "As specified in draining request"]
  event: drain_ended
  samples:
    - "Processing cancel drain request from <10.1.0.1:40112>"
    - "As specified in draining request, resuming normal operation after completion of draining."

- id: hibernating
  meaning: The worker puts its idle machine to sleep, as its policy asks. No daemon exits.
  daemons: [startd]
  starts: "ResMgr: This machine is about to enter hibernation"
  event: hibernating
  samples: ["ResMgr: This machine is about to enter hibernation"]
