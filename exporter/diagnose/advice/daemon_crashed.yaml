title: A daemon crashed
of_daemon: crashed
meaning: A daemon ended without being asked to. Its master starts it again, and waits longer each time.
variants:
  died:
    when: it died of a signal, or on Windows of an exception
    steps:
      - >-
        On {host}, undo the last change if it crashes again, or upgrade from what `condor_version` shows. Such a crash is
        a bug in HTCondor or a library, or faulty memory.
      - For a bug report, keep the stack dump, and the core file in the folder that `condor_config_val LOG` names.
  assertion:
    when: an assertion failed
    steps:
      - A failed assertion is a bug in HTCondor. If it comes again on {host}, undo the last change there, or upgrade.
      - >-
        For a bug report, keep the line and `condor_version`. With `ABORT_ON_EXCEPTION = true`, the next one leaves a
        core file.
  internal:
    when: it met a state that its code does not allow for
    steps:
      - >-
        This is a bug in HTCondor. If it comes again on {host}, undo the last change there, or upgrade. For a bug
        report, keep the line and `condor_version`.
  fatal:
    when: it gave up for another reason
    steps:
      - On {host}, put right what its last lines in the evidence complain of.
  exited:
    when: it exited with an error, and no fatal error was read
    steps:
      - - >-
          On {host}, put right what it complained of just before the exit, in the log that `condor_config_val
          {DAEMON}_LOG` names. If it logged nothing, `journalctl -u condor` may have its last words.
        - On {host}, put right what it complained of just before the exit, in its own log.
  spool_permission:
    when: it has no permission for a file in the spool
    steps:
      - >-
        On {host}, give the spool back to HTCondor's user with `chown -R --from=root condor: $(condor_config_val
        SPOOL)`.
      - - If that was not it, `namei -l {path}` shows the owner and mode of each part of the path. SELinux can deny it too.
        - If that was not it, look at the owner and mode of the file in the evidence, and of its folders.
  permission:
    when: it has no permission for another file
    steps:
      - - On {host}, let the user condor write to {path}. `namei -l {path}` shows the owner and mode of each part.
        - >-
          On {host}, let the user condor write to the file in the evidence. `ls -ld $(condor_config_val LOG SPOOL
          EXECUTE LOCK)` shows who owns HTCondor's folders.
      - If owners and modes are right, look for a denial by SELinux or a file server.
  missing:
    when: a file or folder is missing
    steps:
      - - >-
          On {host}, mount the file system that should hold {path}, or make the folder that `namei -l {path}` shows as
          missing, and give it to the user condor.
        - >-
          On {host}, mount or make the folder that the evidence names, and give it to the user condor. `ls -ld
          $(condor_config_val LOG SPOOL EXECUTE LOCK)` shows whether HTCondor's own are there.
      - If the path is wrong, correct it. `condor_config_val -summary` shows which file sets it.
  file:
    when: it cannot read or write a file
    steps:
      - >-
        On {host}, make the file that the evidence names writable for the user condor, on a disk with room. `ls -ld
        $(condor_config_val LOG SPOOL)` and `df -h $(condor_config_val LOG SPOOL)` show both for HTCondor's folders.
  corrupt:
    when: the job queue or the accountant's log is corrupt
    steps:
      - >-
        On {host}, save a copy of the file that `condor_config_val JOB_QUEUE_LOG` names (for a negotiator,
        Accountantnew.log in SPOOL). Then delete the corrupt record, which is the line with the number that the
        evidence gives. Do so again if the next start names another.
      - >-
        If that does not help, move the file away. The daemon then starts empty, and all jobs, or all priorities, are
        lost. A full disk is the usual cause, so check that too.
  spool_version:
    when: another version has written the spool
    steps:
      - >-
        On {host}, install the version of HTCondor that ran before, or a later one. The file spool_version in the
        folder that `condor_config_val SPOOL` names must be there, and whole.
  resource:
    when: it is short of a resource
    steps:
      - >-
        On {host}, free what the evidence names, or raise its limit. `df -h $(condor_config_val LOG SPOOL EXECUTE)`,
        `quota -u condor` and `free -m` show what is left.
  log:
    when: it cannot write its log
    steps:
      - >-
        On {host}, make room in the folder that `condor_config_val LOG` names, and let the user condor write to it and
        to the logs in it.
  lock:
    when: it cannot get its lock
    steps:
      - On {host}, stop the other instance, or give this one a name of its own. `condor_who -daemons` lists those that run.
  network:
    when: it cannot listen for commands
    steps:
      - >-
        On {host}, stop the program that holds its port (`ss -tlnp`), or correct the address that `condor_config_val -v
        NETWORK_INTERFACE` shows. With shared port, the user condor must be able to write to the LOCK folder.
  procd:
    when: it cannot work with the procd
    steps:
      - >-
        On {host}, restart HTCondor with `systemctl restart condor`, which starts a new procd. The log that
        `condor_config_val PROCD_LOG` names may say why the old one failed.
  credentials:
    when: it gets no credentials
    steps:
      - >-
        On {host}, start the credential monitor, or take its folder out of the configuration if none is wanted.
        `condor_config_val -dump CREDMON SEC_CREDENTIAL` shows what is set.
  account:
    when: it cannot use an account
    steps:
      - On {host}, make the account that the evidence names, or mend the name service that should know it.
  peer:
    when: it lost another process
    steps:
      - >-
        On {host}, bring back the daemon or helper that its last words name, whose own log says more. `condor_who
        -quick` shows which daemons run.
  job:
    when: it could not handle a job
    steps:
      - If it comes again, hold or remove the job that the lines before it on {host} name, and tell its owner.
  setting:
    when: a job's process cannot use a setting
    steps:
      - - On {host}, correct {setting} in the file and line that `condor_config_val -v {setting}` shows.
        - On {host}, correct what the evidence points to. `condor_config_val -summary` lists what each file sets.
  slots:
    when: its slots cannot be made
    steps:
      - On {host}, correct the slot types that `condor_config_val -dump SLOT_TYPE` shows.
  killed:
    when: it was killed, or its machine went down
    steps:
      - >-
        On {host}, stop what killed it from doing so again. Look for the OOM killer with `journalctl -k -g oom`, for a reboot with `last -x reboot`, and for a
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
      - - On {host}, put its binary back, or make it executable. `ls -l $(condor_config_val {DAEMON})` shows which.
        - On {host}, put its binary back, or make it executable. `ls -l $(condor_config_val SBIN)` shows which.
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
