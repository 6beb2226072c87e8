# The next steps of `diagnose` and the status page. docs/runbooks.md is built from this file and alerts.yaml.
# {host}, {daemon}, {DAEMON} and {peer} are filled in from the finding. A finding that names one of its cause's `kinds`
# gets that kind's steps, then the cause's own.

gather:
  - >-
    `condor_status` and `condor_fetchlog` find hosts through the collector, so copy the logs yourself: the manager's, an
    access point's and one worker's. `condor_config_val LOG` names the folder on each.
  - >-
    For each host:
    `rsync -a --include='*Log*' --exclude='*' HOST:/var/log/condor/ pool/HOST/`.
    On Windows, copy the `*Log*` files of `C:\condor\log`.
  - >-
    Run `htcondor-log-exporter diagnose pool`. The logs can hold claim secrets and its report does not, so share the
    report: add `--format html > report.html`.

causes:
  collector_down:
    meaning: No collector of the pool answers. Running jobs go on, but nothing new is matched and `condor_status` fails.
    kinds:
      stopped:
        when: it was stopped, or did not come back with its master
        steps:
          - On {host}, check that `condor_config_val -v DAEMON_LIST` includes COLLECTOR.
          - >-
            Then start it there with `condor_on -daemon collector`. If the master is down too, use
            `systemctl start condor` (Windows: `net start condor`).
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
          - On {host}, read the end of the CollectorLog before its last start banner, and look for a core file beside it.
          - >-
            The master waits longer after each crash. Once the cause is gone, `condor_on -daemon collector` there
            starts it at once.
      killed:
        when: it was killed, or its machine went down
        steps:
          - >-
            On {host}, look for the OOM killer with `journalctl -k -g oom`, and for a reboot with `last -x reboot`. The
            CollectorLog will not say.
          - >-
            If it does not run now, start it with `condor_on -daemon collector`. If the master is down too, use
            `systemctl start condor` (Windows: `net start condor`).
      frozen:
        when: it runs but is silent
        steps:
          - >-
            On {host}, look at `ps -o pid,stat,wchan,%cpu,rss -C condor_collector`. State T is stopped (`kill -CONT`), D
            waits for a disk, and a full core means overload.
          - If it does not recover, kill it with `kill -ABRT PID`. That leaves a stack dump, and the master starts it again.
      blocked:
        when: it runs, and most hosts do not get through
        steps:
          - On {host}, check that the firewall admits TCP port 9618, and that `condor_who -quick` shows shared port running.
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

  host_cut_off:
    meaning: The collector answers others, but not these hosts. They drop out of the pool after 15 minutes.
    steps:
      - On {host}, check that `condor_config_val -v COLLECTOR_HOST` names the right manager.
      - >-
        Try `condor_status -collector -debug` there. Refused means a rejecting firewall or a wrong address; a time-out
        means dropped packets or no route.
      - Check the firewalls and routes between {host} and {peer} for TCP port 9618.
      - Then `condor_reconfig` on {host} makes its daemons report at once.

  backup_collector_down:
    meaning: One of several collectors, a flocking target or a view server does not answer. The pool goes on without it.
    steps:
      - Ask it directly with `condor_status -collector -pool {peer}`.
      - On {peer}, `condor_who -quick` shows whether it runs, and `condor_on -daemon collector` starts it.
      - If it is retired, take it out of COLLECTOR_HOST, FLOCK_TO or CONDOR_VIEW_HOST, and run `condor_reconfig`.

  collector_name_unknown:
    meaning: A collector's name does not resolve, or none is configured, so no update is sent.
    steps:
      - On {host}, find the name with `condor_config_val -v COLLECTOR_HOST CONDOR_HOST FLOCK_TO`.
      - Test it there with `getent hosts {peer}` (Windows has `nslookup`). Correct the name or the DNS record.
      - Then run `condor_reconfig`.

  daemon_crashed:
    meaning: A daemon ended without being asked to. Its master starts it again, and waits longer each time.
    kinds:
      died:
        when: it crashed
        steps:
          - >-
            On {host}, read the log that `condor_config_val {DAEMON}_LOG` names, just before the crash. Look for `ERROR "`
            or `Stack dump`, and for a core file beside it. For a bug report, add `condor_version`.
      killed:
        when: it was killed, or its machine went down
        steps:
          - >-
            On {host}, look for the OOM killer with `journalctl -k -g oom`, for a reboot with `last -x reboot`, and for a
            forced stop with `journalctl -u condor`.
    steps:
      - >-
        `condor_who -quick` there shows whether it runs now. `condor_on` starts it without the master's wait. If the
        master is down too, use `systemctl start condor` (Windows: `net start condor`).

  daemon_stalled:
    meaning: A daemon runs but does not answer. Each has a single thread, so one blocking call holds up everything.
    steps:
      - >-
        On {host}, look for a gap in the log that `condor_config_val {DAEMON}_LOG` names. The line before the gap is what
        it waited for.
      - >-
        The usual culprits are slow DNS, a hung file system under LOG, SPOOL or EXECUTE, a virus scanner, swapping, and a
        peer that does not answer. Test them on {host}.
      - If it comes again, set `{DAEMON}_DEBUG = D_FULLDEBUG D_COMMAND D_HOSTNAME` and run `condor_reconfig`.
      - >-
        If it is still stuck, kill it, and the master starts it again. By itself the master waits for
        NOT_RESPONDING_TIMEOUT (an hour).

  startd_unreachable:
    meaning: Jobs are matched to a worker, but the schedd cannot connect to its startd, so they stay idle.
    steps:
      - On {host}, `condor_who -quick` shows whether the startd runs.
      - See which address it advertises with `condor_status -af Name MyAddress | grep -F {host}`.
      - From {peer}, try `condor_ping -address 'ADDRESS' DAEMON` with that whole address.
      - >-
        On {host}, open TCP port 9618 to the access points. Behind NAT, set `CCB_ADDRESS = $(COLLECTOR_HOST)` instead. If
        the address is wrong, set NETWORK_INTERFACE. Then run `condor_restart`.

  loopback_advertised:
    meaning: A startd tells the collector a 127.x address, so each schedd connects to itself when it tries to claim it.
    steps:
      - List such workers with `condor_status -af Machine MyAddress | grep '<127\.'`.
      - >-
        On {host}, set NETWORK_INTERFACE to its real address, and see that /etc/hosts does not give its name a 127.x
        address. If HTCondor starts before the network is up, make its service wait for the network.
      - Then run `condor_restart` there; a reconfiguration does not change the address.

  schedd_unreachable:
    meaning: The negotiator cannot talk to a schedd, so that schedd's jobs are not matched.
    kinds:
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
      - On {host}, `condor_who -quick` shows whether the schedd runs, and its SchedLog whether the negotiator got through.
      - >-
        Find its address with `condor_status -schedd -af Name MyAddress`. From {peer}, try
        `condor_ping -address 'ADDRESS' NEGOTIATOR` with that whole address. If it cannot connect, check the address, and
        the firewall for TCP port 9618.

  activation_timeout:
    meaning: A claim was granted, but the shadow and the startd lost each other while starting the job.
    steps:
      - >-
        On {host}, set `SHADOW_DEBUG = D_FULLDEBUG D_SECURITY D_HOSTNAME`, run `condor_reconfig`, and see where the next
        job's ShadowLog pauses.
      - >-
        Time the name look-ups between {host} and {peer}, forward and reverse, on both. Slow DNS and an authentication
        method that hangs (see SEC_DEFAULT_AUTHENTICATION_METHODS) are the usual causes.
      - Check the load on {host}, and any firewall or virus scanner that inspects the connection.
      - The jobs go back to idle and are tried again; `condor_q -allusers -af:j NumShadowStarts` shows how often.

  lease_expired:
    meaning: A schedd and a startd lost touch for a whole lease, so the claim ended and its job starts again.
    steps:
      - Check that both ends run, with `condor_status -schedd` and `condor_status -startd -compact`.
      - >-
        Look for a network break, or for a firewall or NAT that drops idle connections. For the latter, set
        TCP_KEEPALIVE_INTERVAL below its time-out.
      - To ride out longer breaks, raise JOB_DEFAULT_LEASE_DURATION on the access point, and run `condor_reconfig`.

  not_authorized:
    meaning: A client reaches a daemon, and that daemon's ALLOW and DENY settings turn it down.
    steps:
      - The PERMISSION DENIED line on {host} gives the client's identity and the access level that it lacks.
      - >-
        Compare that with `condor_config_val -dump ALLOW_ DENY_` on {host}. Add the identity to the ALLOW setting of that
        level, or take it out of the DENY setting, which wins. Then run `condor_reconfig`.
      - >-
        Confirm from {peer}, as root, with `condor_ping -verbose -address 'ADDRESS' LEVEL`. Use the whole address that the
        daemon's log gives after `command socket at`.

  authentication_failed:
    meaning: Two daemons connect, but share no method or credential by which one can prove who it is.
    steps:
      - >-
        On {host}, as root, `condor_ping -debug:D_SECURITY -type COLLECTOR DAEMON` shows each method tried and why it
        fails. For another daemon, use `-type SCHEDD` or `-type STARTD` with `-name`.
      - Compare `condor_config_val -dump AUTHENTICATION_METHODS` on {host} and {peer}. They need one in common.
      - >-
        Check the credential: `condor_token_list` and the signing key for IDTOKENS, the same pool password on both for
        PASSWORD, the certificates' dates for SSL. Check the clocks too. Then run `condor_reconfig`.

  host_resources:
    meaning: A host is out of disk space, file descriptors or memory, or its clock jumped.
    kinds:
      disk:
        when: disk space is short
        steps:
          - On {host}, run `df -h $(condor_config_val LOG SPOOL EXECUTE)`, and the same with `df -i`.
          - Free space, but never delete job_queue.log. `condor_preen -verbose` lists files that are left over.
      descriptors:
        when: file descriptors are short
        steps:
          - On {host}, compare `ls /proc/PID/fd | wc -l` with /proc/PID/limits for the {daemon}.
          - Raise `{DAEMON}_MAX_FILE_DESCRIPTORS`, and LimitNOFILE in the service's unit. Then run `condor_restart`.
      memory:
        when: memory is short
        steps:
          - On {host}, look at `free -m` and `ps aux --sort=-rss | head`.
          - On an access point, each running job has a shadow; lower MAX_JOBS_RUNNING, and run `condor_reconfig`.
      clock:
        when: the clock jumped
        steps:
          - On {host}, check time keeping with `timedatectl`, and whether the machine slept or was migrated.
    steps:
      - Then see with `condor_who -quick` on {host} that all daemons run. `condor_on` starts any that are missing.

  unexplained:
    meaning: Failures that are more than routine noise, and fit none of the other causes.
    steps:
      - Read the lines around the evidence, and the other side's log at the same time.
      - On {host}, `condor_who -quick` shows which daemons run, and `condor_config_val DAEMON_LIST` which should.
      - For more detail, set `{DAEMON}_DEBUG = D_FULLDEBUG` there, and run `condor_reconfig`.
