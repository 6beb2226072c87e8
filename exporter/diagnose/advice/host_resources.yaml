title: Host short of a resource
meaning: A host is out of disk space, file descriptors, memory or ports, a file system fails, or its clock jumped.
variants:
  disk:
    when: disk space is short
    steps:
      - On {host}, run `df -h $(condor_config_val LOG SPOOL EXECUTE)`, and the same with `df -i`.
      - Free space, but never delete job_queue.log. `condor_preen -verbose` lists files that are left over.
  log:
    when: a daemon cannot write its log
    steps:
      - >-
        On {host}, make room in the folder that `condor_config_val LOG` names, and let the user condor write to it and
        to the logs in it.
  descriptors:
    when: file descriptors are short
    steps:
      - - >-
          On {host}, compare `ls /proc/$(pidof -s condor_{daemon})/fd | wc -l` with `grep 'open files' /proc/$(pidof -s
          condor_{daemon})/limits`.
        - On {host}, `grep 'open files' /proc/$(pidof -s condor_master)/limits` shows the master's limit.
      - - Raise `{DAEMON}_MAX_FILE_DESCRIPTORS`, and LimitNOFILE in the service's unit. Then run `condor_restart`.
        - Raise MAX_FILE_DESCRIPTORS, and LimitNOFILE in the service's unit. Then run `condor_restart`.
  memory:
    when: memory is short
    steps:
      - On {host}, look at `free -m` and `ps aux --sort=-rss | head`.
      - On an access point, each running job has a shadow; lower MAX_JOBS_RUNNING, and run `condor_reconfig`.
  storage:
    when: a file system is read-only, fails or hangs
    steps:
      - >-
        On {host}, `findmnt -T` with the path in the evidence shows its mount, and `journalctl -k -n 50` why the kernel
        gave it up.
      - Repair or mount it again. SPOOL, LOG and EXECUTE are best kept on local disks.
  ports:
    when: a port is taken, or none is left
    steps:
      - On {host}, `ss -tanp` shows who holds the ports. Stop the other program, or a second HTCondor.
      - If `condor_config_val -dump LOWPORT HIGHPORT` shows a range, widen it, and run `condor_reconfig`.
  clock:
    when: the clock jumped
    steps:
      - On {host}, check time keeping with `timedatectl`, and whether the machine slept or was migrated.
steps:
  - Then see with `condor_who -quick` on {host} that all daemons run. `condor_on` starts any that are missing.
