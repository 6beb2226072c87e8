# The steps of a job's life that only the command `jobs` reads. A rule has `also` where one of the others may know its
# line too. The values of `what` are those of `What` in exporter/jobs/steps.py.

# The schedd.

- id: job-submitted
  meaning: This is the only trace of a submission, and only where the schedd has transforms.
  daemons: [schedd]
  starts: "job_transforms for "
  pattern: 'job_transforms for (?P<subject>\d{1,10}\.\d{1,10}): '
  event: job_step
  fields: {what: submitted}
  samples: ["job_transforms for 88.2: 1 considered, 0 applied (<none>)"]
  near_misses: ["job_transforms for 88.-1: 1 considered, 0 applied (<none>)"]

- id: shadow-recycled
  meaning: A shadow takes another job.
  daemons: [schedd]
  starts: "Shadow pid "
  pattern: 'Shadow pid \d+ switching to job (?P<subject>\d{1,10}\.\d{1,10})'
  event: job_step
  fields: {what: started}
  samples: ["Shadow pid 5120 switching to job 88.3."]

- id: shadow-done
  meaning: The shadow is done with the job. The number is its own reason, and not the job's status.
  daemons: [schedd]
  starts: ["Shadow pid ", "Local starter pid "]
  pattern: '[A-Za-z ]+ \d+ for job (?P<subject>\d{1,10}\.\d{1,10}) (?:reports job exit reason|exited with status) (?P<status>-?\d{1,10})'
  event: job_step
  fields: {what: closed}
  samples:
    - "Shadow pid 5120 for job 88.2 reports job exit reason 100."
    - "Shadow pid 5120 for job 88.2 exited with status 107"
    - "Local starter pid 5130 for job 90.0 exited with status 100"

- id: shadow-gone
  meaning: A shadow died, whoever killed it. Only its pid says which job it had.
  daemons: [schedd]
  starts: ["Shadow pid ", "Local starter pid "]
  pattern: '[A-Za-z ]+ \d+ died with '
  event: job_step
  fields: {what: shadow_died}
  also: true
  samples: ["Shadow pid 5120 died with signal 11 (Segmentation fault)"]

- id: claim-given-up
  meaning: The claim ends. The line names its last job, with the owner and the worker.
  daemons: [schedd]
  starts: "Match record ("
  pattern: '.*, (?P<subject>\d{1,10}\.\d{1,10})\) deleted$'
  event: job_step
  fields: {what: unclaimed}
  samples: ["Match record (slot4@n07 <10.1.0.7:9618> for carol, 88.2) deleted"]
  near_misses: ["Match record (slot4@n07 <10.1.0.7:9618> for carol, 88.-1) deleted"]

- id: job-put-on-hold
  meaning: The schedd or a person holds the job, whether it runs or not.
  daemons: [schedd]
  contains: " put on hold: "
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) put on hold: '
  event: job_step
  fields: {what: held}
  also: true
  samples: ["Job 88.2 put on hold: too big (by user carol)"]

- id: job-released
  meaning: The hold ends.
  daemons: [schedd]
  contains: " released from hold: "
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) released from hold: '
  event: job_step
  fields: {what: released}
  samples: ["Job 88.2 released from hold: via condor_release (by user carol)"]

- id: job-aborted
  meaning: The schedd removes the job, as for a policy. `condor_rm` of an idle job leaves no line.
  daemons: [schedd]
  starts: "Removing job "
  contains: " aborted: "
  pattern: '^(?:Removing job|Job(?= \S+ aborted: )) (?P<subject>\d{1,10}\.\d{1,10})'
  event: job_step
  fields: {what: aborted}
  samples: ["Removing job 88.2", "Job 88.2 aborted: The job attribute PeriodicRemove expression 'true' evaluated to TRUE"]

- id: local-job-started
  meaning: A job of the local universe starts, on the access point.
  daemons: [schedd]
  starts: "Spawned local starter "
  pattern: '.* for job (?P<subject>\d{1,10}\.\d{1,10})'
  event: job_step
  fields: {what: local}
  samples: ["Spawned local starter (pid 5130) for job 90.0"]

- id: scheduler-job-spawned
  meaning: A job of the scheduler universe starts, such as DAGMan. The next line gives its id.
  daemons: [schedd]
  starts: "Successfully created sched universe process"
  event: job_step
  fields: {what: scheduler}
  samples: ["Successfully created sched universe process"]

- id: run-recorded
  meaning: The schedd notes the start of a run, in any universe.
  daemons: [schedd]
  starts: "Starting add_shadow_birthdate("
  pattern: '.*?\((?P<subject>\d{1,10}\.\d{1,10})\)'
  event: job_step
  fields: {what: recorded}
  samples: ["Starting add_shadow_birthdate(91.0)"]

- id: scheduler-job-ended
  meaning: A job of the scheduler universe ends. Here the number is the job's own.
  daemons: [schedd]
  starts: "scheduler universe job ("
  pattern: '.*?\((?P<subject>\d{1,10}\.\d{1,10})\) pid \d+ (?:exited with (?:code|status) (?P<status>-?\d{1,10})|died with (?:signal (?P<signal>\d{1,3}))?)'
  event: job_step
  fields: {what: exited}
  samples:
    - "scheduler universe job (91.0) pid 5140 exited with code 1"
    - "scheduler universe job (91.0) pid 5140 exited with status 0"
    - "scheduler universe job (91.0) pid 5140 died with signal 9 (Killed)"

# The shadow.

- id: shadow-reconnects
  meaning: The shadow looks for a run that began earlier, after a broken connection or a restart of the schedd.
  daemons: [shadow]
  starts: "Trying to reconnect to disconnected job"
  event: job_step
  fields: {what: reconnecting}
  samples: ["Trying to reconnect to disconnected job"]

# The negotiator. In these cases it names no job.

- id: pool-full
  meaning: No slot is free, so the cycle ends.
  daemons: [negotiator]
  starts: "Halting negotiation: no slots available"
  event: job_step
  fields: {what: pool_full}
  samples: ["Halting negotiation: no slots available to match (preemption disabled,0 trimmed slots,pieLeft=0.000)"]

- id: submitter-at-ceiling
  meaning: The owner has as many cores as its ceiling allows.
  daemons: [negotiator]
  starts: "Negotiation with "
  pattern: '\S+ \S+ \S+ skipped because submitterCeiling remaining is (?!2147483647)'
  event: job_step
  fields: {what: ceiling}
  samples: ["Negotiation with carol@example.net skipped because submitterCeiling remaining is 0"]

- id: nothing-left-to-share
  meaning: No free slot is left for this owner. The largest number is no ceiling, and is logged if there is no slot.
  daemons: [negotiator]
  starts: "Negotiation with "
  pattern: '\S+ \S+ \S+ skipped (?:as pieLeft|because submitterCeiling remaining is 2147483647)'
  event: job_step
  fields: {what: pool_full}
  samples:
    - "Negotiation with carol@example.net skipped as pieLeft < minSlotWeight"
    - "Negotiation with carol@example.net skipped because submitterCeiling remaining is 2147483647"

# The startd and the starter.

- id: slot-given-job
  meaning: The startd names the job of the starter that it is about to spawn.
  daemons: [startd]
  starts: "Remote job ID is "
  pattern: 'Remote job ID is (?P<subject>\d{1,10}\.\d{1,10})'
  event: job_step
  fields: {what: assigned}
  samples: ["Remote job ID is 88.2"]

- id: job-skipped
  meaning: The starter names a job that it will not run.
  daemons: [starter]
  starts: "Skipping execution of Job "
  pattern: 'Skipping execution of Job (?P<subject>\d{1,10}\.\d{1,10})'
  event: job_step
  fields: {what: named}
  also: true
  samples: ["Skipping execution of Job 88.2 because of setup failure."]

- id: process-launched
  meaning: The job's process runs, or runs again after a checkpoint.
  daemons: [starter]
  starts: "Create_Process succeeded, pid="
  event: job_step
  fields: {what: launched}
  also: true
  samples: ["Create_Process succeeded, pid=5121"]

- id: process-exited
  meaning: One of the starter's children has ended.
  daemons: [starter]
  starts: "Process exited, pid="
  pattern: 'Process exited, pid=\d+, (?:status=(?P<status>-?\d{1,10})|signal=(?P<signal>\d{1,3}))'
  event: job_step
  fields: {what: exited}
  also: true
  samples: ["Process exited, pid=5121, status=0", "Process exited, pid=5121, signal=4"]

- id: starter-stops-job
  meaning: The job is told to leave, so the exit that follows is not its own.
  daemons: [starter]
  starts: ["ShutdownGraceful all jobs", "ShutdownFast all jobs", "Remove all jobs", "Hold all jobs"]
  event: job_step
  fields: {what: stopped}
  also: true
  samples: ["ShutdownGraceful all jobs."]
