title: No answer from a secondary collector
meaning: One of several collectors, a flocking target or a view server does not answer. The pool goes on without it.
unnamed: {host: that collector's host}
steps:
  - On {host}, start it with `condor_on -daemon collector`, unless `condor_who -quick` shows that it runs.
  - - Ask it directly with `condor_status -collector -pool {peer}`.
    - >-
      `condor_config_val -dump COLLECTOR_HOST FLOCK_TO CONDOR_VIEW_HOST` lists the collectors in use.
  - If it is retired, take it out of COLLECTOR_HOST, FLOCK_TO or CONDOR_VIEW_HOST, and run `condor_reconfig`.
