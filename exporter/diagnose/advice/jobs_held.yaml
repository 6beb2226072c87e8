title: Jobs are held, or fail wherever they run
meaning: Jobs are held, or end at once, for a reason of their own or on the access point's side. No worker is at fault.
unnamed: {host: the access point}
variants:
  held:
    when: the jobs are held
    steps:
      - >-
        On {host}, `condor_q -allusers -hold -af Owner HoldReasonCode | sort | uniq -c` shows whose jobs are held, and
        `condor_q -allusers -hold` why.
      - Tell the owners. Once the cause is gone, each can release their own jobs with `condor_release -all`.
  policy:
    when: a hold policy applies
    steps:
      - On {host}, `condor_config_val -dump SYSTEM_PERIODIC_HOLD` shows the site's policy.
      - On a worker, `condor_config_val -dump WANT_HOLD` shows that worker's own.
  memory:
    when: jobs go over their memory limit
    steps:
      - >-
        On {host}, `condor_q -allusers -hold -af:j RequestMemory MemoryUsage` shows what the jobs asked for and used.
        Their owners can raise `request_memory`.
  untold:
    when: the access point does not log the reason
    steps:
      - >-
        On {host}, `condor_q -allusers -hold` gives the reasons that the logs lack. As a rule, the worker could not start
        the job, or stopped it for using too much memory or disk; its StarterLog says which.
  not_held:
    when: the jobs end with an error, and are not held
    steps:
      - >-
        On {host}, `condor_history -limit 50 -constraint 'ExitBySignal || ExitCode != 0' -af:j Owner ExitCode ExitSignal Err`
        shows whose they are, and their error files. Tell the owners.
