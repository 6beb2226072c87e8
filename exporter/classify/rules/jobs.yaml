# What happens after the claim. A run fails at most once, at the first line that shows it (see runs.py).
# The group `problem` is text from which the kind of problem is read.

# The starter.

- id: job-received
  meaning: The starter was given a job. "Communicating with shadow" would not do, since a reconnect repeats it.
  daemons: [starter]
  starts: ["Submitting machine is", "Starter running a job under a schedd"]
  event: job_run
  samples: ['Submitting machine is "submit.example.net"', "Starter running a job under a schedd listening at <10.1.0.2:9618>"]

- id: starter-tested
  meaning: The starter has no job of a user's, as when the startd tests it.
  daemons: [starter]
  starts: "Starter running a local job with no shadow"
  event: run_ignored
  samples: ["Starter running a local job with no shadow"]

- id: job-named
  meaning: The job's input has arrived, and only now does the starter give its id.
  daemons: [starter]
  starts: "Starting a "
  pattern: 'Starting a \w+ universe job with ID: (?P<subject>\d{1,10}\.\d{1,10})'
  event: job_named
  samples: ["Starting a VANILLA universe job with ID: 88.2"]

- id: job-launched
  meaning: The job's process runs.
  daemons: [starter]
  starts: "Create_Process succeeded, pid="
  pattern: '.*?pid=(?P<subject>\d+)'
  event: run_launched
  samples: ["Create_Process succeeded, pid=5121"]

- id: job-exited-badly
  meaning: >-
    The job ended with a status other than 0. That counts only if it came at once, and if the starter does not start
    the job again from a checkpoint.
  daemons: [starter]
  # With each first digit spelt out, the scanner passes over the many jobs that end well.
  contains: [", status=1", ", status=2", ", status=3", ", status=4", ", status=5", ", status=6", ", status=7", ", status=8", ", status=9", ", status=-"]
  pattern: '^Process exited, pid=(?P<subject>\d+), status=(?P<status>-?[1-9]\d{0,9})'
  event: job_failure
  labels: {reason: quick_exit}
  early: true
  samples: ["Process exited, pid=5121, status=127"]
  near_misses: ["Process exited, pid=5121, status=0", "Process exited, pid=5121, signal=15"]

- id: job-died
  meaning: The job died of a signal. The starter says beforehand if it sends one.
  daemons: [starter]
  contains: ", signal="
  pattern: '^Process exited, pid=(?P<subject>\d+), signal=(?P<signal>\d{1,3})'
  event: job_failure
  labels: {reason: signal}
  early: true
  samples: ["Process exited, pid=5121, signal=4"]

- id: starter-done
  meaning: The starter ends, so the job's last exit was its end.
  daemons: [starter]
  starts: "**** condor_starter"
  event: run_over
  early: true
  samples: ["**** condor_starter (condor_STARTER) pid 5120 EXITING WITH STATUS 0"]

- id: job-out-of-memory
  meaning: The kernel killed the job at its memory limit, or below it because the whole machine had none left.
  daemons: [starter]
  starts: ["Job was held due to OOM event", "Evicting job because system is out of memory"]
  pattern: '(?P<problem>.*)'
  event: run_lost
  fields: {problem: memory}
  early: true
  samples:
    - "Job was held due to OOM event: Job has gone over memory limit of 128 megabytes."
    - "Evicting job because system is out of memory, even though the job is below requested memory: Usage is 20 Mb limit is 128"

- id: job-held-by-worker
  meaning: The startd's policy, WANT_HOLD, ends the run. The schedd counts the hold, and does not log why.
  daemons: [starter]
  starts: ["Hold all jobs", "Got vacate code=21 ", "Got vacate code=34 "]
  pattern: '(?P<problem>.*)'
  event: run_lost
  fields: {problem: policy}
  early: true
  samples: ["Hold all jobs", "Got vacate code=21 subcode=0 reason=ran for too long"]

- id: job-stopped
  meaning: The job is removed, vacated or drained, so a transfer or a process that now ends badly is no failure.
  daemons: [starter]
  starts: ["Got SIGTERM", "Got SIGQUIT", "ShutdownGraceful all jobs", "ShutdownFast all jobs", "Got vacate code", "Remove all jobs"]
  event: run_stopped
  samples: ["Got SIGTERM. Performing graceful shutdown.", "ShutdownFast all jobs."]

- id: input-not-transferred
  meaning: The input files did not arrive. Version 8 gives the reason only in the transfer's own line.
  daemons: [starter]
  starts: ["Failed to transfer files", 'ERROR "Failed to transfer files', "DoDownload: "]
  pattern: '(?!DoDownload: (?!consuming rest|(?:SHADOW|STARTER) at .*(?:errno|rror:)))(?P<problem>.*)'
  event: job_failure
  labels: {reason: input}
  forked: true
  samples:
    - "Failed to transfer files: STARTER at 10.1.0.7 - |Error: writing to file /srv/execute/dir_5120/in.dat: (errno 13) Permission denied"
    - 'ERROR "Failed to transfer files" at line 2400 in file jic_shadow.cpp'
    - "DoDownload: SHADOW at 10.1.0.2 failed to send file(s) to <10.1.0.7:40001>: error reading from /home/carol/in.dat: (errno 2) No such file or directory; STARTER failed to receive file(s) from <10.1.0.2:9618>"
  near_misses: ["DoDownload: exiting with download errors", "DoDownload: entering sync=1"]

- id: output-not-transferred
  meaning: The output files were not delivered, and will not be tried again.
  daemons: [starter]
  starts: "DoUpload: (Condor error code"
  pattern: '(?P<problem>.*)'
  event: job_failure
  labels: {reason: output}
  forked: true
  samples:
    - "DoUpload: (Condor error code 13, subcode 2) STARTER at 10.1.0.7 failed to send file(s) to <10.1.0.2:9618>: error reading from /srv/execute/dir_5120/out.dat: (errno 2) No such file or directory; SHADOW failed to receive file(s) from <10.1.0.7:40001>"

- id: scratch-not-made
  meaning: The starter cannot make or use the job's folder under EXECUTE.
  daemons: [starter]
  starts: ["couldn't create dir ", "couldn't move to ", "Failed to setup LVM filesystem for job", "Failed to create directory ", 'ERROR "stat failed on ']
  pattern: '(?!Failed to create directory (?!\S*dir_\d+:))'
  event: job_failure
  labels: {reason: start}
  fields: {problem: scratch}
  samples: ["couldn't create dir /srv/execute/dir_5120: Permission denied"]
  near_misses: ["Failed to create directory /sys/fs/cgroup/htcondor: Permission denied"]

- id: job-user-unknown
  meaning: The worker has no account to run the job as.
  daemons: [starter]
  starts: ["ERROR: Failed to determine what user to run this job as", "Failed to intialize user_priv", "ERROR: Uid for "]
  event: job_failure
  labels: {reason: start}
  fields: {problem: account}
  samples: ["ERROR: Failed to determine what user to run this job as, aborting"]

- id: job-not-set-up
  meaning: The wrapper, the prepare hook, the container runtime or the executable failed, and the line says which.
  daemons: [starter]
  starts:
    - "Cannot find/execute USER_JOB_WRAPPER"
    - "ERROR in HookPrepareJobClient::hookExited"
    - "ERROR in StarterHookMgr::tryHookPrepareJob"
    - "Singularity job has been requested but"
    - "Singularity enabled but setup failed"
    - "singularity output was "
    - "DockerAPI::createContainer("
    - "Create_Process("
  pattern: '(?!(?:Create_Process|DockerAPI::createContainer)\((?!.*\) failed))(?P<problem>.*)'
  event: job_failure
  labels: {reason: start}
  samples:
    - "Cannot find/execute USER_JOB_WRAPPER file /opt/site/wrapper"
    - "ERROR in HookPrepareJobClient::hookExited: PREPARE_JOB (prepare) failed (exited with status 1): <no message>"
    - "Create_Process(/opt/apps/solve,-n 4, ...) failed: (errno=2: 'No such file or directory')"
    - "DockerAPI::createContainer( debian, /bin/true, ... ) failed with return value -1"
    - "     singularity output was ERROR  : Failed to create user namespace"

- id: job-not-started
  meaning: The starter gives up. An error line just before this one says why.
  daemons: [starter]
  starts:
    - "Failed to start job"
    - "Failed to start main job"
    - "Failed to start prescript"
    - "Unable to start job"
    - "Failed to initialize JobInfoCommunicator"
    - "Skipping execution of Job "
  pattern: '(?!Skipping execution of Job (?!.*failure))'
  event: job_failure
  labels: {reason: start}
  samples: ["Failed to start job, exiting", "Skipping execution of Job 88.2 because of setup failure."]
  near_misses: ["Skipping execution of Job 88.2 because of dataflow"]

- id: starter-died
  meaning: The starter dies. That fails the run if the job had not started yet.
  daemons: [starter]
  starts: ['ERROR "', "Stack dump for process "]
  event: job_failure
  labels: {reason: start}
  fields: {problem: starter}
  early: true
  headerless: true
  samples: ['ERROR "Assertion ERROR on (result)" at line 300 in file NTsenders.cpp', "Stack dump for process 5120 at timestamp 1600000000 (9 frames)"]

# The schedd.

- id: claim-takes-next-job
  meaning: A claim goes on to another job. With a recycled shadow, no other line names that job's owner.
  daemons: [schedd]
  contains: ") switching to job "
  pattern: '^match \(.* for (?P<owner>[^\s)]+)\) switching to job (?P<subject>\d{1,10}\.\d{1,10})'
  event: job_owned
  once_a_cluster: true
  samples: ["match (slot4@n07.example.net <10.1.0.7:9618> for carol) switching to job 88.3"]

- id: job-held-after-run
  meaning: The shadow asked for the job to be held. A person's hold is logged in other words.
  daemons: [schedd]
  starts: "Putting job "
  pattern: 'Putting job (?P<subject>\d+\.\d+) on hold'
  event: job_failure
  labels: {reason: held}
  group: hold
  samples: ["Putting job 88.2 on hold", "Putting job 88.2 on hold - cannot expand $$(OpSys)"]

- id: job-held
  meaning: The schedd held a job for a reason of its own, such as SYSTEM_PERIODIC_HOLD.
  daemons: [schedd]
  contains: " put on hold: "
  pattern: '^Job (?P<subject>\d+\.\d+) put on hold: (?!.*(?:\(by user|condor_hold|Python-initiated|user''s request|Spooling input))(?P<problem>.*)'
  event: job_failure
  labels: {reason: held}
  fields: {problem: policy}
  group: hold
  step: 2
  samples: ["Job 88.2 put on hold: The system macro SYSTEM_PERIODIC_HOLD expression 'NumJobStarts > 9' evaluated to TRUE"]
  near_misses: ["Job 88.2 put on hold: via condor_hold (by user carol)", "Job 88.2 put on hold: too big (by user carol)"]

- id: shadow-died
  meaning: A shadow crashed or was killed. Signals 3, 10 and 15 are how the schedd stops one that has only just started.
  daemons: [schedd]
  contains: " died with "
  pattern: '^Shadow pid (?P<subject>\d+) died with (?:signal (?!(?:3|10|15)\b)(?P<signal>\d{1,3})|exception)'
  event: job_failure
  labels: {reason: shadow}
  samples: ["Shadow pid 5120 died with signal 11 (Segmentation fault)", "Shadow pid 5120 died with exception ACCESS_VIOLATION"]
  near_misses: ["Shadow pid 5120 died with signal 15 (Terminated)"]

- id: shadow-killed
  meaning: The schedd kills a shadow itself, so its death is no failure.
  daemons: [schedd]
  starts: "Sent signal 9 to shadow [pid "
  pattern: '.*?pid (?P<subject>\d+)'
  event: run_ignored
  samples: ["Sent signal 9 to shadow [pid 5120] for job 88.2"]

- id: shadow-exception
  meaning: A shadow gave up with a fatal error, which is often one that the starter had sent it.
  daemons: [schedd]
  starts: ["ERROR: Shadow exited with exception code", "ERROR: Shadow exited with job exception code", "ERROR: Shadow had fatal error writing"]
  event: job_failure
  labels: {reason: shadow}
  samples: ["ERROR: Shadow exited with exception code!", "ERROR: Shadow exited with job exception code!"]

- id: shadow-exit-unknown
  meaning: A shadow ended with a status that is none of its own, as the loader's 127 when a library is missing.
  daemons: [schedd]
  starts: "ERROR: Shadow exited with unknown value "
  pattern: '.*?value (?P<status>\d{1,10})'
  event: job_failure
  labels: {reason: shadow}
  samples: ["ERROR: Shadow exited with unknown value 127!"]

- id: shadow-not-launched
  meaning: The schedd cannot run the shadow's binary, so no job starts.
  daemons: [schedd]
  starts: "spawnJobHandlerRaw: CreateProcess("
  event: shadow_not_launched
  samples: ["spawnJobHandlerRaw: CreateProcess(/usr/sbin/condor_shadow, condor_shadow 88.2 -) failed"]

# The shadow. Its run begins with the accepted claim, and ends at the first of these lines (see model/runs/shadows.py).

- id: parallel-run
  meaning: The claims that follow are the nodes of one job.
  daemons: [shadow]
  starts: ["Initializing a PARALLEL shadow", "Initializing a MPI shadow"]
  pattern: '.* for job (?P<subject>\d{1,10}\.\d{1,10})'
  event: parallel_run
  samples: ["Initializing a PARALLEL shadow for job 88.0"]

- id: job-ended-well
  meaning: The job ended with status 0.
  daemons: [shadow]
  contains: " terminated: "
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) terminated: exited with status 0'
  event: job_exit
  labels: {outcome: success}
  samples: ["Job 88.2 terminated: exited with status 0"]

- id: job-ended-badly
  meaning: The job ended with another status.
  daemons: [shadow]
  contains: " terminated: "
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) terminated: exited with status (?P<status>-?\d{1,10})'
  event: job_exit
  labels: {outcome: error}
  samples: ["Job 88.2 terminated: exited with status 127"]

- id: job-killed
  meaning: The job died of a signal that HTCondor had not sent.
  daemons: [shadow]
  contains: " terminated: "
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) terminated: killed by signal (?P<signal>-?\d{1,10})'
  event: job_exit
  labels: {outcome: signal}
  samples: ["Job 88.2 terminated: killed by signal 4"]

- id: shadow-told-to-stop
  meaning: A person or the schedd vacates the job.
  daemons: [shadow]
  starts: ["Got SIGTERM", "Got SIGQUIT"]
  event: run_ended
  fields: {how: stopped}
  samples: ["Got SIGTERM. Performing graceful shutdown."]

- id: job-removed
  meaning: The job is removed or held by a person, or removed by its policy.
  daemons: [shadow]
  starts: ["Requesting graceful removal of job", "Requesting fast removal of job"]
  contains: " is being removed: "
  pattern: '^(?:Requesting|Job (?P<subject>\d{1,10}\.\d{1,10}) is being removed)'
  event: run_ended
  fields: {how: removed}
  samples: ["Requesting graceful removal of job.", "Requesting fast removal of job.", "Job 88.2 is being removed: PeriodicRemove is true"]

- id: shadow-input-failed
  meaning: The input was not transferred, for a fault at either end.
  daemons: [shadow]
  starts: "DoUpload: (Condor error code"
  pattern: '(?P<problem>.*)'
  event: run_ended
  fields: {how: failed, problem: input, stage: input}
  samples:
    - "DoUpload: (Condor error code 12, subcode 13) SHADOW at 10.1.0.2 failed to send file(s) to <10.1.0.7:40001>; STARTER at 10.1.0.7 failed to write to file /srv/execute/dir_5120/in.dat: (errno 13) Permission denied"

- id: shadow-output-failed
  meaning: The output was not transferred, for a fault at either end.
  daemons: [shadow]
  starts: "DoDownload: "
  pattern: 'DoDownload: (?=consuming rest|(?:SHADOW|STARTER) at .*(?:errno|rror:))(?P<problem>.*)'
  event: run_ended
  fields: {how: failed, problem: output, stage: output}
  samples:
    - "DoDownload: STARTER at 10.1.0.7 failed to send file(s) to <10.1.0.2:9618>: error reading from /srv/execute/dir_5120/out.dat: (errno 2) No such file or directory"
  near_misses: ["DoDownload: exiting with upload errors"]

- id: person-holds-job
  meaning: Code 1 is a person's hold.
  daemons: [shadow]
  contains: " going into Hold state "
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) going into Hold state \(code 1,'
  event: run_ended
  fields: {how: held}
  samples: ["Job 88.2 going into Hold state (code 1,0): via condor_hold"]

- id: shadow-holds-job
  meaning: The shadow puts the job on hold, and says why. With codes 3 and 26 a policy wrote all of that, so it names no worker.
  daemons: [shadow]
  contains: " going into Hold state "
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) going into Hold state (?=(?P<stage>.*))(?P<problem>(?:\(code (?!3,|26,)[^)]*\): Error from (?:starter on )?(?P<peer>[^\s:]+):)?.*)'
  event: run_ended
  fields: {how: held, problem: unlisted}
  samples: ["Job 88.2 going into Hold state (code 6,2): Error from slot4@n07.example.net: Failed to execute '/opt/apps/solve': (errno=2: 'No such file or directory')"]

- id: shadow-told-of-error
  meaning: The starter died, and sent its last words.
  daemons: [shadow]
  starts: ['ERROR "Error from ', "Error from "]
  pattern: '(?:ERROR ")?Error from (?:starter on |(?=\S*[@.]))(?P<peer>[^\s:]+): (?P<problem>.*)'
  event: run_ended
  fields: {how: failed, problem: starter}
  samples: ['ERROR "Error from slot4@n07.example.net: Failed to create the cgroup" at line 560 in file pseudo_ops.cpp']
  near_misses: ["Error from Cd2MainDir: no such folder"]

- id: starter-vanished
  meaning: The starter's connection ended. Right after the start, that means that it gave up.
  daemons: [shadow]
  starts: "Can no longer talk to condor_starter"
  event: run_ended
  fields: {how: disconnected, problem: vanished, only_early: true}
  samples: ["Can no longer talk to condor_starter <10.1.0.7:9618>"]

- id: starter-given-up
  meaning: The same for a job that has no lease, whose shadow does not try to reconnect.
  daemons: [shadow]
  starts: 'ERROR "Can no longer talk to condor_starter'
  event: run_ended
  fields: {how: lost, problem: vanished, only_early: true}
  samples: ['ERROR "Can no longer talk to condor_starter <10.1.0.7:9618>" at line 200 in file NTreceivers.cpp']

- id: job-sent-back
  meaning: The job goes back to the queue. Right after the start, that means that the starter could not run it.
  daemons: [shadow]
  contains: " is being evicted"
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) is being evicted(?: from (?P<peer>\S+))?'
  event: run_ended
  fields: {how: evicted, problem: sent_back, only_early: true}
  samples: ["Job 88.2 is being evicted from slot4@n07.example.net"]

- id: job-requeued
  meaning: The job has ended, and its policy has it run again, as max_retries does after a failure.
  daemons: [shadow]
  contains: " is being put back in the job queue"
  pattern: '^Job (?P<subject>\d{1,10}\.\d{1,10}) is being put back'
  event: run_ended
  fields: {how: requeued, problem: requeued}
  samples: ["Job 88.2 is being put back in the job queue: OnExitRemove is false"]
