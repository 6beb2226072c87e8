# A daemon short of a resource. These come on top of whatever else the line means, such as a crash.
# A line that only passes on what another machine or a user said is not about this host.

- id: disk-full-fatal
  meaning: The daemon dies because its disk is full. The number is there in any language.
  starts: ['ERROR "', "errno: "]
  pattern: '(?!.*Error from)(?:ERROR "(?!Can no longer).*(?:errno:? ?=? ?28\b|No space left on device)|errno: 28\b)'
  event: host_error
  labels: {reason: disk}
  group: disk
  step: 3
  also: true
  headerless: true
  samples:
    - 'ERROR "fsync of /srv/spool/job_queue.log failed, errno = 28" at line 632 in file classad_log.h'
    - 'ERROR "Failed to write real job queue log: fflush failed (errno 28); no local backup available." at line 80 in file log_transaction.cpp'
    - "errno: 28 (No space left on device)"

- id: flush-failed
  meaning: The job queue could not be written. The line lacks its line break, and a fatal error follows.
  starts: "fflush of "
  pattern: '.* failed, errno = 28'
  event: host_error
  labels: {reason: disk}
  group: disk
  step: 2
  unterminated: true
  samples: ["fflush of /srv/spool/job_queue.log.tmp failed, errno = 28"]

- id: disk-full
  meaning: A write failed for want of space.
  contains: "No space left on device"
  pattern: '^(?!ERROR "|Query info|Do(?:Up|Down)load|Transfer exit info|.*(?:Error from|\b[Hh](?:old|eld)\b|HoldReason|failed to send file|Details: ))'
  event: host_error
  labels: {reason: disk}
  group: disk
  also: true
  samples: ["Failed to create directory /srv/execute/dir_5120: No space left on device"]
  near_misses: ["Job 88.2 going into Hold state (code 13,28): Error from slot4@n07: (errno 28) No space left on device"]

- id: download-disk-full
  meaning: Sums up a file transfer, after the write that failed.
  starts: "DoDownload: "
  pattern: '(?!.*(?:Error from|failed to send file)).*No space left on device'
  event: host_error
  labels: {reason: disk}
  group: disk
  step: 2
  samples: ["DoDownload: STARTER at 10.1.0.7 failed to write to file /srv/execute/dir_5120/in.dat: (errno 28) No space left on device"]

- id: descriptors-exhausted
  meaning: The daemon is out of file descriptors, or so near its limit that it turns connections away.
  starts: "**** PANIC -- OUT OF FILE DESCRIPTORS"
  contains: ["file descriptor safety level exceeded", "Too many open files"]
  pattern: '^(?!Query info|\w+ = |.*(?:Error from|\b[Hh](?:old|eld)\b|HoldReason))'
  event: host_error
  labels: {reason: descriptors}
  also: true
  headerless: true
  samples:
    - "**** PANIC -- OUT OF FILE DESCRIPTORS at line 900 in dprintf.cpp"
    - "Aborting registration of socket <10.1.0.7:9618> DCMessenger: file descriptor safety level exceeded:  limit 3277,  registered socket count 3270,  fd 3281"
  near_misses: ['LastVacateReason = "open failed: Too many open files"']

- id: memory-exhausted
  meaning: The daemon cannot get memory. A job that passes its own limit is not this.
  starts: ["Swap space estimate reached", "Swap space exhausted", 'ERROR "Out of memory']
  contains: "Cannot allocate memory"
  pattern: '^(?!Query info|.*(?:Error from|\b[Hh](?:old|eld)\b|HoldReason))'
  event: host_error
  labels: {reason: memory}
  also: true
  samples: ["Swap space exhausted! No more jobs can be run!", "Create_Process: fork() failed: Cannot allocate memory (12)"]
  near_misses: ["Job was held due to OOM event: Job has gone over memory limit of 2048 megabytes."]

- id: clock-jumped
  meaning: The clock was set, or the machine slept. Up to 10.0 the word is "clocked".
  starts: ["The system clock", "DaemonCore: Clock skew detected"]
  pattern: '.*(?:jumped|skew)'
  event: host_error
  labels: {reason: clock}
  also: true
  samples:
    - "The system clocked jumped -7200 seconds unexpectedly.  Restarting all daemons"
    - "DaemonCore: Clock skew detected (time=1600000000; now=1600000090). Resetting TimerManager's notion of 'now'"
