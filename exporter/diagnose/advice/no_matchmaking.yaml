title: No matchmaking
meaning: The collector answers, but no negotiator matches jobs. Running jobs go on, and idle ones stay idle.
unnamed: {host: the manager}
variants:
  switched_off:
    when: the negotiator was switched off
    steps:
      - On {host}, if the stop was not meant to last, start it with `condor_on -daemon negotiator`.
  master_stopped:
    when: the negotiator was stopped with its master
    steps:
      - "On {host}, start it with `systemctl start condor` (Windows: `net start condor`)."
  no_takeover:
    when: HAD stopped the negotiator, and started none elsewhere
    steps:
      - On {host} and the other managers, the end of the HADLog shows which one each takes for the leader.
  stuck:
    when: the negotiator runs, and finishes no cycle
    steps:
      - On {host}, the end of the NegotiatorLog shows what it waits for. Often that is one schedd.
  missing:
    when: no negotiator is known
    steps:
      - >-
        On {host}, add NEGOTIATOR to DAEMON_LIST if `condor_config_val -v DAEMON_LIST` lacks it, and run
        `condor_restart`.
steps:
  - Confirm with `condor_status -negotiator`, which also shows when the last cycle ended.
