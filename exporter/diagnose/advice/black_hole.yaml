title: A worker fails its jobs
meaning: >-
  Its EXECUTE folder, job wrapper or container runtime is often at fault. It is free again at once, so it can use up a
  whole queue. After the repair, end a drain from the manager with `condor_drain -cancel {host}`.
unnamed: {host: the worker}
variants:
  drain:
    when: it still takes jobs
    steps:
      - - >-
          Stop it from taking jobs: on the manager, run `condor_drain -graceful {host}`. For a glidein, have its factory
          retire it.
        - >-
          Stop it from taking jobs: set `START = false` on {host}, and run `condor_reconfig` there.
  several:
    when: several workers fail alike
    steps:
      - Do the same for each of the other workers. `diagnose --format json` lists them all, under `workers`.
  signal:
    when: the jobs die of a signal
    steps:
      - >-
        On {host}, `journalctl -k` shows crashes and memory errors. Signal 4 means that its processor lacks an
        instruction that the jobs use, and signal 9 often that the machine is out of memory.
  unsure:
    when: the jobs may be at fault instead
    steps:
      - >-
        On the access point, `condor_history -limit 50 -af:j Owner LastRemoteHost ExitCode` shows whether the same jobs
        end well on other workers. If they fail there too, tell their owner, and leave {host} alone.
  execute:
    when: the job's folder cannot be made or written
    steps:
      - >-
        On {host}, look at `df -h $(condor_config_val EXECUTE)` and `ls -ld $(condor_config_val EXECUTE)`. It must have
        room, and be writable for the user condor.
  wrapper:
    when: the wrapper cannot be run, or every job ends at once
    steps:
      - >-
        On {host}, `condor_config_val -v USER_JOB_WRAPPER` names the script that starts each job, if there is one. Run
        it as a job's user, with `/bin/true` as its argument.
  container:
    when: the container runtime does not work
    steps:
      - >-
        On {host}, `condor_config_val -dump SINGULARITY DOCKER` shows the runtime. Check that it is installed, and runs
        for a job's user.
steps:
  - >-
    On {host}, `ls -t $(condor_config_val STARTER_LOG)*` lists the starters' logs, the latest first. The lines before a
    failure say what the starter tried.
  - - When it is mended, end the drain from the manager with `condor_drain -cancel {host}`.
    - When it is mended, let it take jobs again.
  - On the access point, `condor_q -allusers -hold` shows which jobs to release.
