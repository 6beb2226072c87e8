# A daemon short of a resource. These come on top of whatever else the line means, such as a crash.
# What a line only passes on from another machine or a user is not about this host, hence `own_words` and `strerror`.

- id: disk-full-fatal
  meaning: The daemon dies because its disk is full. The number is there in any language.
  starts: ['ERROR "', "errno: "]
  pattern: 'ERROR ".*(?:errno:? ?=? ?28\b|No space left on device)|errno: 28\b'
  own_words: true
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
  strerror: "No space left on device"
  pattern: '^(?!ERROR ")'
  own_words: true
  event: host_error
  labels: {reason: disk}
  group: disk
  also: true
  samples: ["Failed to create directory /srv/execute/dir_5120: No space left on device"]
  near_misses: ["Job 88.2 going into Hold state (code 13,28): Error from slot4@n07: (errno 28) No space left on device"]

- id: download-disk-full
  meaning: Sums up a file transfer, after the write that failed.
  starts: "DoDownload: "
  pattern: 'DoDownload: (?:consuming rest [^:]*: )?\w+ at \S+ (?:- \|Error: )?(?:writing to|failed to (?:write to|create)) .*: (?:\(errno 28\) No space left on device|No space left on device \(errno 28\))$'
  event: host_error
  labels: {reason: disk}
  group: disk
  step: 2
  also: true
  samples: ["DoDownload: STARTER at 10.1.0.7 failed to write to file /srv/execute/dir_5120/in.dat: (errno 28) No space left on device"]

- id: storage-failed
  meaning: A file system is read-only, or fails. Some lines give only the number, which is 30, 5 or 116 on Linux.
  strerror: ["Read-only file system", "Input/output error", "Stale file handle", "Stale NFS file handle"]
  starts: ['ERROR "', "failed to open log ", "errno: "]
  pattern: '^(?!ERROR saving to history|.*(?:cgroup|/proc/|/sys/))(?:.*(?:Read-only file system|Input/output error|Stale (?:NFS )?file handle)|(?=errno|.*(?:\blog\b|file|sync|flush)).*errno:? ?=? ?(?:30|5|116)\b)'
  own_words: true
  event: host_error
  labels: {reason: storage}
  also: true
  headerless: true
  samples:
    - "couldn't create dir /srv/execute/dir_5120: Read-only file system"
    - "failed to open log /srv/spool/job_queue.log, errno = 30"
    - 'ERROR "fsync of /srv/spool/job_queue.log failed, errno = 5" at line 632 in file classad_log.h'
  near_misses:
    - "Cannot mkdir /sys/fs/cgroup/htcondor: Read-only file system"
    - "Job 88.2 going into Hold state (code 12,30): (errno 30) Read-only file system"
    - 'ERROR "Assertion ERROR on (match)" at line 77 in file schedd.cpp'

- id: storage-hung
  meaning: A flush took over a minute, so the file system under it had stopped answering.
  contains: "() took "
  pattern: '(?:fflush\w*|f\w*sync)\(\) took (?:[6-9]\d|\d{3,}) seconds(?: to run)?$'
  own_words: true
  event: host_error
  labels: {reason: storage}
  also: true
  samples: ["Transaction::Commit(): fdatasync() took 120 seconds to run"]
  near_misses: ["Transaction::Commit(): fdatasync() took 42 seconds to run"]

- id: port-in-use
  meaning: The port that the daemon wants is taken. The next line says which it is.
  starts: "Sock::bind failed"
  pattern: '.*= (?:98|48|10048)\b'
  event: host_error
  labels: {reason: ports}
  group: ports
  hold: true
  also: true
  samples: ["Sock::bind failed: errno = 98 Address already in use"]
  near_misses: ["Sock::bind failed: errno = 99 Cannot assign requested address"]

- id: own-port-taken
  meaning: The daemon cannot listen on its port.
  starts: ["Failed to listen(", "Failed to bind to UDP command port", "Failed to bind to command ReliSock"]
  event: host_error
  labels: {reason: ports}
  group: ports
  step: 2
  samples: ["Failed to listen(9618) on TCP/IPv4 command socket. Does this computer have IPv4 support?"]

- id: port-range-exhausted
  meaning: Every port from LOWPORT to HIGHPORT is in use.
  starts: "Sock::bindWithin - failed to bind any port"
  event: host_error
  labels: {reason: ports}
  group: ports
  also: true
  samples: ["Sock::bindWithin - failed to bind any port within (9700 ~ 9710)"]

- id: descriptors-exhausted
  meaning: The daemon is out of file descriptors, or so near its limit that it turns connections away.
  starts: "**** PANIC -- OUT OF FILE DESCRIPTORS"
  contains: "file descriptor safety level exceeded"
  strerror: "Too many open files"
  pattern: '\*+ PANIC|safety level exceeded: +limit \d+, [\w ,-]*$|Too many open files'
  own_words: true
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
  strerror: "Cannot allocate memory"
  own_words: true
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
