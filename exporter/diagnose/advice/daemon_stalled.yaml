title: A daemon stalled
of_daemon: stalled
meaning: >-
  A daemon runs but does not answer, since one blocking call holds up its only thread. If it stays stuck, kill it, and
  the master restarts it.
runbook_variant: false
variants:
  disk:
    when: it waits for its disk
    steps:
      - >-
        On {host}, `findmnt -T $(condor_config_val SPOOL)` shows what holds the job queue. It belongs on a fast local
        disk. A user's job log on a slow file server has the same effect.
steps:
  - - >-
      On {host}, look for a gap in the log that `condor_config_val {DAEMON}_LOG` names. The line before the gap is what
      it waited for.
    - >-
      On {host}, `condor_who -quick` shows which daemons run. Look for a gap in their logs: the line before it is what
      the daemon waited for.
  - >-
    The usual culprits are slow DNS, a hung file system under LOG, SPOOL or EXECUTE, a virus scanner, swapping, and a
    peer that does not answer. Test them on {host}.
  - If it comes again, set `{DAEMON}_DEBUG = D_FULLDEBUG D_COMMAND D_HOSTNAME` and run `condor_reconfig`.
  - >-
    If it is still stuck, kill it, and the master starts it again. By itself the master waits for NOT_RESPONDING_TIMEOUT
    (an hour).
