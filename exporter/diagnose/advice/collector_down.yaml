title: No answer from the collector
meaning: >-
  The pool has no working collector. [The alert](#htcondorcollectordown) has more steps. After the repair, the hosts are
  back within UPDATE_INTERVAL.
unnamed: {host: the manager}
variants:
  switched_off:
    when: it was stopped
    steps:
      - On {host}, start it with `condor_on -daemon collector`.
  master_stopped:
    when: it was stopped with its master
    steps:
      - "On {host}, start it with `systemctl start condor` (Windows: `net start condor`)."
  not_back:
    when: it did not come back with its master
    steps:
      - On {host}, add COLLECTOR to DAEMON_LIST if `condor_config_val -v DAEMON_LIST` lacks it.
      - >-
        Then start it there with `condor_on -daemon collector`. If the master is down too, use `systemctl start condor`
        (Windows: `net start condor`).
  back:
    when: it was stopped for a while, and runs again
    steps:
      - >-
        If nobody meant to stop it, see what else ran on {host} at that time: package upgrades, configuration
        management, a reboot (`journalctl`, `last reboot`).
      - To ride out such stops, list a second collector in COLLECTOR_HOST.
  died:
    when: it crashed
    steps:
      - >-
        The master waits longer after each crash. Once the cause is gone, `condor_on -daemon collector` there starts it
        at once.
  killed:
    when: it was killed, or its machine went down
    steps:
      - >-
        On {host}, start it with `condor_on -daemon collector` if it does not run now. If the master is down too, use
        `systemctl start condor` (Windows: `net start condor`).
      - >-
        Then look for the OOM killer with `journalctl -k -g oom`, and for a reboot with `last -x reboot`. The
        CollectorLog will not say.
  vanished:
    when: the master has gone with all its daemons
    steps:
      - "On {host}, start HTCondor with `systemctl restart condor` (Windows: `net start condor`)."
      - On {host}, `journalctl -k -g oom` and `journalctl -u condor` may show what killed it.
  frozen:
    when: it runs but is silent
    steps:
      - >-
        On {host}, look at `ps -o pid,stat,wchan,%cpu,rss -C condor_collector`. State T is stopped (`kill -CONT`), D
        waits for a disk, and a full core means overload.
      - >-
        If it does not recover, kill it with `kill -ABRT $(condor_who -quick | sed -n 's/^COLLECTOR_PID = //p')`, and
        the master starts it again.
  was_frozen:
    when: it was silent for a while, and the failures have ended
    steps:
      - >-
        On {host}, look for a gap at that time in the log that `condor_config_val COLLECTOR_LOG` names. The line before
        the gap is what it waited for. With no gap, suspect the network.
      - >-
        See what else happened on {host} then, with `journalctl`: swapping, a slow disk, a snapshot of the machine.
  blocked:
    when: it runs, and most hosts do not get through
    steps:
      - On {host}, open TCP port 9618 in the firewall, and see that `condor_who -quick` shows shared port running.
      - Compare `condor_status -collector` there and on a worker.
  unseen:
    when: the logs do not show why
    steps:
      - >-
        Log in to {host}. If it is up, `condor_who -quick` shows each daemon that runs there as "Alive". If the master
        has exited, use `systemctl start condor` (Windows: `net start condor`).
      - >-
        If only the collector is missing, check `condor_config_val -v DAEMON_LIST`, then `condor_on -daemon collector`.
        If it runs, check the firewall for TCP port 9618.
steps:
  - Confirm with `condor_status -collector`. The other hosts are back in `condor_status` within UPDATE_INTERVAL (300 s).
