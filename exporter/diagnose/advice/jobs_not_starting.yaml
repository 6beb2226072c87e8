title: Jobs wait, and none starts
meaning: An access point has idle jobs and no running one, although the pool is neither full nor drained.
unnamed: {host: the access point}
variants:
  no_match:
    when: no slot matches the jobs
    steps:
      - >-
        `condor_status -af Machine Start` shows whether the workers take any job. If that is false everywhere, correct
        START there and run `condor_reconfig`.
      - On {host}, `condor_q -allusers -better-analyze` shows which of the jobs' own requirements no slot meets.
  limit:
    when: the schedd is at a limit of its own
    steps:
      - - On {host}, `condor_config_val -v {setting}` shows the limit and its file. Correct it, and run `condor_reconfig`.
        - On {host}, correct the limit that the SchedLog names, and run `condor_reconfig`.
  quota:
    when: the owner or the group has no share
    steps:
      - "`condor_userprio -quotas -allusers` shows the quotas and ceilings. Raise the one that is 0."
  concurrency:
    when: a concurrency limit is reached
    steps:
      - On the manager, `condor_config_val -dump _LIMIT` shows the limits. Raise the one that the line names.
