title: Schedd out of reach
meaning: >-
  The negotiator cannot talk to a schedd, so its jobs are not matched. Suspect a dead schedd, a firewall, or FLOCK_TO
  and FLOCK_FROM.
unnamed: {host: the access point, peer: the manager}
runbook_variant: false
variants:
  gone:
    when: its master has died
    steps:
      - >-
        On {host}, start HTCondor with `systemctl start condor` (Windows: `net start condor`). `journalctl -k -g oom`
        and `journalctl -u condor` may show what killed it.
  restarted:
    when: the schedd may have restarted
    steps:
      - On {host}, `grep -i schedd $(condor_config_val MASTER_LOG) | tail` shows whether the schedd exited then.
  hangs_up:
    when: the schedd hangs up
    steps:
      - >-
        On {host}, check `condor_config_val -v FLOCK_TO FLOCK_NEGOTIATOR_HOSTS ALLOW_NEGOTIATOR_SCHEDD`. A schedd talks
        only to the negotiators of its own pool and of those in FLOCK_TO, so they must name {peer}.
      - >-
        For flocking, the pool that runs the jobs must also have {host} in FLOCK_FROM. Each direction needs both
        settings. Then run `condor_reconfig` on both sides.
steps:
  - >-
    On {host}, start the schedd with `condor_on` unless `condor_who -quick` shows that it runs. If it does, open TCP port
    9618 to {peer}.
  - - On {peer}, as root, try `condor_ping -address '{address}' NEGOTIATOR`.
    - On {peer}, as root, try `condor_ping -type SCHEDD -name {host} NEGOTIATOR`.
  - >-
    If {peer} cannot connect, check the address that `condor_status -schedd -af Name MyAddress` gives now.
