# Alerts for htcondor-log-exporter, on Prometheus 2.42 and later. docs/alerting.md explains them.
# `htcondor-log-exporter rules` made this file: change the settings under `alerts`, and make it again.
#
# Each exporter judges its own host, and these rules count hosts and wait. They assume a scrape every 30 s.
# last_over_time() keeps the last word of an exporter that is restarting. `pool` and `ephemeral` are optional labels.
groups:
  # Each rule builds on those above it, so these must stay in one group and in this order.
  - name: htcondor-collector
    interval: 30s
    rules:

      # A daemon has been silent for long. The time must also keep growing, which a wrong clock's does not.
      - record: daemon:htcondor_silent:seconds
        expr: |
          htcondor_log_daemon_silent_seconds > ${log_silent_after:seconds} - 30
          > min_over_time(htcondor_log_daemon_silent_seconds[5m] offset 1m)
          unless resets(htcondor_log_daemon_silent_seconds[3m]) > 0

      # 1 if a manager's collector is silent, or has been away for longer than a restart may take. Otherwise 0.
      - record: manager:htcondor_collector:down
        expr: |
          group by (pool, installation, instance, host) (
            htcondor_log_manager_down_seconds >= ${collector_down_after:seconds} - 15
              unless min_over_time(htcondor_log_manager_down_seconds[${collector_down_after}]) == 0
              unless ignoring (daemon) htcondor_log_daemon_silent_seconds{daemon="collector"}
            or htcondor_log_manager_down_seconds and ignoring (daemon) daemon:htcondor_silent:seconds{daemon="collector"}
          )
          or 0 * group by (pool, installation, instance, host) (htcondor_log_manager_down_seconds)

      # For how long a host has reached no collector. Its logs do not count if all that fail there are spares.
      - record: host:htcondor_cut_off:seconds
        expr: |
          max by (pool, installation, host) (
            (
              last_over_time(htcondor_log_collector_cut_off_seconds{evidence="probe"}[5m]) > 0
              or last_over_time(htcondor_log_collector_cut_off_seconds{evidence="logs"}[5m]) > 0
              and on (pool, installation, host) (
                last_over_time(htcondor_log_collector_failing_seconds[5m]) > 0
                unless on (pool, installation, collector) last_over_time(htcondor_log_collector_is_spare[1d]) == 1
              )
            )
            unless ${frozen}
          )

      # How many hosts are most of them. A manager that reaches its own collector is left out, and one host is never
      # enough unless it is the whole pool.
      - record: pool:htcondor_hosts:majority
        expr: |
          count by (pool, installation) (${voters}) == 1
          or clamp_min(1 + floor(${majority} * count by (pool, installation) (
            ${voters}
            unless ignoring (instance) (last_over_time(manager:htcondor_collector:down[5m]) unless ignoring (instance) host:htcondor_cut_off:seconds)
          )), 2)

      # A collector is down that worked in the last hour. After that it counts as retired, unless no host is left to
      # complain. No other manager's works, no more are listed, and nothing has had an answer.
      - record: pool:htcondor_outage:evidence
        labels: {evidence: manager}
        expr: |
          group by (pool, installation) (
            ${was_down}
            and on (pool, installation, host) (
              min_over_time(htcondor_log_manager_down_seconds[1h]) == 0
              or min_over_time(htcondor_log_manager_down_seconds[14d]) == 0 unless on (pool, installation) pool:htcondor_hosts:majority
            )
          )
          unless on (pool, installation) (
            min_over_time(htcondor_log_manager_down_seconds[1h]) == 0
              unless on (pool, installation, host) ${was_down}
            or min by (pool, installation) (htcondor_log_collectors_listed)
              > count by (pool, installation) ${was_down}
            or changes(htcondor_log_collector_last_success_timestamp_seconds{daemon!="schedd"}[${collector_down_after}]) > 0
            or ${answered}
          )

      # A collector that runs does not answer the probe or the negotiator. Or a manager has vanished with its exporter,
      # and the probe fails; either alone is only a dead exporter, or an access point that is cut off.
      - record: pool:htcondor_outage:evidence
        expr: |
          group by (pool, installation, evidence) (
            (
              last_over_time(htcondor_log_collector_unresponsive_seconds{evidence="probe"}[5m]) > ${collector_frozen_after:seconds}
              or last_over_time(htcondor_log_collector_unresponsive_seconds{evidence="negotiator"}[5m]) >= ${negotiator_unanswered_after:seconds}
            ) unless ${frozen}
            or last_over_time(htcondor_log_collector_cut_off_seconds{evidence="probe"}[5m]) > ${collector_down_after:seconds} - 55
              and on (pool, installation, host) last_over_time(htcondor_log_collector_probe_success[5m])
              and on (pool, installation) (
                present_over_time(manager:htcondor_collector:down[14d]) unless on (pool, installation, host) htcondor_log_host_has_vote
              )
              unless on (pool, installation) (
                min_over_time(htcondor_log_manager_down_seconds[${collector_down_after}]) == 0
                or htcondor_log_collector_probe_success == 1 unless htcondor_log_collector_probe_answered
              )
          )
          unless on (pool, installation) ${answered}

      # The waits below allow for an update every 5 minutes. A pool with slower ones has this too: the time by which
      # each host has sent one since the collector was last away, or began to run.
      - record: pool:htcondor_slow_updates:due
        expr: |
          time() + ${slow_updates} and on (pool, installation) (
            pool:htcondor_outage:evidence{evidence!="hosts"}
            or htcondor_log_manager_settling_seconds > 300
              unless htcondor_log_manager_settling_seconds <= htcondor_log_update_interval_seconds
              unless htcondor_log_manager_settling_seconds == htcondor_log_manager_settling_seconds offset 5m
          )

      # Most hosts are cut off. That proves nothing while a collector may be restarting, has just started, or has just
      # recovered, since hosts log no recovery. But if they failed while it worked, as behind a firewall, it stands.
      - record: pool:htcondor_outage:evidence
        labels: {evidence: hosts}
        expr: |
          group by (pool, installation) (
            count by (pool, installation) (host:htcondor_cut_off:seconds > ${host_cut_off_after:seconds}) >= pool:htcondor_hosts:majority
          )
          unless on (pool, installation) (
            (
              min_over_time(htcondor_log_manager_down_seconds[${collector_down_after}]) == 0
                unless on (pool, installation) htcondor_log_manager_down_seconds == 0
              or last_over_time(htcondor_log_manager_settling_seconds[5m]) > 0
                unless htcondor_log_manager_settling_seconds == htcondor_log_manager_settling_seconds offset 5m
                unless htcondor_log_manager_down_seconds > 0
              or htcondor_log_manager_down_seconds == 0
                and on (pool, installation) (
                  present_over_time(pool:htcondor_outage:evidence{evidence!="hosts"}[7m])
                  or ${updates_due}
                )
            )
            unless on (pool, installation) present_over_time((
              pool:htcondor_outage:evidence{evidence="hosts"} and on (pool, installation) htcondor_log_manager_down_seconds offset 1m == 0
            )[12m:30s])
          )

      - alert: HTCondorCollectorDown
        expr: group by (pool, installation) (pool:htcondor_outage:evidence)
        for: ${HTCondorCollectorDown.for}
        labels: ${HTCondorCollectorDown.labels}
        annotations:
          summary: No collector of the pool answers.
          description: >-
            ${own_pool}
            {{ $managers := printf "(min_over_time(htcondor_log_manager_down_seconds{%s}[1h]) == 0 or on (pool) last_over_time(manager:htcondor_collector:down{%s}[14d]))" $pool $pool -}}
            The {{ $labels.installation }} collector${of_pool}
            {{- range $i, $each := printf "group by (host) %s or on () group by (collector) (htcondor_log_collector_failing_seconds{%s} > 0)" $managers $pool | query | sortByLabel "host" -}}
            {{ if $i }},{{ else }} on{{ end }} {{ $each.Labels.host }}{{ $each.Labels.collector }}{{ end }}
            does not answer, so no new job can be matched.
            {{- range printf "group by (host, gist) (htcondor_log_finding_info{%s,cause=~'collector_down|collector_name_unknown|daemon_crashed|daemon_stalled|host_resources|bad_configuration'} and on (host) %s)" $pool $managers | query | sortByLabel "gist" }}
            On {{ .Labels.host }}: {{ .Labels.gist }}.{{ end }}
            {{- range printf "pool:htcondor_outage:evidence{%s}" $pool | query | sortByLabel "evidence" }}
            {{ if eq .Labels.evidence "manager" }}Its log shows that it has stopped or is frozen.
            {{- else if eq .Labels.evidence "negotiator" }}The negotiator beside it gets no answer.
            {{- else if eq .Labels.evidence "probe" }}The probe gets no answer.
            {{- else }}Most hosts cannot reach it.{{ end }}{{ end }}
          status_url: >-
            ${status_link}
          runbook_url: ${runbook_base_url}runbooks.md#htcondorcollectordown

      # No schedd works, or no startd, and more are down unasked than are stopped on request. A host that has just
      # woken or booted says that they have been down for long, so Prometheus must have seen that for a while.
      - record: pool:htcondor_all_down:hosts
        expr: |
          sum by (pool, installation, daemon) (
            sgn(${down_since} > 0 < time() - ${HTCondorPoolStopped.no_daemon_after:seconds} + 60)
              and last_over_time(htcondor_log_daemon_down_timestamp_seconds[5m] offset 2m) > 0
            or -htcondor_log_daemon_state{daemon="startd", state="stopped", ephemeral!="true"}
            or -htcondor_log_daemon_state{daemon="schedd", state="stopped", ephemeral!="true"}
              unless on (pool, installation, host) (
                htcondor_log_daemon_state{daemon="startd"} or htcondor_log_daemon_down_timestamp_seconds{daemon="startd"}
              )
          ) > 0
          unless on (pool, installation, daemon) (
            ${down_since} >= time() - ${HTCondorPoolStopped.no_daemon_after:seconds} + 60
            or min_over_time(htcondor_log_daemon_down_timestamp_seconds{ephemeral!="true"}[5m]) == 0
          )

      # `no_schedd` and `no_workers`: all are down, and none may be working unseen or without an exporter.
      # `rejected`: most hosts are refused. `no_matchmaking`: a collector works or only restarts, a negotiator is off, stuck
      # or missing, and no other has matched lately or may do so unseen. An outage of the collector explains either. A pool
      # on one machine that loses its negotiator may no longer pass for a manager, so its last word as one counts.
      - alert: HTCondorPoolStopped
        expr: |
          label_replace(
            count by (pool, installation) (group by (pool, installation, host) (
              last_over_time(htcondor_log_collector_rejected_seconds[5m]) > ${HTCondorPoolStopped.rejected_after:seconds}
              unless ${frozen}
            )) >= pool:htcondor_hosts:majority
            unless on (pool, installation) pool:htcondor_outage:evidence,
            "reason", "rejected", "", ""
          )
          or label_replace(
            group by (pool, installation) (
              last_over_time(htcondor_log_negotiator_idle_seconds{reason="off"}[5m]) > ${HTCondorPoolStopped.no_negotiator_after:seconds} - 60
              or last_over_time(htcondor_log_negotiator_idle_seconds{reason="no_cycle"}[5m]) > ${HTCondorPoolStopped.no_cycle_after:seconds} - 30
                unless on (pool, instance) htcondor_log_exporter_read_problems{reason!="limit"} > 0
              or last_over_time(htcondor_log_negotiator_is_standby[5m] offset ${HTCondorPoolStopped.no_negotiator_after})
              or last_over_time(htcondor_log_finding{cause="no_matchmaking"}[5m] offset ${HTCondorPoolStopped.no_negotiator_after})
            )
            and on (pool, installation) (
              (last_over_time(htcondor_log_manager_down_seconds[14d]) == 0 or min_over_time(htcondor_log_manager_down_seconds[${collector_down_after}]) == 0)
              and last_over_time(htcondor_log_host_has_vote[5m])
            )
            unless on (pool, installation) (
              min_over_time(htcondor_log_negotiator_idle_seconds{reason="off"}[${HTCondorPoolStopped.no_negotiator_after}]) == 0
                unless ignoring (reason) (
                  last_over_time(htcondor_log_negotiator_idle_seconds{reason="no_cycle"}[5m]) > ${HTCondorPoolStopped.no_cycle_after:seconds} - 30
                  unless resets(htcondor_log_negotiator_idle_seconds[${HTCondorPoolStopped.no_cycle_after}]) > 0
                )
              or last_over_time(htcondor_log_negotiator_idle_seconds{reason="off"}[14d]) == 0 and on (pool, instance) up == 0
              or count by (pool, installation) (htcondor_log_negotiator_is_standby) == 1
              or count by (pool, installation) (htcondor_log_negotiator_is_standby) < min by (pool, installation) (htcondor_log_collectors_listed)
              or present_over_time(pool:htcondor_outage:evidence[7m])
            ),
            "reason", "no_matchmaking", "", ""
          )
          or (
            label_replace(
              group by (pool, installation) (pool:htcondor_all_down:hosts{daemon="schedd"})
              unless on (pool, installation) (
                last_over_time(htcondor_log_daemon_down_timestamp_seconds{daemon="schedd"}[14d]) == 0 and on (pool, instance) up == 0
                or increase(htcondor_log_matches_total[5m]) > 0
              ),
              "reason", "no_schedd", "", ""
            )
            or label_replace(
              group by (pool, installation) (
                pool:htcondor_all_down:hosts{daemon="startd"} unless pool:htcondor_all_down:hosts
                  <= on (pool) group_left () count by (pool) (up{job="${job}", ephemeral!="true"} == 0)
              )
              unless on (pool, installation) max_over_time(htcondor_log_host_has_jobs[2m]) == 1,
              "reason", "no_workers", "", ""
            )
          ) unless on (pool, installation) pool:htcondor_outage:evidence
        for: ${HTCondorPoolStopped.for}
        labels: ${HTCondorPoolStopped.labels}
        annotations:
          summary: The collector answers, but the pool does no work.
          description: >-
            ${own_pool}
            {{ if eq $labels.reason "rejected" -}}
            The {{ $labels.installation }} collector${of_pool} refuses
            {{ printf "%.0f" $value }} hosts, which is most of them, so the pool empties.
            {{- else if eq $labels.reason "no_schedd" -}}
            Every {{ $labels.installation }} schedd${of_pool} is down, so no job can be submitted or started.
            {{- else if eq $labels.reason "no_workers" -}}
            Every {{ $labels.installation }} worker${of_pool} is down, so no job can run.
            {{- else -}}
            No {{ $labels.installation }} negotiator${of_pool} matches jobs, so idle jobs stay idle.
            {{- end }}
            {{- range printf "group by (host, gist) (htcondor_log_finding_info{%s,cause=~'no_matchmaking|authentication_failed|not_authorized|daemon_crashed|daemon_stalled|host_resources|bad_configuration|job_queue_damaged'} and on (host) (manager:htcondor_collector:down{%s} or htcondor_log_negotiator_idle_seconds{%s} or topk(3, htcondor_log_daemon_down_timestamp_seconds{%s} > 0 and on (daemon) pool:htcondor_all_down:hosts{%s})))" $pool $pool $pool $pool $pool | query | sortByLabel "gist" }}
            On {{ .Labels.host }}: {{ .Labels.gist }}.{{ end }}
          status_url: >-
            ${status_link}
          runbook_url: ${runbook_base_url}runbooks.md#htcondorpoolstopped

      # ---- Holding back the symptoms. Alertmanager inhibits only while the page fires, but symptoms come before it
      # and outlast it.

      # Any restart of the manager can make most hosts fail once. Without a `collectors` list, an access point cannot
      # tell its schedd's first failure from one with a flocking target, but the other hosts can.
      - record: pool:htcondor_outage:suspected
        expr: |
          group by (pool, installation) (
            pool:htcondor_outage:evidence
            or count by (pool, installation) (
              host:htcondor_cut_off:seconds
              or group by (pool, installation, host) (
                htcondor_log_collector_reachable{daemon="schedd"} == 0
                and on (pool, installation, collector) (
                  htcondor_log_collector_failing_seconds > 0 and on (pool, installation, host) host:htcondor_cut_off:seconds
                )
                unless on (pool, installation, host, collector) htcondor_log_collector_failing_seconds
              )
            ) >= pool:htcondor_hosts:majority
          )

      # A restart of the collector can be too short to be suspected, but every daemon has to connect again.
      - record: pool:htcondor_collector:disturbed
        expr: |
          group by (pool, installation) (
            present_over_time(pool:htcondor_outage:suspected[${hold_after_outage}])
            or ${updates_due}
            or (
              time() - htcondor_log_daemon_start_time_seconds{daemon="collector"} < ${hold_after_restart:seconds}
              and changes(htcondor_log_daemon_start_time_seconds{daemon="collector"}[1h]) > 0
              and on (pool, installation, host) manager:htcondor_collector:down
            )
          )

      - alert: HTCondorHostCannotReachCollector
        expr: |
          host:htcondor_cut_off:seconds > ${host_cut_off_after:seconds}
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: ${HTCondorHostCannotReachCollector.for}
        labels: ${HTCondorHostCannotReachCollector.labels}
        annotations:
          summary: A host cannot reach any collector of its pool.
          description: >-
            On {{ $labels.host }}, the {{ $labels.installation }} master or its daemons have failed to reach the
            collector for {{ $value | humanizeDuration }}.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorhostcannotreachcollector

      # This takes the hosts' word, not the manager's: a collector that nobody tries to reach has been retired.
      - alert: HTCondorCollectorRedundancyLost
        expr: |
          count by (pool, installation, collector) (
            last_over_time(htcondor_log_collector_failing_seconds[5m]) > ${host_cut_off_after:seconds}
            unless on (pool, installation, host) host:htcondor_cut_off:seconds
          )
          > on (pool, installation) group_left () ${majority} * count by (pool, installation) (
            ${voters} unless host:htcondor_cut_off:seconds
          )
          unless on (pool, installation) present_over_time(pool:htcondor_outage:suspected[${hold_after_outage}])
        for: ${HTCondorCollectorRedundancyLost.for}
        labels: ${HTCondorCollectorRedundancyLost.labels}
        annotations:
          summary: One of the pool's collectors is dead, and another still answers.
          description: >-
            The {{ $labels.installation }} collector on {{ $labels.collector }} does not answer most hosts.
            The pool runs on its other collectors.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorcollectorredundancylost

  # This reads many series of every host, and need not be quick.
  - name: htcondor-exporter-faults
    interval: 2m
    rules:

      - record: instance:htcondor_exporter:fault
        labels: {fault: blind}
        expr: |
          group by (pool, job, instance) (
            htcondor_log_exporter_read_problems > 0
            or htcondor_log_exporter_files_followed == 0
            or htcondor_log_exporter_healthy == 0
            or htcondor_log_exporter_ready == 0
            or htcondor_log_exporter_behind_bytes > ${HTCondorLogExporterBlind.behind_mebibytes} * 2^20
            or increase(htcondor_log_exporter_lost_files_total[15m]) > 0
          )

  - name: htcondor-exporters
    interval: 30s
    rules:

      # The dashboards read this, so that they link where the alerts do.
      - record: site:htcondor_status_page:info
        labels: {url: "${status_url}"}
        expr: vector(1)

      # With `serve --textfile` there is no `up`, and a dead exporter leaves its last file behind.
      - record: instance:htcondor_exporter:fault
        labels: {fault: down}
        expr: |
          group by (pool, job, instance, ephemeral) (
            up{job="${job}"} == 0
            or time() - htcondor_log_exporter_textfile_timestamp_seconds > 120
              and changes(htcondor_log_exporter_textfile_timestamp_seconds[2m15s]) == 0
          )

      # The hosts of an exporter in trouble, as it last showed them: 0 if their work had been stopped on purpose.
      - record: host:htcondor:last_seen
        expr: |
          max by (pool, instance, host) (
            last_over_time(htcondor_log_daemon_failed{daemon!="shared_port"}[5m]) == 1
            or last_over_time(htcondor_log_daemon_up{daemon!~"master|shared_port"}[5m])
          )
          and on (pool, instance) instance:htcondor_exporter:fault

      # An exporter of one host takes that host's name, so that one matcher silences all of a machine's alerts.
      - record: instance:htcondor_exporter:host
        expr: |
          (
            group by (pool, instance, host) (last_over_time(host:htcondor:last_seen[14d]))
            and on (pool, instance) count by (pool, instance) (last_over_time(host:htcondor:last_seen[14d])) == 1
            and on (pool, instance) instance:htcondor_exporter:fault
          )
          or on (pool, instance) label_replace(
            group by (pool, instance) (instance:htcondor_exporter:fault),
            "host", "$1", "instance", "(.*?)(?::[0-9]+)?"
          )

      # By the end of `for`, the hosts have shown whether a manager's exporter went alone.
      - alert: HTCondorLogExporterDown
        expr: |
          group without (fault) (instance:htcondor_exporter:fault{fault="down", ephemeral!="true"})
          * on (pool, instance) group_left (host) instance:htcondor_exporter:host
          unless on (pool, instance) (
            max by (pool, instance) (last_over_time(host:htcondor:last_seen[14d])) == 0 or ${manager_in_outage}
          )
        for: ${HTCondorLogExporterDown.for}
        labels: ${HTCondorLogExporterDown.labels}
        annotations:
          summary: An exporter cannot be scraped.
          description: >-
            htcondor-log-exporter on {{ $labels.instance }} does not answer, so nothing is known of the daemons
            whose logs it follows.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorlogexporterdown

      - alert: HTCondorLogExporterBlind
        expr: |
          group without (fault) (instance:htcondor_exporter:fault{fault="blind"})
          * on (pool, instance) group_left (host) instance:htcondor_exporter:host
        for: ${HTCondorLogExporterBlind.for}
        labels: ${HTCondorLogExporterBlind.labels}
        annotations:
          summary: An exporter answers, but does not see all of its logs.
          description: >-
            htcondor-log-exporter on {{ $labels.instance }} cannot read a daemon's log, has found none, does not
            keep up, has reached a limit, or has met a bug. Its status page says which.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorlogexporterblind

      # Either nothing at all is scraped, or a pool that was scraped in the last day has lost all its targets.
      - alert: HTCondorLogExporterMissing
        expr: |
          group by (pool) (
            absent(up{job="${job}"} or htcondor_log_exporter_ready or htcondor_log_host_has_vote)
            or present_over_time(pool:htcondor_hosts:majority{pool!=""}[1d])
              unless on (pool) (up{job="${job}"} or htcondor_log_host_has_vote)
          )
        for: ${HTCondorLogExporterMissing.for}
        labels: ${HTCondorLogExporterMissing.labels}
        annotations:
          summary: Prometheus has no exporter to scrape.
          description: >-
            The job ${job} has no target${of_pool}, so no outage there can page.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorlogexportermissing

      - alert: HTCondorWatchdog
        expr: vector(1)
        for: ${HTCondorWatchdog.for}
        labels: ${HTCondorWatchdog.labels}
        annotations:
          summary: This alert always fires, to show that alerts get through.
          description: If it stops arriving, Prometheus or Alertmanager is down, and nothing can page you.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorwatchdog

  # None of these is urgent. Where `for` is longer than the range, one burst never fires. increase() extrapolates, so
  # it is compared with a half less than the number that is meant.
  - name: htcondor-warnings
    interval: 1m
    rules:

      # A daemon that was stopped on purpose has not failed, and an ephemeral host may vanish.
      - alert: HTCondorDaemonDown
        expr: |
          max by (pool, installation, host, daemon) (
            htcondor_log_daemon_failed == 1 unless ignoring (state) htcondor_log_daemon_state{state="vanished", ephemeral="true"}
          )
          unless on (pool, installation, host) ${manager_in_outage}
        for: ${HTCondorDaemonDown.for}
        labels: ${HTCondorDaemonDown.labels}
        annotations:
          summary: A daemon is down, and nobody asked for that.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} died, vanished with all of
            HTCondor, or did not come back with its master.
          runbook_url: ${runbook_base_url}runbooks.md#htcondordaemondown

      - alert: HTCondorDaemonCrashLooping
        expr: |
          sum by (pool, installation, host, daemon) (
            increase(htcondor_log_daemon_restarts_total{reason="crash"}[${HTCondorDaemonCrashLooping.window}])
            > ${HTCondorDaemonCrashLooping.crashes} - 0.5
          )
          unless on (pool, installation, host) ${manager_in_outage}
        for: ${HTCondorDaemonCrashLooping.for}
        labels: ${HTCondorDaemonCrashLooping.labels}
        annotations:
          summary: A daemon keeps crashing.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} crashed about
            {{ printf "%.0f" $value }} times in ${HTCondorDaemonCrashLooping.window}.
          runbook_url: ${runbook_base_url}runbooks.md#htcondordaemoncrashlooping

      # When the master and all its daemons are silent, they are down and not hung.
      - alert: HTCondorDaemonHung
        expr: |
          group by (pool, installation, host, daemon) (
            daemon:htcondor_silent:seconds unless on (pool, installation, host) (
              htcondor_log_daemon_silent_seconds{daemon="master"} and ignoring (daemon) htcondor_log_host_has_vote == 0
            )
            or increase(htcondor_log_daemon_restarts_total{reason="hung"}[${HTCondorDaemonHung.window}]) > 0
          )
          unless on (pool, installation, host) ${manager_in_outage}
        for: ${HTCondorDaemonHung.for}
        labels: ${HTCondorDaemonHung.labels}
        annotations:
          summary: A daemon runs but does no work.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} has stopped touching its log,
            or its master has killed it for not responding.
          runbook_url: ${runbook_base_url}runbooks.md#htcondordaemonhung

      # Only what has failed is recorded, so a healthy pool adds few series.
      - record: reason:htcondor_claim_failures:increase
        expr: |
          sum by (pool, installation, host, daemon, stage, reason) (
            increase(htcondor_log_claim_failures_total[${HTCondorClaimsFailing.window}]) > 0
          )

      # A claim that fails after it was accepted is among the accepted ones already.
      - record: daemon:htcondor_claim_attempts:increase
        expr: |
          sum by (pool, installation, host, daemon) (
            reason:htcondor_claim_failures:increase{stage=~"match|request"}
            or reason:htcondor_claim_failures:increase{stage="activate", daemon="shadow"}
            or 0 * reason:htcondor_claim_failures:increase
            or (
              increase(htcondor_log_claims_total[${HTCondorClaimsFailing.window}])
              and on (pool, installation, host, daemon) reason:htcondor_claim_failures:increase
            )
          )

      # A busy pool always has claims that policy refuses, so those count only when little else happens.
      - alert: HTCondorClaimsFailing
        expr: |
          clamp_max(
            (
              sum without (stage, reason) (reason:htcondor_claim_failures:increase{reason!="refused"})
              >= ${HTCondorClaimsFailing.failures}
            ) / daemon:htcondor_claim_attempts:increase > ${HTCondorClaimsFailing.share}
            or (
              sum without (stage, reason) (reason:htcondor_claim_failures:increase)
              >= ${HTCondorClaimsFailing.failures_with_refusals}
            ) / daemon:htcondor_claim_attempts:increase > ${HTCondorClaimsFailing.share_with_refusals},
            1
          )
          unless on (pool, installation) pool:htcondor_collector:disturbed
          unless on (pool, installation, host) host:htcondor_cut_off:seconds
        for: ${HTCondorClaimsFailing.for}
        labels: ${HTCondorClaimsFailing.labels}
        annotations:
          summary: A large share of claims fail.
          description: >-
            {{ $value | humanizePercentage }} of the claims that the {{ $labels.installation }} {{ $labels.daemon }}
            on {{ $labels.host }} saw in ${HTCondorClaimsFailing.window} failed.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorclaimsfailing

      - alert: HTCondorNegotiationFailing
        expr: |
          sum by (pool, installation, host, daemon, reason) (
            increase(htcondor_log_negotiation_failures_total[${HTCondorNegotiationFailing.window}])
          ) > ${HTCondorNegotiationFailing.failures} - 0.5
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: ${HTCondorNegotiationFailing.for}
        labels: ${HTCondorNegotiationFailing.labels}
        annotations:
          summary: Negotiation keeps failing.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} keeps
            {{ if eq $labels.reason "schedd" }}skipping submitters whose schedd fails
            {{- else }}aborting cycles because it gets no ads from the collector{{ end }}.
          runbook_url: ${runbook_base_url}runbooks.md#htcondornegotiationfailing

      - alert: HTCondorNegotiationSlow
        expr: |
          max by (pool, installation, host, daemon) (
            htcondor_log_negotiation_cycle_duration_seconds > ${HTCondorNegotiationSlow.longer_than:seconds}
            unless on (pool, installation, host, daemon) htcondor_log_daemon_up{daemon="negotiator"} == 0
          )
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: ${HTCondorNegotiationSlow.for}
        labels: ${HTCondorNegotiationSlow.labels}
        annotations:
          summary: Negotiation cycles take too long.
          description: >-
            The last cycle of the {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} took
            {{ $value | humanizeDuration }}, and free slots wait as long for a job.
          runbook_url: ${runbook_base_url}runbooks.md#htcondornegotiationslow

      # The access points and the worker itself may all say so. A worker whose exporter has its short name keeps that.
      - alert: HTCondorBlackHole
        expr: |
          group by (pool, installation, host) (
            label_replace(${failing_workers}, "host", "$1", "worker", "([^.]+).*")
              and on (pool, installation, host) last_over_time(htcondor_log_host_has_vote[10m])
            or on (pool, installation, worker) label_replace(${failing_workers}, "host", "$1", "worker", "(.+)")
          )
        for: ${HTCondorBlackHole.for}
        labels: ${HTCondorBlackHole.labels}
        annotations:
          summary: Jobs fail on one worker.
          description: >-
            {{ $labels.host }} fails jobs that run well elsewhere, or fails them as only a worker can. It is free again
            at once, and can use up a whole queue.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorblackhole

      # The pool has workers, and each is draining, stopped or gone.
      - record: pool:htcondor_workers:emptied
        expr: |
          group by (pool, installation) (htcondor_log_daemon_state{daemon="startd", state!="retired"})
          unless on (pool, installation) (
            htcondor_log_daemon_up{daemon="startd"} unless ignoring (state) htcondor_log_daemon_state
          )

      # A schedd at its own limit always counts. Otherwise the pool must lately have been neither in use nor emptied.
      - alert: HTCondorJobsNotStarting
        expr: |
          max by (pool, installation, host) (
            htcondor_log_jobs_waiting_seconds{reason="limit"}
            or htcondor_log_jobs_waiting_seconds unless on (pool, installation) (
              htcondor_log_host_has_jobs == 1
              or increase(htcondor_log_matches_total[9m]) > 0
              or increase(htcondor_log_match_rejections_total{reason="priority"}[9m]) > 0
              or present_over_time(pool:htcondor_workers:emptied[9m])
            )
          ) > ${HTCondorJobsNotStarting.waiting_for:seconds} - 30
          unless on (pool, installation) present_over_time(pool:htcondor_outage:evidence[7m])
        for: ${HTCondorJobsNotStarting.for}
        labels: ${HTCondorJobsNotStarting.labels}
        annotations:
          summary: An access point has jobs waiting, and none starts or runs.
          description: >-
            Jobs have waited on {{ $labels.host }} for {{ $value | humanizeDuration }}, and none has started or run. Its
            status page names the limit or the negotiator's reason.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorjobsnotstarting

      # After a long power cut the first sample has the error already, and the window holds none from before.
      - alert: HTCondorJobQueueDamaged
        expr: |
          group by (pool, installation, host) (
            increase(htcondor_log_job_queue_errors_total[${HTCondorJobQueueDamaged.window}]) > 0
            or htcondor_log_job_queue_errors_total
              > last_over_time(htcondor_log_job_queue_errors_total[14d] offset ${HTCondorJobQueueDamaged.window})
          )
        for: ${HTCondorJobQueueDamaged.for}
        labels: ${HTCondorJobQueueDamaged.labels}
        annotations:
          summary: A schedd found its job queue damaged.
          description: >-
            The {{ $labels.installation }} schedd on {{ $labels.host }} could not read all of job_queue.log, so jobs may be
            lost. Save the rotated file in its spool now, before the next rotation deletes it.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorjobqueuedamaged

      # Each activation that a shadow logs is a run. A job can be held without one.
      - alert: HTCondorJobsFailing
        expr: |
          clamp_max(
            (
              sum by (pool, installation, host) (
                increase(htcondor_log_job_failures_total{daemon="schedd"}[${HTCondorJobsFailing.window}])
              ) > ${HTCondorJobsFailing.failures} - 0.5
            ) / sum by (pool, installation, host) (
              increase(htcondor_log_claims_total{daemon="shadow"}[${HTCondorJobsFailing.window}])
              or 0 * htcondor_log_job_failures_total{daemon="schedd"}
            ) > ${HTCondorJobsFailing.share},
            1
          )
        for: ${HTCondorJobsFailing.for}
        labels: ${HTCondorJobsFailing.labels}
        annotations:
          summary: Many jobs of an access point are held, or lose their shadow.
          description: >-
            On {{ $labels.host }}, holds and shadow crashes were {{ $value | humanizePercentage }} of the runs in
            ${HTCondorJobsFailing.window}.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorjobsfailing

      - record: daemon:htcondor_auth_failures:increase
        expr: |
          sum by (pool, installation, host, daemon) (
            increase(htcondor_log_auth_failures_total[${HTCondorAuthFailing.window}]) > 0
          ) > ${HTCondorAuthFailing.failures} - 0.5

      # A daemon that is denied tries only once an update, so this asks for persistence and not for a rate. Where
      # updates are slow, a failure that has come again holds until the next is due.
      - alert: HTCondorAuthFailing
        expr: |
          (
            daemon:htcondor_auth_failures:increase
            or last_over_time(daemon:htcondor_auth_failures:increase[1h])
              and time() - max_over_time(${auth_failure_times})
                < on (pool, installation) group_left () ${slow_updates} - 300
              and max_over_time(${auth_failure_times}) - min_over_time(${auth_failure_times})
                > on (pool, installation) group_left () ${slow_updates} + 120
          )
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: ${HTCondorAuthFailing.for}
        labels: ${HTCondorAuthFailing.labels}
        annotations:
          summary: Connections keep failing authentication or being denied.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} logged about
            {{ printf "%.0f" $value }} connections in ${HTCondorAuthFailing.window} that failed authentication or were denied.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorauthfailing

      # Hosts keep calling a collector that is away, even while another stands in for it.
      # Others go on calling a daemon that was stopped on request.
      - alert: HTCondorSharedPortStalled
        expr: |
          sum by (pool, installation, host, daemon) (
            increase(htcondor_log_shared_port_failures_total[${HTCondorSharedPortStalled.window}]) > 0
            unless on (pool, installation, host, reason)
              label_replace(htcondor_log_daemon_state{state=~"stopped|retired", daemon=~"schedd|startd"}, "reason", "dead", "", "")
          ) > ${HTCondorSharedPortStalled.failures} - 0.5
          unless on (pool, installation, host) htcondor_log_manager_down_seconds > 0
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: ${HTCondorSharedPortStalled.for}
        labels: ${HTCondorSharedPortStalled.labels}
        annotations:
          summary: The shared port cannot hand connections to a daemon.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} daemon on {{ $labels.host }} dropped about
            {{ printf "%.0f" $value }} connections in ${HTCondorSharedPortStalled.window}, because a daemon behind it is dead or busy.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorsharedportstalled

  # Every daemon has these series, so they are most of a pool's and most of the rules' cost.
  - name: htcondor-wide-counters
    interval: 2m
    rules:

      - alert: HTCondorMisconfigured
        expr: max by (pool, installation, host, daemon) (htcondor_log_daemon_misconfigured == 1)
        for: ${HTCondorMisconfigured.for}
        labels: ${HTCondorMisconfigured.labels}
        annotations:
          summary: A daemon has found an error in its configuration.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} logged a configuration error,
            and has not read a good configuration since.
          runbook_url: ${runbook_base_url}runbooks.md#htcondormisconfigured

      - alert: HTCondorSocketErrorsHigh
        expr: |
          60 * sum by (pool, installation, host, daemon) (
            rate(htcondor_log_socket_errors_total[${HTCondorSocketErrorsHigh.window}]) > 0
          ) > ${HTCondorSocketErrorsHigh.per_minute}
          unless on (pool, installation) pool:htcondor_collector:disturbed
          unless on (pool, installation, host) host:htcondor_cut_off:seconds
        for: ${HTCondorSocketErrorsHigh.for}
        labels: ${HTCondorSocketErrorsHigh.labels}
        annotations:
          summary: A daemon has many socket errors.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} has
            {{ printf "%.0f" $value }} failed connects, reads and writes a minute.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorsocketerrorshigh

      # A desktop that wakes up and a collector that thaws both see the clock jump.
      - alert: HTCondorHostErrors
        expr: |
          sum by (pool, installation, host, daemon, reason) (
            increase(htcondor_log_host_errors_total{reason!="clock"}[${HTCondorHostErrors.window}]) > 0
            or (
              increase(htcondor_log_host_errors_total{reason="clock", ephemeral!="true"}[${HTCondorHostErrors.window}]) > 0
              unless on (pool, installation, host) ${manager_in_outage}
            )
          ) > ${HTCondorHostErrors.errors} - 0.5
        for: ${HTCondorHostErrors.for}
        labels: ${HTCondorHostErrors.labels}
        annotations:
          summary: A daemon is short of a resource, its storage fails, or its clock jumped.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }}
            {{ if eq $labels.reason "clock" }}saw the clock jump
            {{- else if eq $labels.reason "storage" }}found a file system read-only, failing or hanging
            {{- else if eq $labels.reason "ports" }}found no free port, or its own port taken
            {{- else }}ran out of {{ $labels.reason }}{{ end }}.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorhosterrors
