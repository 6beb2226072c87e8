# The runbook of each alert in exporter/alerts/template.yaml. docs/runbooks.md is built from this file and causes/.
# Leave out what the alert's own description or its `causes` say, and thresholds, which a site may have changed.
# Commands have the blanks of cause.py, so that tests/e2e/steps.py can run them.

HTCondorCollectorDown:
  meaning: No collector of the pool answers. Running jobs go on, but nothing new is matched.
  confirm:
    - On the manager, `condor_who -quick` shows whether the collector and the shared port run.
    - If `condor_status -collector` works there and nowhere else, look at the network and at firewalls for TCP port 9618.
  causes: [collector_down, collector_name_unknown]
  fix:
    - Start a stopped collector with `condor_on -daemon collector`, or a stopped master with `systemctl start condor`.
    - >-
      If it runs but is silent, look at `ps -o pid,stat,wchan,%cpu,rss -C condor_collector`. State T needs `kill -CONT`,
      D waits for a disk, and a full core means overload.
    - >-
      If it does not recover, run `kill -ABRT $(condor_who -quick | sed -n 's/^COLLECTOR_PID = //p')`, and the master
      restarts it.
    - If the manager answers neither ping nor ssh, check its power and its switch port.

HTCondorPoolStopped:
  meaning: >-
    The collector answers, but refuses most hosts (`rejected`). Or no negotiator matches jobs (`no_matchmaking`). Or every
    schedd is down (`no_schedd`), or every worker (`no_workers`).
  confirm:
    - For `rejected`, run `condor_ping -verbose -type COLLECTOR ADVERTISE_STARTD` as root on a worker, to see the verdict.
  causes: [authentication_failed, not_authorized, no_matchmaking, daemon_crashed, daemon_stalled, bad_configuration]
  fix:
    - >-
      Then look on the manager for a new signing key, pool password, or ALLOW or DENY list, or an expired certificate.
      Undo the change, and run `condor_reconfig`.
    - >-
      For `no_matchmaking`, `condor_who -quick` on the manager shows whether the negotiator runs. If it does, the end of
      its log shows what it waits for.
    - >-
      For `no_schedd` and `no_workers`, open the status page of one of those hosts, which gives the daemon's last words.
      If no master runs there, start it with `systemctl start condor`.

HTCondorHostCannotReachCollector:
  meaning: This host reaches no collector, while most others do. Hosts in one notification often share a switch or a firewall.
  confirm:
    - On HOST, `condor_status -collector -debug` fails and says how.
  causes: [host_cut_off, collector_name_unknown]
  fix:
    - If it works, correct the exporter's `collectors` setting there.

HTCondorCollectorRedundancyLost:
  meaning: One collector is dead. The pool runs on another, and may not survive the next fault.
  confirm:
    - Check with `condor_status -negotiator` that a negotiator still runs.
  causes: [backup_collector_down]
  fix:
    - If you retire the collector, take it out of the exporter's `collectors` setting too.

HTCondorDaemonDown:
  meaning: A daemon is down, and nobody asked for that.
  confirm:
    - On HOST, the log that `condor_config_val MASTER_LOG` names has its exit status.
  causes: [daemon_crashed, host_resources]
  fix:
    - Start it with `condor_on -daemon {DAEMON}`. A dead master needs `systemctl start condor`.

HTCondorDaemonCrashLooping:
  meaning: A daemon keeps crashing.
  confirm:
    - >-
      On HOST, `grep -E 'died due to|exited with status' $(condor_config_val MASTER_LOG)` lists the crashes. Its own log
      explains status 4. Status 44 means that it cannot write that log.
  causes: [daemon_crashed, host_resources]
  fix:
    - Undo any recent change of configuration or version.

HTCondorDaemonHung:
  meaning: A daemon has stopped touching its log, or its master has killed it for not responding.
  confirm:
    - On HOST, `ps -o pid,stat,wchan,%cpu -C condor_{daemon}` shows what it is doing.
    - If it works, check that `condor_config_val TOUCH_LOG_INTERVAL` is under 240, and that copied logs are marked as `copies`.
  causes: [daemon_stalled]
  fix: []

HTCondorMisconfigured:
  meaning: A daemon has logged an error in its configuration.
  confirm:
    - On HOST, `condor_config_val -summary` lists the changed settings by file, or names the line that it cannot read.
  causes: [bad_configuration]
  fix:
    - If many hosts have it, undo the last change in your configuration management.

HTCondorClaimsFailing:
  meaning: Jobs are matched, and then stay idle or start again.
  confirm:
    - On the access point, `condor_q -allusers -idle -af:j NumJobMatches NumShadowStarts` shows jobs that were matched many times.
  causes: [startd_unreachable, loopback_advertised, activation_timeout, lease_expired]
  fix:
    - If a worker refuses them, its StartLog and `condor_q -better-analyze JOB -reverse -machine {peer}` say why.

HTCondorNegotiationFailing:
  meaning: The negotiator keeps aborting cycles (`collector`), or skipping submitters (`schedd`), so their jobs are not matched.
  confirm:
    - "`condor_q -name {peer} -allusers -totals` fails for a schedd that is at fault."
    - If `condor_status -any` takes near QUERY_TIMEOUT (60 s), the collector is overloaded.
  causes: [schedd_unreachable, daemon_stalled, not_authorized]
  fix: []

HTCondorNegotiationSlow:
  meaning: Negotiation cycles take too long, so free slots wait for jobs.
  confirm:
    - "`condor_status -negotiator -af Name LastNegotiationCycleEnd0 LastNegotiationCycleDuration0` shows the last cycle."
  causes: [schedd_unreachable, daemon_stalled]
  fix:
    - >-
      If the NegotiatorLog shows one submitter taking most of it, lower NEGOTIATOR_MAX_TIME_PER_SUBMITTER or
      NEGOTIATOR_MAX_TIME_PER_SCHEDD. Otherwise check the manager's memory and load.

HTCondorBlackHole:
  meaning: This worker fails jobs that run well on others, or fails them in a way that only a worker can.
  confirm:
    - On the access point, `htcondor-log-exporter jobs --worker HOST` shows its runs, and later whether it is mended.
  causes: [black_hole]
  fix: []

HTCondorJobsNotStarting:
  meaning: Jobs have waited on this access point for 10 minutes, and none has started or run.
  confirm:
    - "`condor_q -allusers -totals` there shows idle jobs, and no running one."
  causes: [jobs_not_starting]
  fix: []

HTCondorJobQueueDamaged:
  meaning: The schedd could not read all of its job queue, so jobs may be lost. Save the rotated file first.
  confirm:
    - "`grep -A5 'corrupt log record' $(condor_config_val SCHEDD_LOG)` there shows where the damage begins."
  causes: [job_queue_damaged]
  fix: []

HTCondorJobsFailing:
  meaning: Many jobs of this access point are held by HTCondor, or lose their shadow.
  confirm:
    - "`condor_q -allusers -hold` there shows why. If all are one user's, the pool is probably well."
  causes: [jobs_held, black_hole, daemon_crashed]
  fix: []

HTCondorAuthFailing:
  meaning: >-
    This daemon's connections keep failing authentication or being denied, as client or as server. Workers that the
    collector denies drop out of the pool.
  confirm:
    - On the server, `grep 'PERMISSION DENIED' $(condor_config_val LOG)/*Log` names the clients.
  causes: [not_authorized, authentication_failed]
  fix:
    - Stop or block any that do not belong in the pool.

HTCondorSocketErrorsHigh:
  meaning: Many of this daemon's connections fail, and no outage of the collector explains it.
  confirm:
    - On HOST, test a peer with `condor_ping -type MASTER -name {peer} READ`.
    - If many peers fail, `ip -s link` there shows a bad link, and `dmesg` a full conntrack table.
  causes: [startd_unreachable, daemon_stalled, unexplained]
  fix:
    - With many glideins the rate may be normal; raise `per_minute`.

HTCondorSharedPortStalled:
  meaning: The shared port cannot hand connections on, because the daemon behind it is dead or busy.
  confirm:
    - On HOST, the log that `condor_config_val SHARED_PORT_LOG` names shows the daemon and its clients.
  causes: [daemon_stalled, daemon_crashed]
  fix:
    - If it is only busy, raise SOCKET_LISTEN_BACKLOG and `net.core.somaxconn`, and run `condor_restart`.

HTCondorHostErrors:
  meaning: A daemon is short of a resource, its storage fails, or its clock jumped. The label `reason` says which.
  confirm:
    - On HOST, look at `df -h $(condor_config_val LOG SPOOL EXECUTE)`, `free -m`, `ss -tanp` or `timedatectl`.
  causes: [host_resources]
  fix: []

HTCondorLogExporterMissing:
  meaning: Prometheus has no target of this job or pool, so nothing can page.
  confirm:
    - "`condor_status -master` lists the hosts that Prometheus should have as targets."
  causes: []
  fix:
    - Check the [file of targets](deploy.md#prometheus), and that the job has the name in the setting `job`.
    - If the pool is gone for good, silence this for a day.

HTCondorLogExporterDown:
  meaning: >-
    This exporter cannot be scraped, or its textfile is stale, so faults on its hosts go unseen. Without the manager's,
    an outage pages later.
  confirm:
    - "`condor_status -master {host}` shows whether the machine is still in the pool."
  causes: []
  fix:
    - On HOST, run `systemctl start htcondor-log-exporter`. It counts what was logged meanwhile.
    - If it runs, Prometheus's list of targets has the error. Check TCP port 19618, TLS and the password.
    - Take a retired host out of the [targets](deploy.md#prometheus), and mark those that come and go as ephemeral.

HTCondorLogExporterBlind:
  meaning: >-
    This exporter answers, but its counts are too low or not exact. Its status page, its own log and the `reason` of
    `htcondor_log_exporter_read_problems` say why.
  confirm:
    - >-
      Run `htcondor-log-exporter check` as the exporter's user, and compare with `condor_config_val LOG`. Correct the
      path, the permissions or the mount.
  causes: []
  fix:
    - If logs rotate away unread, raise MAX_DEFAULT_LOG or turn D_FULLDEBUG off.
    - If it has reached a [limit](configuration.md#limits), raise that, or simplify a slow pattern of your own.
    - If it has met a bug, report the traceback from its log.

HTCondorWatchdog:
  meaning: >-
    This always fires, for a [dead man's switch](alerting.md#the-watchdog). If the switch calls you, no other alert can
    reach you either.
  confirm:
    - Follow the alert from Prometheus's list of alerts to `amtool alert query alertname=HTCondorWatchdog` and Alertmanager's log.
  causes: []
  fix:
    - Mend the first that fails. Then look at the pool, which was not watched meanwhile.
    - If the alert itself reaches a person, give it Alertmanager's first route.
