# Alerts for htcondor-log-exporter, on Prometheus 2.42 and later. docs/alerting.md explains them.
# `htcondor-log-exporter rules` made this file: change the settings under `alerts`, and make it again.
#
# The times assume HTCondor's stock timers and a scrape every 30 s. `pool` and `ephemeral` are optional target labels.
# last_over_time(x[5m]) keeps the last word of an exporter that is restarting. A textfile that stands still gets as long.
groups:
  - name: htcondor-heartbeats
    interval: 1m
    rules:

      # A daemon touches its log every 60 s. A wrong clock fools the first test alone, and a new series the second.
      - record: daemon:htcondor_silent:seconds
        expr: |
          max by (pool, installation, instance, host, daemon) (
            abs(time() - htcondor_log_daemon_heartbeat_timestamp_seconds) > ${log_silent_after:seconds} - 9
            and changes(htcondor_log_daemon_heartbeat_timestamp_seconds[${log_silent_after}]) == 0
            and htcondor_log_daemon_up == 1
            unless on (pool, instance) (
              htcondor_log_exporter_healthy == 0 or changes(htcondor_log_exporter_textfile_timestamp_seconds[2m15s]) == 0
            )
          )

  # Each rule builds only on those above it, so these must stay in one group and in this order.
  - name: htcondor-collector
    interval: 30s
    rules:

      # With `serve --textfile` there is no `up`, and a dead exporter leaves its last file behind.
      - record: instance:htcondor_exporter:down
        expr: |
          group by (pool, job, instance, ephemeral) (
            up{job="${job}"} == 0
            or (
              time() - htcondor_log_exporter_textfile_timestamp_seconds > 120
              and changes(htcondor_log_exporter_textfile_timestamp_seconds[2m15s]) == 0
            )
          )

      # The page cannot wait for the slower group above.
      - record: manager:htcondor_silent:seconds
        expr: |
          max by (pool, installation, instance, host, daemon) (
            abs(time() - htcondor_log_daemon_heartbeat_timestamp_seconds{daemon="collector"}) > ${log_silent_after:seconds} - 9
            and changes(htcondor_log_daemon_heartbeat_timestamp_seconds{daemon="collector"}[${log_silent_after}]) == 0
            and htcondor_log_daemon_up{daemon="collector"} == 1
            unless on (pool, instance) (htcondor_log_exporter_healthy == 0 or instance:htcondor_exporter:down)
          )

      # 1 or 0 for each manager. A collector in a crash loop is not alive, even if a scrape catches it between crashes.
      # A collector that tunnels a host's connections, or runs on a worker with no negotiator, makes no manager.
      - record: manager:htcondor_collector:alive
        expr: |
          min by (pool, installation, instance, host) (
            0 * manager:htcondor_silent:seconds
            or 0 * (
              increase(htcondor_log_daemon_restarts_total{daemon="collector", reason="crash"}[10m]) > 1.5
              and increase(htcondor_log_daemon_restarts_total{daemon="collector", reason="crash"}[1m15s]) > 0
            )
            or htcondor_log_daemon_up{daemon="collector"}
          )
          unless on (pool, installation, host) (
            htcondor_log_collector_is_tunnel
            or (
              htcondor_log_daemon_up{daemon="startd"}
              unless on (pool, installation, host) htcondor_log_daemon_up{daemon="negotiator"}
            )
          )

      # 1 if the collector is silent, or has been away for longer than a restart may take.
      - record: manager:htcondor_collector:down
        expr: |
          (
            group without (daemon) (manager:htcondor_silent:seconds)
            or 1 - max_over_time(manager:htcondor_collector:alive[${collector_down_after}])
          )
          and manager:htcondor_collector:alive

      - record: pool:htcondor_collector:answers
        expr: |
          group by (pool, installation) (
            htcondor_log_collector_probe_answered == 1 unless on (pool, instance) instance:htcondor_exporter:down
          )

      # For how long a host has reached no collector. Without a `collectors` list it knows only those that fail, so
      # its logs do not count if a manager takes all of those for spares.
      - record: host:htcondor_cut_off:seconds
        expr: |
          max by (pool, installation, host) (
            (
              last_over_time(htcondor_log_collector_cut_off_seconds{evidence="probe"}[5m]) > 0
              unless on (pool, instance) changes(htcondor_log_exporter_textfile_timestamp_seconds[5m]) == 0
            )
            or (
              last_over_time(htcondor_log_collector_cut_off_seconds{evidence="logs"}[5m]) > 0
              unless on (pool, instance) changes(htcondor_log_exporter_textfile_timestamp_seconds[5m]) == 0
              and on (pool, installation, host) (
                last_over_time(htcondor_log_collector_failing_seconds[5m]) > 0
                unless on (pool, installation, collector) last_over_time(htcondor_log_collector_is_spare[1d]) == 1
              )
            )
          )

      # A host that is switched off has no vote, whether it said goodbye or only fell silent.
      - record: host:htcondor:reporting
        expr: |
          group by (pool, installation, host) (
            (
              last_over_time(htcondor_log_daemon_up{daemon=~"master|startd|schedd|negotiator"}[5m]) == 1
              unless on (pool, installation, host, daemon) last_over_time(daemon:htcondor_silent:seconds[5m])
            )
            or host:htcondor_cut_off:seconds
          )

      # How many hosts make a majority. Managers that reach their own collector are left out, and one host is never
      # enough unless it is the whole pool.
      - record: pool:htcondor_hosts:majority
        expr: |
          (count by (pool, installation) (host:htcondor:reporting) == 1)
          or clamp_min(
            1 + floor(${majority} * count by (pool, installation) (
              host:htcondor:reporting
              unless on (pool, installation, host) (
                max_over_time(manager:htcondor_collector:alive[1h]) == 1
                unless on (pool, installation, host) host:htcondor_cut_off:seconds
              )
            )),
            2
          )

      # Every collector that ran in the last hour is down, the `collectors` list names no more, and nothing has had an
      # answer. After that hour a collector counts as retired, unless no host is left to complain.
      - record: pool:htcondor_outage:direct
        labels: {evidence: manager}
        expr: |
          group by (pool, installation) (
            last_over_time(manager:htcondor_collector:down[7m]) == 1
            and (
              max_over_time(manager:htcondor_collector:alive[1h]) == 1
              or (
                max_over_time(manager:htcondor_collector:alive[14d]) == 1
                unless on (pool, installation) host:htcondor:reporting
              )
            )
          )
          unless on (pool, installation) (
            (
              max_over_time(manager:htcondor_collector:alive[1h]) == 1
              unless last_over_time(manager:htcondor_collector:down[7m]) == 1
            )
            or min by (pool, installation) (
              count by (pool, installation, instance, host, daemon) (
                htcondor_log_collector_reachable{role="pool", daemon=~"master|negotiator"}
              )
            ) > count by (pool, installation) (last_over_time(manager:htcondor_collector:down[7m]) == 1)
            or changes(
              htcondor_log_collector_last_success_timestamp_seconds{daemon=~"negotiator|master|startd"}[${collector_down_after}]
            ) > 0
            or pool:htcondor_collector:answers
          )

      # A collector that should answer does not: it is frozen, or its shared port is. Or the manager has vanished and
      # every probe fails; either alone is only a dead exporter, or an access point that is cut off.
      - record: pool:htcondor_outage:direct
        expr: |
          group by (pool, installation, evidence) (
            (
              last_over_time(htcondor_log_collector_unresponsive_seconds{evidence="probe"}[5m])
                > ${collector_frozen_after:seconds}
              or last_over_time(htcondor_log_collector_unresponsive_seconds{evidence="negotiator"}[5m])
                >= ${negotiator_unanswered_after:seconds}
            ) unless on (pool, instance) changes(htcondor_log_exporter_textfile_timestamp_seconds[5m]) == 0
            or (
              last_over_time(htcondor_log_collector_cut_off_seconds{evidence="probe"}[5m])
                > ${collector_down_after:seconds} - 55
              and on (pool, installation, host) last_over_time(htcondor_log_collector_probe_success[5m])
              and on (pool, installation) (
                present_over_time(manager:htcondor_collector:alive[14d]) unless manager:htcondor_collector:alive
              )
              unless on (pool, installation) (
                max_over_time(manager:htcondor_collector:alive[${collector_down_after}]) == 1
                or (htcondor_log_collector_probe_success == 1 unless htcondor_log_collector_probe_answered)
              )
            )
          )
          unless on (pool, installation) pool:htcondor_collector:answers

      # The hosts' complaints prove nothing while a collector may still be restarting. Nor do they for one round of
      # updates after an outage or a start, since hosts log nothing when the collector is back.
      - record: pool:htcondor_collector:excused
        expr: |
          group by (pool, installation) (
            (
              max_over_time(manager:htcondor_collector:alive[${collector_down_after}]) == 1
              unless on (pool, installation) manager:htcondor_collector:alive == 1
            )
            or (
              manager:htcondor_collector:alive == 1
              and on (pool, installation) present_over_time(pool:htcondor_outage:direct[7m])
            )
            or (
              last_over_time(manager:htcondor_collector:alive[5m]) == 1
              and on (pool, installation, host)
                abs(time() - last_over_time(htcondor_log_daemon_start_time_seconds{daemon="collector"}[5m])) < 400
            )
          )

      # Most hosts fail although the collector is well, as behind a firewall. A restart does not cure that. The offset
      # is for vmalert, where the rule above sees a collector's return one evaluation late.
      - record: pool:htcondor_hosts:walled_off
        expr: |
          count by (pool, installation) (host:htcondor_cut_off:seconds > ${host_cut_off_after:seconds})
            >= pool:htcondor_hosts:majority
          and on (pool, installation) (manager:htcondor_collector:alive == 1 and manager:htcondor_collector:alive offset 1m == 1)
          unless pool:htcondor_collector:excused

      - record: pool:htcondor_outage:evidence
        expr: |
          pool:htcondor_outage:direct
          or label_replace(
            group by (pool, installation) (
              count by (pool, installation) (host:htcondor_cut_off:seconds > ${host_cut_off_after:seconds})
                >= pool:htcondor_hosts:majority
              unless (pool:htcondor_collector:excused unless present_over_time(pool:htcondor_hosts:walled_off[12m]))
            ),
            "evidence", "hosts", "", ""
          )

      - alert: HTCondorCollectorDown
        expr: group by (pool, installation) (pool:htcondor_outage:evidence)
        for: ${HTCondorCollectorDown.for}
        labels: ${HTCondorCollectorDown.labels}
        annotations:
          summary: No collector of the pool answers.
          description: >-
            {{ $pool := printf "pool=%q,installation=%q" $labels.pool $labels.installation -}}
            {{ $managers := printf "(max_over_time(manager:htcondor_collector:alive{%s}[1h]) == 1 or on (pool) last_over_time(manager:htcondor_collector:alive{%s}[14d]))" $pool $pool -}}
            The {{ $labels.installation }} collector{{ with $labels.pool }} of pool {{ . }}{{ end }}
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
            {{ with "${status_url}" }}{{ . }}{{ with $labels.pool }}?pool={{ urlquery . }}{{ end }}{{ else -}}
            {{ $pool := printf "pool=%q,installation=%q" $labels.pool $labels.installation -}}
            {{ range $i, $each := printf "manager:htcondor_collector:alive{%s} or on () htcondor_log_collector_probe_success{%s} or on () htcondor_log_collector_cut_off_seconds{%s} or on () htcondor_log_daemon_up{%s,daemon='negotiator'}" $pool $pool $pool $pool | query | sortByLabel "instance" -}}
            {{ if not $i }}http://{{ $each.Labels.instance }}/{{ end }}{{ else }}none{{ end }}{{ end }}
          runbook_url: ${runbook_base_url}runbooks.md#htcondorcollectordown

      # ---- The collector answers, and the pool still does no work.

      - alert: HTCondorPoolStopped
        expr: |
          label_replace(
            count by (pool, installation) (
              group by (pool, installation, host) (
                last_over_time(htcondor_log_collector_rejected_seconds[5m]) > ${HTCondorPoolStopped.rejected_after:seconds}
                unless on (pool, instance) changes(htcondor_log_exporter_textfile_timestamp_seconds[5m]) == 0
              )
            ) >= pool:htcondor_hosts:majority
            unless on (pool, installation) pool:htcondor_outage:evidence,
            "reason", "rejected", "", ""
          )
          or label_replace(
            group by (pool, installation) (
              last_over_time(manager:htcondor_collector:alive[5m]) == 1
              and on (pool, installation) (
                last_over_time(htcondor_log_daemon_up{daemon="negotiator"}[5m] offset ${HTCondorPoolStopped.no_negotiator_after})
                or last_over_time(htcondor_log_finding{cause="no_matchmaking"}[5m] offset ${HTCondorPoolStopped.no_negotiator_after})
              )
              # A negotiator has run lately, and has ended a cycle or not had the time to.
              unless on (pool, installation) (
                max_over_time(htcondor_log_daemon_up{daemon="negotiator"}[${HTCondorPoolStopped.no_negotiator_after}]) == 1
                and on (pool, installation, host) (
                  changes(htcondor_log_negotiation_cycle_timestamp_seconds[${HTCondorPoolStopped.no_cycle_after}]) > 0
                  or (
                    last_over_time(htcondor_log_daemon_up{daemon="negotiator"}[${HTCondorPoolStopped.no_negotiator_after}])
                    unless htcondor_log_daemon_up{daemon="negotiator"} offset ${HTCondorPoolStopped.no_cycle_after} == 1
                  )
                )
              )
              # A negotiator may run where it cannot be seen, or the collector is the fault.
              unless on (pool, installation) (
                (
                  last_over_time(htcondor_log_daemon_up{daemon="negotiator"}[14d]) == 1
                  and on (pool, instance) (
                    instance:htcondor_exporter:down
                    # A log that is not being read has no heartbeat.
                    or (
                      htcondor_log_daemon_up{daemon="negotiator"}
                      and last_over_time(htcondor_log_daemon_heartbeat_timestamp_seconds{daemon="negotiator"}[14d])
                      unless htcondor_log_daemon_heartbeat_timestamp_seconds{daemon="negotiator"}
                    )
                  )
                )
                or min by (pool, installation) (
                  count by (pool, installation, instance, host) (
                    htcondor_log_collector_reachable{role="pool", daemon="negotiator"}
                    and on (pool, installation, host) htcondor_log_daemon_up{daemon="had"}
                  )
                ) > count by (pool, installation) (htcondor_log_daemon_up{daemon="had"})
                or count by (pool, installation) (htcondor_log_daemon_up{daemon="had"}) == 1
                or present_over_time(pool:htcondor_outage:evidence[7m])
              )
            ),
            "reason", "no_matchmaking", "", ""
          )
        for: ${HTCondorPoolStopped.for}
        labels: ${HTCondorPoolStopped.labels}
        annotations:
          summary: The collector answers, but the pool does no work.
          description: >-
            {{ $pool := printf "pool=%q,installation=%q" $labels.pool $labels.installation -}}
            {{ if eq $labels.reason "rejected" -}}
            The {{ $labels.installation }} collector{{ with $labels.pool }} of pool {{ . }}{{ end }} refuses
            {{ printf "%.0f" $value }} hosts, which is most of them, so the pool empties.
            {{- else -}}
            No {{ $labels.installation }} negotiator{{ with $labels.pool }} of pool {{ . }}{{ end }} matches jobs, so
            idle jobs stay idle.
            {{- end }}
            {{- range printf "group by (host, gist) (htcondor_log_finding_info{%s,cause=~'no_matchmaking|authentication_failed|not_authorized|daemon_crashed|daemon_stalled|host_resources|bad_configuration'} and on (host) (manager:htcondor_collector:alive{%s} or htcondor_log_daemon_up{%s,daemon='negotiator'}))" $pool $pool $pool | query | sortByLabel "gist" }}
            On {{ .Labels.host }}: {{ .Labels.gist }}.{{ end }}
          status_url: >-
            {{ with "${status_url}" }}{{ . }}{{ with $labels.pool }}?pool={{ urlquery . }}{{ end }}{{ else -}}
            {{ $pool := printf "pool=%q,installation=%q" $labels.pool $labels.installation -}}
            {{ range $i, $each := printf "manager:htcondor_collector:alive{%s} or on () htcondor_log_collector_probe_success{%s} or on () htcondor_log_collector_cut_off_seconds{%s} or on () htcondor_log_daemon_up{%s,daemon='negotiator'}" $pool $pool $pool $pool | query | sortByLabel "instance" -}}
            {{ if not $i }}http://{{ $each.Labels.instance }}/{{ end }}{{ else }}none{{ end }}{{ end }}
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

      # With a warning's `for`, this outlasts one round of updates and the warning's own range.
      - record: pool:htcondor_outage:recent
        expr: present_over_time(pool:htcondor_outage:suspected[${hold_after_outage}])

      # A restart of the collector can be too short to be suspected, but every daemon has to connect again.
      - record: pool:htcondor_collector:disturbed
        expr: |
          group by (pool, installation) (
            pool:htcondor_outage:recent
            or (
              time() - htcondor_log_daemon_start_time_seconds{daemon="collector"} < ${hold_after_restart:seconds}
              and changes(htcondor_log_daemon_start_time_seconds{daemon="collector"}[1h]) > 0
              and on (pool, installation, host) manager:htcondor_collector:alive
            )
          )

      - record: manager:htcondor_outage:recent
        expr: present_over_time(manager:htcondor_collector:alive[14d]) and on (pool, installation) pool:htcondor_outage:recent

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
            host:htcondor:reporting unless host:htcondor_cut_off:seconds
          )
          unless on (pool, installation) pool:htcondor_outage:recent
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

      # An exporter of an older release has failures to report, but not for how long, so its host has no vote.
      - record: instance:htcondor_exporter:blind
        expr: |
          group by (pool, job, instance) (
            htcondor_log_exporter_read_problems > 0
            or htcondor_log_exporter_files_followed == 0
            or htcondor_log_exporter_healthy == 0
            or htcondor_log_exporter_ready == 0
            or htcondor_log_exporter_behind_bytes > ${HTCondorLogExporterBlind.behind_mebibytes} * 2^20
            or increase(htcondor_log_exporter_lost_files_total[15m]) > 0
            or (
              htcondor_log_collector_last_failure_timestamp_seconds{daemon="master", role="pool"}
              unless on (pool, instance) htcondor_log_collector_failing_seconds
            )
          )

  - name: htcondor-exporters
    interval: 30s
    rules:

      # The hosts of an exporter in trouble, as it last showed them: 0 if their work had been stopped on purpose.
      - record: host:htcondor:last_seen
        expr: |
          max by (pool, instance, host) (
            last_over_time(htcondor_log_daemon_failed{daemon!="shared_port"}[5m]) == 1
            or last_over_time(htcondor_log_daemon_up{daemon!~"master|shared_port"}[5m])
          )
          and on (pool, instance) (instance:htcondor_exporter:down or instance:htcondor_exporter:blind)

      # An exporter of one host takes that host's name, so that one matcher silences all of a machine's alerts.
      - record: instance:htcondor_exporter:host
        expr: |
          (
            group by (pool, instance, host) (last_over_time(host:htcondor:last_seen[14d]))
            and on (pool, instance) count by (pool, instance) (last_over_time(host:htcondor:last_seen[14d])) == 1
            and on (pool, instance) (instance:htcondor_exporter:down or instance:htcondor_exporter:blind)
          )
          or on (pool, instance) label_replace(
            group by (pool, instance) (instance:htcondor_exporter:down or instance:htcondor_exporter:blind),
            "host", "$1", "instance", "(.*?)(?::[0-9]+)?"
          )

      # By the end of `for`, the hosts have shown whether a manager's exporter went alone.
      - alert: HTCondorLogExporterDown
        expr: |
          instance:htcondor_exporter:down{ephemeral!="true"} * on (pool, instance) group_left (host) instance:htcondor_exporter:host
          unless on (pool, instance) (
            max by (pool, instance) (last_over_time(host:htcondor:last_seen[14d])) == 0 or manager:htcondor_outage:recent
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
        expr: instance:htcondor_exporter:blind * on (pool, instance) group_left (host) instance:htcondor_exporter:host
        for: ${HTCondorLogExporterBlind.for}
        labels: ${HTCondorLogExporterBlind.labels}
        annotations:
          summary: An exporter answers, but does not see all of its logs.
          description: >-
            htcondor-log-exporter on {{ $labels.instance }} cannot read a daemon's log, has found none, does not
            keep up, has reached a limit, has met a bug, or is older than these rules. Its status page says which.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorlogexporterblind

      - alert: HTCondorWatchdog
        expr: vector(1)
        for: ${HTCondorWatchdog.for}
        labels: ${HTCondorWatchdog.labels}
        annotations:
          summary: This alert always fires, to show that alerts get through.
          description: If it stops arriving, Prometheus or Alertmanager is down, and no page can reach you.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorwatchdog

  # None of these is urgent. Where `for` is longer than the range, one burst never fires. increase() extrapolates, so
  # it is compared with a half less than the number that is meant.
  - name: htcondor-warnings
    interval: 1m
    rules:

      # A daemon that was stopped on purpose has not failed.
      - alert: HTCondorDaemonDown
        expr: |
          max by (pool, installation, host, daemon) (htcondor_log_daemon_failed == 1)
          unless on (pool, installation, host) manager:htcondor_outage:recent
        for: ${HTCondorDaemonDown.for}
        labels: ${HTCondorDaemonDown.labels}
        annotations:
          summary: A daemon is down, and nobody asked for that.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} died, or did not come back
            with its master.
          runbook_url: ${runbook_base_url}runbooks.md#htcondordaemondown

      - alert: HTCondorDaemonCrashLooping
        expr: |
          sum by (pool, installation, host, daemon) (
            increase(htcondor_log_daemon_restarts_total{reason="crash"}[${HTCondorDaemonCrashLooping.window}])
            > ${HTCondorDaemonCrashLooping.crashes} - 0.5
          )
          unless on (pool, installation, host) manager:htcondor_outage:recent
        for: ${HTCondorDaemonCrashLooping.for}
        labels: ${HTCondorDaemonCrashLooping.labels}
        annotations:
          summary: A daemon keeps crashing.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} crashed about
            {{ printf "%.0f" $value }} times in ${HTCondorDaemonCrashLooping.window}.
          runbook_url: ${runbook_base_url}runbooks.md#htcondordaemoncrashlooping

      # When the master and all its daemons are silent, the machine is off and only its logs remain.
      - alert: HTCondorDaemonHung
        expr: |
          group by (pool, installation, host, daemon) (
            (
              daemon:htcondor_silent:seconds
              unless on (pool, installation, host) (
                daemon:htcondor_silent:seconds{daemon="master"}
                unless on (pool, installation, host) changes(htcondor_log_daemon_heartbeat_timestamp_seconds[2m15s]) > 0
              )
            )
            or increase(htcondor_log_daemon_restarts_total{reason="hung"}[${HTCondorDaemonHung.window}]) > 0
          )
          unless on (pool, installation, host) manager:htcondor_outage:recent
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

      # The shorter ranges find a worker that ran well until a moment ago.
      - record: reason:htcondor_failed_runs:increase
        expr: |
          sum by (pool, installation, host, reason, range) (
            label_replace(increase(htcondor_log_job_failures_total{daemon="starter"}[5m]) > 0, "range", "short", "", "")
            or label_replace(increase(htcondor_log_job_failures_total{daemon="starter"}[12m]) > 0, "range", "medium", "", "")
            or label_replace(
              increase(htcondor_log_job_failures_total{daemon="starter"}[${HTCondorBlackHole.window}]) > 0, "range", "long", "", ""
            )
          )

      - record: host:htcondor_runs:increase
        expr: |
          sum by (pool, installation, host, range) (
            (
              label_replace(increase(htcondor_log_job_runs_total[5m]), "range", "short", "", "")
              or label_replace(increase(htcondor_log_job_runs_total[12m]), "range", "medium", "", "")
            ) and on (pool, installation, host) reason:htcondor_failed_runs:increase
            or label_replace(increase(htcondor_log_job_runs_total[${HTCondorBlackHole.window}]) > 0, "range", "long", "", "")
          )

      # The workers on which a good part of the runs fail in one way.
      - record: reason:htcondor_failed_runs:many
        expr: |
          group by (pool, installation, host, reason) (
            (reason:htcondor_failed_runs:increase > 2.5) / ignoring (reason) group_left () host:htcondor_runs:increase > 0.25
          )

      # The jobs are at fault if many workers fail alike, or most of those that ran any. A pool of one worker has
      # nothing to compare, so there only a failure to start is put down to the worker.
      - record: reason:htcondor_failed_runs:everywhere
        expr: |
          group by (pool, installation, reason) (
            count by (pool, installation, reason) (reason:htcondor_failed_runs:many) > ${HTCondorBlackHole.most_workers}
            or (count by (pool, installation, reason) (reason:htcondor_failed_runs:many) > 1)
              > on (pool, installation) group_left () 0.5 * count by (pool, installation) (host:htcondor_runs:increase{range="long"})
            or (
              reason:htcondor_failed_runs:many{reason!="start"}
              and on (pool, installation) count by (pool, installation) (htcondor_log_job_runs_total) == 1
            )
          )

      # The worker's own finding tells a row of failures from the good runs before it, whatever their pace.
      - alert: HTCondorBlackHole
        expr: |
          sum by (pool, installation, host) (
            reason:htcondor_failed_runs:increase{range="long"}
            unless on (pool, installation, reason)
              present_over_time(reason:htcondor_failed_runs:everywhere[${HTCondorBlackHole.window}])
          ) > ${HTCondorBlackHole.failures} - 0.5
          and on (pool, installation, host) (
            (sum without (reason) (reason:htcondor_failed_runs:increase) > ${HTCondorBlackHole.failures} - 0.5)
              / host:htcondor_runs:increase >= ${HTCondorBlackHole.share}
            or htcondor_log_finding{cause="black_hole"}
          )
          # It has been mended.
          unless on (pool, installation, host) (
            host:htcondor_runs:increase{range="short"} > 2.5
            unless on (pool, installation, host) reason:htcondor_failed_runs:increase{range="short"}
          )
        for: ${HTCondorBlackHole.for}
        # A slow one hovers around the threshold.
        keep_firing_for: 1m30s
        labels: ${HTCondorBlackHole.labels}
        annotations:
          summary: Jobs fail on one worker.
          description: >-
            About {{ printf "%.0f" $value }} runs failed on {{ $labels.host }} in ${HTCondorBlackHole.window}, which is
            nearly all of its latest. It is free again at once, and can use up a whole queue.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorblackhole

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

      # A daemon that is denied tries only once an update, so this asks for persistence and not for a rate.
      - alert: HTCondorAuthFailing
        expr: |
          sum by (pool, installation, host, daemon) (
            increase(htcondor_log_auth_failures_total[${HTCondorAuthFailing.window}]) > 0
          ) > ${HTCondorAuthFailing.failures} - 0.5
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: ${HTCondorAuthFailing.for}
        labels: ${HTCondorAuthFailing.labels}
        annotations:
          summary: Connections keep failing authentication or being denied.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} logged about
            {{ printf "%.0f" $value }} connections in ${HTCondorAuthFailing.window} that failed authentication or were denied.
          runbook_url: ${runbook_base_url}runbooks.md#htcondorauthfailing

      - alert: HTCondorSharedPortStalled
        expr: |
          sum by (pool, installation, host, daemon) (
            increase(htcondor_log_shared_port_failures_total[${HTCondorSharedPortStalled.window}]) > 0
          ) > ${HTCondorSharedPortStalled.failures} - 0.5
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
              unless on (pool, installation, host) manager:htcondor_outage:recent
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
