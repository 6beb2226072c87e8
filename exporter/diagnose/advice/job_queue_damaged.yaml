title: The job queue was damaged
of_daemon: found its job queue damaged
meaning: The schedd could not read all of job_queue.log, as after a power cut or a full disk. Jobs may be lost.
variants:
  dropped:
    when: the schedd went on without the damaged part
    steps:
      - >-
        First save the old queue, which the next rotation deletes. On {host}, run
        `cp -p $(condor_config_val JOB_QUEUE_LOG)* /var/tmp/`.
      - >-
        On {host}, compare `condor_q -allusers` with the jobs in the saved file, and tell the owners which ones to
        submit again.
steps:
  - On {host}, `df $(condor_config_val SPOOL)` and `journalctl -k -p err` show whether the disk is full or failing.
