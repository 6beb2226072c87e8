title: Bad configuration
meaning: A setting does not parse or cannot be met. The daemon gives up over it, or runs on without it.
variants:
  setting:
    when: a setting cannot be used
    steps:
      - - On {host}, correct {setting} in the file and line that `condor_config_val -v {setting}` shows.
        - On {host}, correct what the evidence points to. `condor_config_val -summary` lists what each file sets.
      - Then run `condor_reconfig` on {host}. If the daemon is down, `condor_on` starts it without the master's wait.
  slots:
    when: a slot is broken
    steps:
      - >-
        On {host}, correct the slot types that `condor_config_val -dump SLOT_TYPE` shows, so that they fit what the
        machine has: `condor_config_val DETECTED_CPUS DETECTED_MEMORY`.
      - >-
        Then run `condor_restart -daemon startd`, since a reconfiguration does not make slots anew. If the startd is
        down, `condor_on` starts it without the master's wait.
  corrected:
    when: the error has gone since
    steps:
      - - On {host}, `condor_config_val -v {setting}` shows the value now. Check that it is the one you want.
        - On {host}, `condor_config_val -summary` lists what each file sets now. Check that it is what you want.
  syntax:
    when: a daemon fell silent while it read its configuration
    steps:
      - On {host}, correct the syntax error in the file and line that `condor_config_val LOG` prints.
      - >-
        Then, if the master is gone, start it with `systemctl start condor` (Windows: `net start condor`). Otherwise
        `condor_on` starts what is missing.
steps:
  - If the same change went to other hosts, mend it there before their next reconfiguration or restart.
