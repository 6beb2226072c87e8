title: Host short of a resource
meaning: A host is out of disk space, file descriptors, memory or ports, a file system fails, or its clock jumped.
variants:
  disk:
    when: disk space is short
    steps:
      - >-
        On {host}, free space on the file system that `df -h $(condor_config_val LOG SPOOL EXECUTE)` shows as full, but
        never delete job_queue.log.
      - If none is full, try `df -i`. `condor_preen -verbose` lists files that are left over.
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
          On {host}, raise {DAEMON}_MAX_FILE_DESCRIPTORS, and LimitNOFILE in the service's unit. Then run
          `condor_restart`.
        - On {host}, raise MAX_FILE_DESCRIPTORS, and LimitNOFILE in the service's unit. Then run `condor_restart`.
      - - >-
          If `ls /proc/$(pidof -s condor_{daemon})/fd | wc -l` keeps growing towards `grep 'open files' /proc/$(pidof -s
          condor_{daemon})/limits`, the daemon leaks them.
        - On {host}, `grep 'open files' /proc/$(pidof -s condor_master)/limits` shows the master's limit.
  memory:
    when: memory is short
    steps:
      - On {host}, stop what takes the memory, or add more. `free -m` and `ps aux --sort=-rss | head` show what does.
      - On an access point, each running job has a shadow; lower MAX_JOBS_RUNNING, and run `condor_reconfig`.
  storage:
    when: a file system is read-only, fails or hangs
    steps:
      - >-
        On {host}, repair the file system, or mount it again. `findmnt -T` with the path in the evidence shows its mount,
        and `journalctl -k -n 50` why the kernel gave it up.
      - SPOOL, LOG and EXECUTE are best kept on local disks.
  ports:
    when: a port is taken, or none is left
    steps:
      - On {host}, stop the other program or second HTCondor that holds the ports. `ss -tanp` shows which it is.
      - If `condor_config_val -dump LOWPORT HIGHPORT` shows a range, widen it, and run `condor_reconfig`.
  clock:
    when: the clock jumped
    steps:
      - On {host}, turn time keeping on if `timedatectl` shows none, and keep the machine from sleeping.
steps:
  - Then see with `condor_who -quick` on {host} that all daemons run. `condor_on` starts any that are missing.
