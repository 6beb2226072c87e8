title: A daemon crashed
of_daemon: crashed
meaning: A daemon ended without being asked to. Its master starts it again, and waits longer each time.
variants:
  died:
    when: it died by itself
    steps:
      - - >-
          On {host}, read the log that `condor_config_val {DAEMON}_LOG` names, just before the crash. Look for `ERROR "`
          or `Stack dump`, and for a core file beside it. For a bug report, add `condor_version`.
        - >-
          On {host}, look for `ERROR "` or `Stack dump` just before the crash, and for a core file in the folder that
          `condor_config_val LOG` names. For a bug report, add `condor_version`.
  killed:
    when: it was killed, or its machine went down
    steps:
      - >-
        On {host}, look for the OOM killer with `journalctl -k -g oom`, for a reboot with `last -x reboot`, and for a
        forced stop with `journalctl -u condor`.
  vanished:
    when: the master has gone with all its daemons
    steps:
      - >-
        On {host}, start HTCondor with `systemctl restart condor` (Windows: `net start condor`). If nobody can log in,
        check that the machine has power and a network.
  not_launched:
    when: it cannot be launched
    steps:
      - - On {host}, `ls -l $(condor_config_val {DAEMON})` shows whether its binary is there, and may be run.
        - On {host}, `ls -l $(condor_config_val SBIN)` shows whether its binary is there, and may be run.
  long_lived:
    when: it is a daemon that the master starts, or the master itself
    steps:
      - >-
        On {host}, `condor_who -quick` shows whether it runs now. `condor_on` starts it without the master's wait. If
        the master is down too, use `systemctl start condor` (Windows: `net start condor`).
  shadow:
    when: it is a shadow
    steps:
      - >-
        The schedd tries each job again by itself. On {host}, `condor_q -allusers -af:j JobStatus NumShadowStarts` shows
        whether the jobs run now (status 2), and how many shadows each has had.
