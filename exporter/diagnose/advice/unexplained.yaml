title: Failures with no known cause
meaning: Failures that are more than routine noise, and fit none of the other causes.
steps:
  - Read the lines around the evidence, and the other side's log at the same time.
  - On {host}, `condor_who -quick` shows which daemons run, and `condor_config_val DAEMON_LIST` which should.
  - - For more detail, set `{DAEMON}_DEBUG = D_FULLDEBUG` there, and run `condor_reconfig`.
    - For more detail, set `ALL_DEBUG = D_FULLDEBUG` there, and run `condor_reconfig`.
