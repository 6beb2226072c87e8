title: A stop ran into its time-out
of_daemon: did not stop in time
meaning: A daemon was still waiting, usually for jobs, when the time for a graceful stop was over. It was not hung.
steps:
  - >-
    On {host}, `condor_config_val -v SHUTDOWN_GRACEFUL_TIMEOUT` shows how long a graceful stop may take. Raise it above
    the time that jobs may retire and vacate, or use `condor_off -peaceful`, which waits for them without a limit.
  - >-
    On the access points, `condor_q -allusers -af:j JobStatus NumJobStarts` shows whether the jobs that were cut short
    run again.
