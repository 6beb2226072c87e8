# The runbook of each alert in exporter/alerts/template.yaml. docs/runbooks.md is built from this file and causes/,
# which has the fixes for the `causes`. HOST and SUBSYS stand for the alert's labels. Commands have the blanks of
# cause.py, so that tests/e2e/steps.py can run them.

HTCondorCollectorDown:
  meaning: >-
    No collector of the pool answers. Running jobs go on, but nothing new is matched and `condor_status` fails. The
    description names the manager and the evidence: the collector's own log, the negotiator beside it, the probe, or a
    majority of the hosts. If the manager's exporter has a finding, such as a stop on request, a crash or a full disk,
    the description has that too.
  confirm:
    - Open the status page that the annotation `status_url` links to. It has the finding's evidence and next steps.
    - On any other host, `condor_status -collector` fails or hangs. `condor_config_val COLLECTOR_HOST` says whom it asks.
    - On the manager, `condor_who -quick` shows whether the collector and the shared port run. It needs no collector.
    - If `condor_status -collector` works on the manager and nowhere else, the fault is in the network or a firewall.
    - On the manager, `htcondor-log-exporter diagnose` names the cause.
  causes: [collector_down, collector_name_unknown]
  fix:
    - If the manager answers neither ping nor ssh, check its power and its switch port.
    - Before planned work of more than 3 minutes, [silence the pages](on-call.md#silence-planned-work-on-a-manager).

HTCondorPoolStopped:
  meaning: >-
    The collector answers, but the pool does no work. With `reason="rejected"`, it refuses most hosts, which drop out of
    the pool 15 minutes after their last update. With `reason="no_matchmaking"`, no negotiator has run for 10 minutes,
    or none has ended a cycle for 30, so idle jobs stay idle.
  confirm:
    - Open the status page that the annotation `status_url` links to.
    - For `rejected`, `condor_status -master` lacks hosts, or soon will.
    - On a worker, `condor_ping -verbose -type COLLECTOR ADVERTISE_STARTD`, as root, gives the identity and the verdict.
    - For `no_matchmaking`, `condor_status -negotiator` shows no negotiator, or an old cycle.
    - On the manager, `condor_who -quick` shows whether the negotiator runs.
  causes: [authentication_failed, not_authorized, no_matchmaking, daemon_crashed, daemon_stalled]
  fix:
    - >-
      When most hosts are refused at once, look for one change on the manager: a replaced signing key or pool password,
      an expired certificate, or a new ALLOW or DENY list. Undo it, and run `condor_reconfig`.
    - If this pool is meant to have no negotiator for a while, [silence the pages](on-call.md#silence-planned-work-on-a-manager).

HTCondorHostCannotReachCollector:
  meaning: >-
    This host keeps failing to reach every collector of its pool, while most others get through. The collector forgets
    it 15 minutes after its last update, and then it gets no new jobs. Hosts in one notification often share a switch
    or a firewall.
  confirm:
    - On HOST, `condor_status -collector -debug` fails and says how.
    - Elsewhere, `condor_status -master {host} -af Name LastHeardFrom` gives an old time, or nothing.
  causes: [host_cut_off, collector_name_unknown]
  fix:
    - If only the probe fails and `condor_status` works on HOST, correct the exporter's `collectors` setting there.

HTCondorCollectorRedundancyLost:
  meaning: >-
    Most hosts keep failing to reach the collector in the label `collector`, and another one answers. The pool works,
    but may not survive the next fault.
  confirm:
    - "`condor_config_val COLLECTOR_HOST` lists the pool's collectors."
    - "`condor_status -collector -pool {peer}` fails for this one and works for another."
    - "`condor_status -negotiator` shows that a negotiator still runs."
  causes: [backup_collector_down]
  fix:
    - If you retire the collector, take it out of the exporter's `collectors` setting too.

HTCondorDaemonDown:
  meaning: >-
    A daemon has been down for 5 minutes and nobody asked for that: it died and its master has not started it again,
    or it did not come back when the master restarted.
  confirm:
    - On HOST, `condor_who -quick` does not show it running.
    - "`condor_config_val -v DAEMON_LIST` there says whether it should run."
    - The end of the log that `condor_config_val MASTER_LOG` names has its exit status and the time of the next try.
  causes: [daemon_crashed, host_resources]
  fix:
    - Start it with `condor_on -daemon {DAEMON}` on HOST. A dead master needs `systemctl start condor`.
    - If you took it out of DAEMON_LIST on purpose, silence the alert. It ends by itself after a day.

HTCondorDaemonCrashLooping:
  meaning: A daemon crashed and was started again at least three times in 15 minutes.
  confirm:
    - On HOST, `grep -E 'died due to|exited with status' $(condor_config_val MASTER_LOG)` lists the crashes.
    - Status 4 is a fatal error that the daemon's own log explains. Status 44 means that it cannot write that log.
  causes: [daemon_crashed, host_resources]
  fix:
    - >-
      If it began with a change of configuration or version, undo that. `condor_config_val -summary` lists what differs
      from the defaults.

HTCondorDaemonHung:
  meaning: >-
    A daemon has neither written nor touched its log for over 9 minutes, which a working one does every minute. Or its
    master has killed it for not responding.
  confirm:
    - On HOST, `ps -o pid,stat,wchan,%cpu -C condor_{daemon}` shows what it is doing.
    - "`condor_config_val -startd DAEMON_LIST` there asks the daemon itself, and hangs. Use `-schedd` and so on for others."
  causes: [daemon_stalled]
  fix:
    - If the daemon does answer, check that `condor_config_val TOUCH_LOG_INTERVAL` is under 240.
    - If the exporter reads a copy of the log, mark that folder with `copies` in its configuration.

HTCondorMisconfigured:
  meaning: >-
    This daemon logged an error in its configuration, and has not started or been reconfigured without one since. It
    may have exited, or may run without the setting that was meant.
  confirm:
    - On HOST, `htcondor-log-exporter diagnose` quotes the error.
    - "`condor_config_val -summary` there lists the settings that differ from the defaults, by file, or names the line that it cannot read."
  causes: [bad_configuration]
  fix:
    - If many hosts have it at once, undo the last change in your configuration management.

HTCondorClaimsFailing:
  meaning: >-
    For 10 minutes, over a quarter of the claims that this daemon saw have failed for reasons other than policy, or
    over three quarters for any reason. Jobs are matched, and then stay idle or start again.
  confirm:
    - On the access point, `condor_q -allusers -idle -af:j NumJobMatches NumShadowStarts` shows jobs that were matched many times.
    - "`condor_q -better-analyze JOB` shows that machines do match."
    - "`htcondor-log-exporter diagnose` on HOST names the peers and the stage that fails."
  causes: [startd_unreachable, loopback_advertised, activation_timeout, lease_expired]
  fix:
    - >-
      If the claims are refused, the StartLog of the worker says why. Compare its `condor_config_val START` with the
      job, using `condor_q -better-analyze JOB -reverse -machine {peer}`.

HTCondorNegotiationFailing:
  meaning: >-
    For 10 minutes the negotiator has kept aborting cycles (`reason="collector"`), or skipping submitters whose schedd
    fails (`reason="schedd"`). Those jobs are not matched.
  confirm:
    - "`condor_status -negotiator -af Name LastNegotiationCycleEnd0 LastNegotiationCycleMatches0` shows the last cycle."
    - "`condor_status -schedd` lists the schedds, and `condor_q -name {peer} -allusers -totals` fails for the one at fault."
  causes: [schedd_unreachable, daemon_stalled, not_authorized]
  fix:
    - >-
      For aborted cycles, time `condor_status -any` on HOST. If it takes near QUERY_TIMEOUT (60 s), the collector is
      overloaded.

HTCondorNegotiationSlow:
  meaning: >-
    For 15 minutes, the negotiator's last cycle has been one that took over 10 minutes. Jobs are still matched, but a
    free slot can wait that long for one.
  confirm:
    - "`condor_status -negotiator -af Name LastNegotiationCycleEnd0 LastNegotiationCycleDuration0` shows the last cycle."
    - On the manager, the log that `condor_config_val NEGOTIATOR_LOG` names shows on which submitter the time is spent.
  causes: [schedd_unreachable, daemon_stalled]
  fix:
    - If one submitter takes most of a cycle, lower NEGOTIATOR_MAX_TIME_PER_SUBMITTER or NEGOTIATOR_MAX_TIME_PER_SCHEDD.
    - If the manager swaps or has no idle core, give it more, or move other work off it.
    - If such cycles are normal for your pool, raise `longer_than` in the [alert settings](alert-settings.md).

HTCondorBlackHole:
  meaning: >-
    At least 10 runs have failed on this worker within 30 minutes, which is nearly all of its latest, and jobs do not
    fail like that on most others. It is free again after each failure, so it can use up a whole queue.
  confirm:
    - On HOST, `htcondor-log-exporter diagnose` says how the runs fail.
    - On the access point, `condor_history -limit 50 -af:j Owner LastRemoteHost ExitCode` shows whether several users are hit.
    - On HOST, `df -h $(condor_config_val EXECUTE)` shows whether jobs have room.
  causes: [black_hole]
  fix:
    - While you mend the worker, [silence it](on-call.md#silence-one-machine).

HTCondorJobsFailing:
  meaning: >-
    In 15 minutes, at least 10 jobs of this access point were held by HTCondor or lost their shadow, which is over a
    quarter of its runs. Holds by a person do not count.
  confirm:
    - On the access point, `condor_q -allusers -hold -af Owner HoldReasonCode | sort | uniq -c` shows whose jobs are held, and why.
    - "`htcondor-log-exporter diagnose` on HOST tells holds from crashing shadows."
  causes: [jobs_held, black_hole, daemon_crashed]
  fix:
    - If all are one user's, the fault is likely in that user's submit file or input files, and the pool is well.

HTCondorAuthFailing:
  meaning: >-
    For 10 minutes this daemon has kept logging connections that failed authentication or were denied, as client or as
    server. Workers that the collector denies drop out of the pool, although it is up.
  confirm:
    - On the client, `condor_ping -verbose -type COLLECTOR ADVERTISE_STARTD`, as root, gives the identity and the verdict.
    - "`condor_status -master` lacks the hosts that the collector denies."
    - On the server, `grep 'PERMISSION DENIED' $(condor_config_val LOG)/*Log` names the clients.
  causes: [not_authorized, authentication_failed]
  fix:
    - If the client does not belong in the pool, stop HTCondor there, or block it at the firewall.

HTCondorSocketErrorsHigh:
  meaning: >-
    For 10 minutes this daemon has had more than 10 failed connects, reads or writes a minute, and no outage of the
    collector explains them.
  confirm:
    - "`htcondor-log-exporter diagnose` on HOST names the peers."
    - "`condor_ping -type MASTER -name {peer} READ` on HOST tests one of them."
  causes: [startd_unreachable, daemon_stalled, unexplained]
  fix:
    - With many different peers, look at HOST itself. `ip -s link` shows a bad link, and `dmesg` a full conntrack table.
    - If this rate is normal for a large access point with glideins, raise `per_minute` in the [alert settings](alert-settings.md).

HTCondorSharedPortStalled:
  meaning: >-
    For 10 minutes the shared port has accepted connections that it could not hand on, because the daemon behind it is
    dead or too busy. Clients see a connection that opens and then closes.
  confirm:
    - On HOST, the log that `condor_config_val SHARED_PORT_LOG` names says which daemon's socket fails.
    - "`condor_who -quick` there shows whether that daemon runs."
  causes: [daemon_stalled, daemon_crashed]
  fix:
    - For a daemon that is only busy, raise SOCKET_LISTEN_BACKLOG and `net.core.somaxconn`, and run `condor_restart`.
    - If the daemon was stopped for good, the same log names the clients that still ask for it.

HTCondorHostErrors:
  meaning: >-
    In the last 10 minutes this daemon ran out of disk space (`reason="disk"`), file descriptors (`descriptors`) or
    memory (`memory`), met a file system that was read-only, failing or hanging (`storage`), found its port taken or
    none left (`ports`), or saw the clock jump (`clock`).
  confirm:
    - On HOST, `htcondor-log-exporter diagnose` shows the lines.
    - "`df -h $(condor_config_val LOG SPOOL EXECUTE)`, `free -m` and `timedatectl` show the state now."
    - For `storage`, `findmnt -T $(condor_config_val SPOOL)` shows whether the mount is read-only. Try LOG and EXECUTE too.
    - For `ports`, `ss -tanp` shows who holds them, and `condor_config_val -dump LOWPORT HIGHPORT` the allowed range.
  causes: [host_resources]
  fix: []

HTCondorLogExporterDown:
  meaning: >-
    Prometheus has not been able to scrape this exporter for 7 minutes, or its textfile is no longer renewed. Faults on
    its hosts go unseen. If it is the manager's, an outage can take 12 minutes to page instead of 5.
  confirm:
    - "`condor_status -master {host}` shows whether the machine is still in the pool."
    - On HOST, run `systemctl status htcondor-log-exporter` and `curl localhost:19618/-/healthy`.
    - The Targets page of Prometheus has the scrape's error.
  causes: []
  fix:
    - Start the exporter. It goes on from its checkpoint, and counts what was logged meanwhile.
    - If it runs, open TCP port 19618 to Prometheus, and compare the TLS settings and the password on both sides.
    - Take a retired host out of the targets. Give hosts that come and go the target label `ephemeral="true"`.

HTCondorLogExporterBlind:
  meaning: >-
    For 10 minutes this exporter has answered, but has found no log, cannot read one, has stalled, is more than 64 MiB
    behind, has lost a log to rotation, has reached a limit, has met a bug, or is older than the rules. Its counts are
    too low, or not exact.
  confirm:
    - The exporter's status page and its own log name the file and the problem.
    - The label `reason` of `htcondor_log_exporter_read_problems` says which kind it is.
    - Run `htcondor-log-exporter check` as the exporter's user, and compare its files with `condor_config_val LOG`.
  causes: []
  fix:
    - Let the exporter's user read the log folder, or correct the path.
    - If the exporter is of an older release than the rules, upgrade it.
    - If the logs are on a network file system, check that the mount answers.
    - If logs rotate away unread, raise MAX_DEFAULT_LOG or turn D_FULLDEBUG off, and run `condor_reconfig`.
    - >-
      For `reason="limit"`, there are too many logs or hosts, more failures at once than `limits.pending_processes`, or
      a site's pattern is too slow. `htcondor_log_limit_overflows_total` tells the last two apart. Raise the
      [limit](configuration.md#limits), or simplify the pattern.
    - >-
      `reason="failed"` is a bug in the exporter. Report it with the traceback from the exporter's log. That host is
      tried again by itself, and the others go on.

HTCondorWatchdog:
  meaning: >-
    Nothing is wrong: once it is enabled, this alert always fires, for a [dead man's switch](on-call.md#the-watchdog).
    If the switch calls you, the alert has stopped arriving, and no page can reach you either.
  confirm:
    - The Alerts page of Prometheus shows it as firing, if Prometheus runs and has the rules.
    - "`amtool alert query alertname=HTCondorWatchdog` lists it, if it reaches Alertmanager and is not silenced."
    - Alertmanager's log has the error, if it cannot reach the switch.
  causes: []
  fix:
    - Mend the first of those three that fails. Then look at the pool, since it was not watched meanwhile.
    - If the alert itself reaches a person, give it the first route, as in the shipped `alertmanager.yml`.
