# Alerts for htcondor-log-exporter, on Prometheus 2.42 and later. docs/alerting.md explains them.
#
# The scrape job is `htcondor-log`; `pool` and `ephemeral` are optional target labels. The times assume HTCondor's
# stock timers and a scrape every 30 s. Search for "Threshold" to find the numbers that a site may want to change.
#
# Three idioms recur:
#   last_over_time(x[5m])  keeps the last word of an exporter that is restarting.
#   A rule that reads its own name gets its previous result, and so remembers since when something has been true.
#   A range that ends between two samples, such as 3m45s, holds the same samples on Prometheus 2 and 3.
groups:
  # Each rule here builds on those above it, so they must stay in one group and in this order.
  - name: htcondor-collector
    interval: 30s
    rules:
      # With `serve --textfile` there is no `up`, and a dead exporter leaves its last file behind.
      - record: instance:htcondor_exporter:down
        expr: |
          group by (pool, job, instance, ephemeral) (
            up{job="htcondor-log"} == 0
            or (
              time() - htcondor_log_exporter_textfile_timestamp_seconds > 120
              and changes(htcondor_log_exporter_textfile_timestamp_seconds[2m15s]) == 0
            )
          )

      # ---- What the managers' own logs say. A manager is a host with a collector's log.

      # A daemon touches its log every 60 s. Both tests are needed: a wrong clock fools the first, a new series the
      # second. Threshold: 4m29s, the most that still pages for a frozen collector within 5 minutes.
      - record: daemon:htcondor_silent:seconds
        expr: |
          max by (pool, installation, instance, host, daemon) (
            abs(time() - htcondor_log_daemon_heartbeat_timestamp_seconds) > 260
            and changes(htcondor_log_daemon_heartbeat_timestamp_seconds[4m29s]) == 0
            and htcondor_log_daemon_up == 1
            unless on (pool, instance) (htcondor_log_exporter_healthy == 0 or instance:htcondor_exporter:down)
          )

      # A collector in a crash loop is not alive, even if a scrape catches it between two crashes.
      - record: manager:htcondor_collector:alive
        expr: |
          group by (pool, installation, instance, host) (htcondor_log_daemon_up{daemon="collector"} == 1)
          unless on (pool, installation, host) (
            daemon:htcondor_silent:seconds{daemon="collector"}
            or (
              increase(htcondor_log_daemon_restarts_total{daemon="collector", reason="crash"}[10m]) > 1.5
              and increase(htcondor_log_daemon_restarts_total{daemon="collector", reason="crash"}[1m15s]) > 0
            )
          )

      # A collector that has not run for an hour, or was never seen running, is taken as retired.
      - record: manager:htcondor_collector:in_service
        expr: present_over_time(manager:htcondor_collector:alive[1h])

      # An exporter that is down cannot say that its host is a manager, so remember that until it is back.
      - record: manager:htcondor_collector:known
        expr: |
          manager:htcondor_collector:in_service
          or (manager:htcondor_collector:known and on (pool, instance) instance:htcondor_exporter:down)

      # Frozen, or stopped for longer than a restart takes. Threshold: 3m45s, which lets a 3-minute reboot pass.
      - record: manager:htcondor_collector:down
        expr: |
          group by (pool, installation, instance, host) (
            daemon:htcondor_silent:seconds{daemon="collector"}
            or (
              htcondor_log_daemon_up{daemon="collector"}
              unless on (pool, installation, host) present_over_time(manager:htcondor_collector:alive[3m45s])
            )
            or (
              manager:htcondor_collector:down
              and on (pool, installation, host) last_over_time(htcondor_log_daemon_up{daemon="collector"}[5m])
            )
          )
          unless on (pool, installation, host) manager:htcondor_collector:alive

      # Proof that some collector works. A schedd's is left out: its answer may be a flocking target's.
      - record: pool:htcondor_collector:answered
        expr: |
          group by (pool, installation) (
            changes(htcondor_log_collector_last_success_timestamp_seconds{daemon=~"negotiator|master|startd"}[3m]) > 0
          )

      # ---- What the daemons say of their collectors. A link is one daemon's view of one collector.

      # With no `collectors` list a flocking target has role="pool" too. The daemons named here never talk to one.
      - record: collector:htcondor_links:count
        expr: |
          count by (pool, installation, collector) (
            last_over_time(htcondor_log_collector_reachable{role="pool", daemon=~"master|startd|negotiator"}[5m])
          )

      # "Will avoid querying" can keep a link at 0 for an hour after the collector is back, so a link must also have
      # failed lately. Threshold: 660 s, which must exceed UPDATE_INTERVAL.
      - record: link:htcondor_failing:last_timestamp_seconds
        expr: |
          max by (pool, installation, host, daemon, collector) (
            last_over_time(htcondor_log_collector_last_failure_timestamp_seconds{role="pool"}[5m]) > time() - 660
            and last_over_time(htcondor_log_collector_reachable{role="pool"}[5m]) == 0
          )
          and on (pool, installation, collector) collector:htcondor_links:count

      - record: link:htcondor_failing:first_timestamp_seconds
        expr: |
          (link:htcondor_failing:first_timestamp_seconds and link:htcondor_failing:last_timestamp_seconds)
          or link:htcondor_failing:last_timestamp_seconds

      # From the first failure of a run to the latest. A count would not do: a busy startd fails many times in one
      # short restart, and counters start again when a checkpoint is lost.
      - record: link:htcondor_failing:seconds
        expr: link:htcondor_failing:last_timestamp_seconds - link:htcondor_failing:first_timestamp_seconds

      # The negotiator asks every minute, and aborts its cycle only if no collector answers.
      - record: host:htcondor_negotiator_unanswered:seconds
        expr: |
          max by (pool, installation, host) (link:htcondor_failing:seconds{daemon="negotiator"})
          and on (pool, installation, host) (
            increase(htcondor_log_negotiation_failures_total{reason="collector"}[7m]) > 0
            or host:htcondor_negotiator_unanswered:seconds
          )
          unless on (pool, installation) pool:htcondor_collector:answered

      # With no `collectors` list only failing collectors have series, so a dead backup looks like the only collector.
      # It is another one if a manager whose own collector works fails to reach it too. A link that has never failed,
      # or a probe, shows that there is a list.
      - record: collector:htcondor_backup:failing
        expr: |
          group by (pool, installation, collector) (
            (
              link:htcondor_failing:seconds
              and on (pool, installation, host) present_over_time(manager:htcondor_collector:alive[5m])
              unless on (pool, installation, host) (
                htcondor_log_daemon_up{daemon="collector"} == 0
                or htcondor_log_daemon_failed{daemon="shared_port"} == 1
                or daemon:htcondor_silent:seconds{daemon=~"collector|shared_port"}
                or host:htcondor_negotiator_unanswered:seconds
              )
            )
            or (
              ALERTS{alertname="HTCondorCollectorRedundancyLost", alertstate="firing"}
              unless on (pool, installation) manager:htcondor_collector:alive
            )
          )
          unless on (pool, installation, collector) (
            last_over_time(htcondor_log_collector_probe_success[5m])
            or (
              last_over_time(htcondor_log_collector_reachable{role="pool", daemon=~"collector|negotiator"}[5m])
              unless last_over_time(htcondor_log_collector_last_failure_timestamp_seconds{daemon=~"collector|negotiator"}[5m])
            )
          )

      # For how long a daemon has failed to reach every collector of its pool.
      - record: daemon:htcondor_cut_off:seconds
        expr: |
          min by (pool, installation, host, daemon) (
            link:htcondor_failing:seconds{daemon=~"master|startd|schedd|negotiator"}
            unless on (pool, installation, collector) collector:htcondor_backup:failing
          )
          unless on (pool, installation, host, daemon) (
            last_over_time(htcondor_log_collector_reachable{role="pool"}[5m]) == 1
            and on (pool, installation, collector) collector:htcondor_links:count
            unless on (pool, installation, collector) collector:htcondor_backup:failing
          )

      # ---- What the probes say. A success proves little: the shared port accepts for a dead or frozen collector.

      # Only a failure outlasts its exporter: a vanished manager's last success must not outvote the others.
      - record: host:htcondor_probe_success:max
        expr: |
          max by (pool, installation, host) (htcondor_log_collector_probe_success)
          or max by (pool, installation, host) (last_over_time(htcondor_log_collector_probe_success[5m])) == 0

      - record: host:htcondor_probe_failing:first_timestamp_seconds
        expr: |
          (host:htcondor_probe_failing:first_timestamp_seconds and host:htcondor_probe_success:max == 0)
          or (host:htcondor_probe_success:max == 0) + time()

      # ---- The hosts' vote.

      - record: host:htcondor_cut_off:seconds
        expr: |
          max by (pool, installation, host) (
            daemon:htcondor_cut_off:seconds
            or (
              time() - host:htcondor_probe_failing:first_timestamp_seconds
              unless on (pool, installation, host) manager:htcondor_collector:alive
            )
          )

      # A host that is switched off has no vote, whether it said goodbye or only fell silent.
      - record: host:htcondor:reporting
        expr: |
          group by (pool, installation, host) (
            (
              last_over_time(htcondor_log_daemon_up{daemon=~"master|startd|schedd|negotiator"}[5m]) == 1
              unless on (pool, installation, host, daemon) (
                daemon:htcondor_silent:seconds
                or (
                  last_over_time(daemon:htcondor_silent:seconds[5m])
                  unless on (pool, instance) htcondor_log_exporter_ready == 1
                )
              )
            )
            or host:htcondor_cut_off:seconds
          )

      # How many hosts make a majority: more than half, not counting managers that reach their own collector, and
      # never one host alone unless it is the whole pool. Threshold: the share 0.5.
      - record: pool:htcondor_hosts:majority
        expr: |
          (count by (pool, installation) (host:htcondor:reporting) == 1)
          or clamp_min(
            1 + floor(0.5 * count by (pool, installation) (
              host:htcondor:reporting
              unless on (pool, installation, host) (
                manager:htcondor_collector:in_service unless on (pool, installation, host) host:htcondor_cut_off:seconds
              )
            )),
            2
          )

      # Most hosts have failed at least once. Any restart of the manager can do that, so it starts no page.
      - record: pool:htcondor_hosts_cut_off:most
        expr: count by (pool, installation) (host:htcondor_cut_off:seconds) >= pool:htcondor_hosts:majority

      # ---- Four kinds of evidence that no collector answers. Any one of them pages.

      # Every collector in service is down, and the `collectors` list names no more than those. The second part holds
      # the page for a pool that stays switched off, where nobody else is left to complain.
      - record: pool:htcondor_outage:evidence
        labels: {evidence: manager}
        expr: |
          (
            group by (pool, installation) (manager:htcondor_collector:in_service)
            unless on (pool, installation) (manager:htcondor_collector:in_service unless manager:htcondor_collector:down)
            unless on (pool, installation) (
              min by (pool, installation) (
                count by (pool, installation, instance, host, daemon) (
                  htcondor_log_collector_reachable{role="pool", daemon=~"master|negotiator"}
                )
              ) > count by (pool, installation) (manager:htcondor_collector:down)
            )
            unless on (pool, installation) pool:htcondor_collector:answered
          )
          or (
            group by (pool, installation) (pool:htcondor_outage:evidence{evidence="manager"})
            and on (pool, installation) manager:htcondor_collector:down
            unless on (pool, installation) (host:htcondor:reporting or manager:htcondor_collector:alive)
          )

      # A negotiator beside a collector has failed more than once, the last time over 200 s after its last answer.
      # This finds a frozen collector where logs have no heartbeat, and a dead shared port. It starts no page around a
      # restart of the collector, which the rule above times better.
      - record: pool:htcondor_outage:evidence
        labels: {evidence: negotiator}
        expr: |
          group by (pool, installation) (
            host:htcondor_negotiator_unanswered:seconds > 50
            and on (pool, installation, host) daemon:htcondor_cut_off:seconds{daemon="negotiator"}
            and on (pool, installation, host) last_over_time(htcondor_log_daemon_up{daemon="collector"}[5m])
            and on (pool, installation, host) manager:htcondor_collector:in_service
            unless on (pool, installation, host) (
              max by (pool, installation, host) (link:htcondor_failing:last_timestamp_seconds{daemon="negotiator"})
              - max by (pool, installation, host) (
                last_over_time(htcondor_log_collector_last_success_timestamp_seconds{daemon="negotiator"}[5m])
              ) < 200
            )
            unless on (pool, installation, host) (
              changes(htcondor_log_daemon_up{daemon="collector"}[3m45s]) > 0
              unless on (pool, installation) pool:htcondor_outage:evidence{evidence="negotiator"}
            )
          )

      # The manager has vanished, and most probes have failed for 3 minutes. Either alone is no outage: the first is a
      # dead exporter, the second a submit host that is cut off.
      - record: pool:htcondor_outage:evidence
        labels: {evidence: probe}
        expr: |
          group by (pool, installation) (
            count by (pool, installation) (time() - host:htcondor_probe_failing:first_timestamp_seconds > 170)
            > 0.5 * count by (pool, installation) (host:htcondor_probe_success:max)
          )
          and on (pool, installation) manager:htcondor_collector:known
          unless on (pool, installation) present_over_time(manager:htcondor_collector:alive[3m45s])
          unless on (pool, installation) pool:htcondor_collector:answered

      # Hosts log nothing when the collector is back, so their complaints are out of date for one round of updates:
      # after an outage, and after a start. A short restart while they page already, as behind a firewall, cures nothing.
      - record: pool:htcondor_collector:just_back
        expr: |
          group by (pool, installation) (
            (
              manager:htcondor_collector:alive
              and on (pool, installation) present_over_time(pool:htcondor_outage:evidence{evidence!="hosts"}[7m])
            )
            or (
              present_over_time(manager:htcondor_collector:alive[3m45s])
              and on (pool, installation, host)
                abs(time() - last_over_time(htcondor_log_daemon_start_time_seconds{daemon="collector"}[5m])) < 400
              unless (
                present_over_time(manager:htcondor_collector:alive[3m45s] offset 7m)
                and on (pool, installation) pool:htcondor_outage:evidence{evidence="hosts"}
              )
            )
          )

      # A majority of hosts have each failed more than once, further apart than a restart takes. Once the page is out,
      # one failure each keeps it up. Threshold: 200 s, which must stay under UPDATE_INTERVAL.
      - record: pool:htcondor_outage:evidence
        labels: {evidence: hosts}
        expr: |
          group by (pool, installation) (
            count by (pool, installation) (host:htcondor_cut_off:seconds > 200) >= pool:htcondor_hosts:majority
            or (
              pool:htcondor_hosts_cut_off:most
              and on (pool, installation) ALERTS{alertname="HTCondorCollectorDown", alertstate="firing"}
            )
          )
          unless on (pool, installation) pool:htcondor_collector:just_back

      # No `for`: each kind of evidence has done its own waiting.
      - alert: HTCondorCollectorDown
        expr: group by (pool, installation) (pool:htcondor_outage:evidence)
        labels: {severity: critical}
        annotations:
          summary: No collector of the pool answers.
          description: >-
            {{ $pool := printf "{pool=%q,installation=%q}" $labels.pool $labels.installation -}}
            The {{ $labels.installation }} collector{{ with $labels.pool }} of pool {{ . }}{{ end }} on
            {{ with printf "group by (host) (manager:htcondor_collector:known%s)" $pool | query -}}
            {{ range $i, $each := sortByLabel "host" . }}{{ if $i }}, {{ end }}{{ $each.Labels.host }}{{ end }}
            {{- else }}{{ with printf "manager:htcondor_collector:down%s or collector:htcondor_links:count%s" $pool $pool | query -}}
            {{ range $i, $each := . }}{{ if $i }}, {{ end }}{{ $each.Labels.host }}{{ $each.Labels.collector }}{{ end }}
            {{- end }}{{ end }} does not answer, so no new job can be matched.
            {{- range printf "pool:htcondor_outage:evidence%s" $pool | query | sortByLabel "evidence" }}
            {{ if eq .Labels.evidence "manager" }}Its log shows that it has stopped or is frozen.
            {{- else if eq .Labels.evidence "negotiator" }}The negotiator beside it gets no answer.
            {{- else if eq .Labels.evidence "probe" }}Connections to its port fail.
            {{- else }}Most hosts cannot reach it.{{ end }}{{ end }}
          runbook_url: docs/runbooks.md#htcondorcollectordown

      # ---- Holding back the symptoms. Alertmanager inhibits only while the page fires, but symptoms come before it
      # and outlast it.

      - record: pool:htcondor_outage:suspected
        expr: group by (pool, installation) (pool:htcondor_outage:evidence or pool:htcondor_hosts_cut_off:most)

      # Threshold: 12m, which with a warning's `for` outlasts one round of updates and the warning's own range.
      - record: pool:htcondor_outage:recent
        expr: present_over_time(pool:htcondor_outage:suspected[12m])

      # Also a restart of the collector that is too short to be suspected: every daemon has to connect again.
      # Threshold: 480 s.
      - record: pool:htcondor_collector:disturbed
        expr: |
          group by (pool, installation) (
            pool:htcondor_outage:recent
            or (
              time() - htcondor_log_daemon_start_time_seconds{daemon="collector"} < 480
              and changes(htcondor_log_daemon_start_time_seconds{daemon="collector"}[20m]) > 0
            )
          )

      - record: manager:htcondor_outage:recent
        expr: |
          (manager:htcondor_collector:known or manager:htcondor_collector:down)
          and on (pool, installation) pool:htcondor_outage:recent

      - alert: HTCondorHostCannotReachCollector
        # Threshold: failures more than 200 s apart.
        expr: |
          host:htcondor_cut_off:seconds > 200
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: 4m
        labels: {severity: warning}
        annotations:
          summary: A host cannot reach any collector of its pool.
          description: >-
            On {{ $labels.host }}, the {{ $labels.installation }} master or its daemons have failed to reach the
            collector for {{ $value | humanizeDuration }}.
          runbook_url: docs/runbooks.md#htcondorhostcannotreachcollector

      # The hosts' word, not the manager's: a collector that nobody tries to reach has been retired.
      - alert: HTCondorCollectorRedundancyLost
        # Threshold: more than half of the hosts, each with failures more than 200 s apart.
        expr: |
          count by (pool, installation, collector) (
            group by (pool, installation, collector, host) (link:htcondor_failing:seconds > 200)
            unless on (pool, installation, host) host:htcondor_cut_off:seconds
          )
          > on (pool, installation) group_left () 0.5 * count by (pool, installation) (
            host:htcondor:reporting unless host:htcondor_cut_off:seconds
          )
          unless on (pool, installation) pool:htcondor_outage:recent
        for: 4m
        labels: {severity: warning}
        annotations:
          summary: One of the pool's collectors is dead, and another still answers.
          description: >-
            The {{ $labels.installation }} collector on {{ $labels.collector }} does not answer most hosts.
            The pool runs on its other collectors.
          runbook_url: docs/runbooks.md#htcondorcollectorredundancylost

      # ---- The exporters.

      # The last that this exporter said was that its host's work had been stopped on purpose.
      - record: instance:htcondor:switched_off
        expr: |
          (
            max by (pool, instance) (htcondor_log_daemon_up{daemon!~"master|shared_port"}) == 0
            unless on (pool, instance) htcondor_log_daemon_failed{daemon!="shared_port"} == 1
          )
          or (instance:htcondor:switched_off and on (pool, instance) instance:htcondor_exporter:down)

      # Threshold: 7m, by when the hosts have shown whether a manager's exporter went alone.
      - alert: HTCondorLogExporterDown
        expr: |
          instance:htcondor_exporter:down{ephemeral!="true"}
          unless on (pool, instance) (instance:htcondor:switched_off or manager:htcondor_outage:recent)
        for: 7m
        labels: {severity: warning}
        annotations:
          summary: An exporter cannot be scraped.
          description: >-
            htcondor-log-exporter on {{ $labels.instance }} does not answer, so nothing is known of the daemons
            whose logs it follows.
          runbook_url: docs/runbooks.md#htcondorlogexporterdown

  # None of these is urgent. Where `for` is longer than the range, one burst never fires.
  - name: htcondor-warnings
    interval: 1m
    rules:
      - alert: HTCondorDaemonDown
        # Threshold: 5m. A daemon that was stopped on purpose has not failed.
        expr: |
          max by (pool, installation, host, daemon) (htcondor_log_daemon_failed == 1)
          unless on (pool, installation, host) manager:htcondor_outage:recent
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A daemon is down, and nobody asked for that.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} died, or did not come back
            with its master.
          runbook_url: docs/runbooks.md#htcondordaemondown

      - alert: HTCondorDaemonCrashLooping
        # Threshold: three crashes in 15m. increase() extrapolates, so it is compared with a half less.
        expr: |
          sum by (pool, installation, host, daemon) (
            increase(htcondor_log_daemon_restarts_total{reason="crash"}[15m]) > 2.5
          )
          unless on (pool, installation, host) manager:htcondor_outage:recent
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A daemon keeps crashing.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} crashed about
            {{ printf "%.0f" $value }} times in 15 minutes.
          runbook_url: docs/runbooks.md#htcondordaemoncrashlooping

      # When the master and all its daemons are silent, the machine is off and only its logs remain.
      - alert: HTCondorDaemonHung
        # Threshold: silent for 4m29s and then 5m more, or killed by its master for hanging.
        expr: |
          group by (pool, installation, host, daemon) (
            (
              daemon:htcondor_silent:seconds
              unless on (pool, installation, host) (
                daemon:htcondor_silent:seconds{daemon="master"}
                unless on (pool, installation, host) changes(htcondor_log_daemon_heartbeat_timestamp_seconds[2m15s]) > 0
              )
            )
            or increase(htcondor_log_daemon_restarts_total{reason="hung"}[15m]) > 0
          )
          unless on (pool, installation, host) manager:htcondor_outage:recent
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A daemon runs but does no work.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} has stopped touching its log,
            or its master has killed it for not responding.
          runbook_url: docs/runbooks.md#htcondordaemonhung

      # Only what has failed is recorded, so a healthy pool adds few series.
      - record: reason:htcondor_claim_failures:increase10m
        expr: sum by (pool, installation, host, daemon, reason) (increase(htcondor_log_claim_failures_total[10m]) > 0)

      - record: daemon:htcondor_claim_attempts:increase10m
        expr: |
          sum by (pool, installation, host, daemon) (
            reason:htcondor_claim_failures:increase10m
            or (
              increase(htcondor_log_claims_total[10m])
              and on (pool, installation, host, daemon) reason:htcondor_claim_failures:increase10m
            )
          )

      # A busy pool always has claims that policy refuses, so those count only when little else happens.
      - alert: HTCondorClaimsFailing
        # Threshold: in 10m, 5 failures and a quarter of the attempts; with refusals, 20 and three quarters.
        expr: |
          (
            (sum without (reason) (reason:htcondor_claim_failures:increase10m{reason!="refused"}) >= 5)
            / daemon:htcondor_claim_attempts:increase10m > 0.25
            or
            (sum without (reason) (reason:htcondor_claim_failures:increase10m) >= 20)
            / daemon:htcondor_claim_attempts:increase10m > 0.75
          )
          unless on (pool, installation) pool:htcondor_collector:disturbed
          unless on (pool, installation, host) host:htcondor_cut_off:seconds
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A large share of claims fail.
          description: >-
            {{ $value | humanizePercentage }} of the claims that the {{ $labels.installation }} {{ $labels.daemon }}
            on {{ $labels.host }} saw in 10 minutes failed.
          runbook_url: docs/runbooks.md#htcondorclaimsfailing

      - alert: HTCondorNegotiationFailing
        # Threshold: two in every 5m, for 10m.
        expr: |
          sum by (pool, installation, host, daemon, reason) (increase(htcondor_log_negotiation_failures_total[5m])) > 1.5
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Negotiation keeps failing.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} keeps
            {{ if eq $labels.reason "schedd" }}skipping submitters whose schedd fails
            {{- else }}aborting cycles because it gets no ads from the collector{{ end }}.
          runbook_url: docs/runbooks.md#htcondornegotiationfailing

      # A daemon that is denied tries only once an update, so this asks for persistence and not for a rate.
      - alert: HTCondorAuthFailing
        # Threshold: one in every 7m, for 10m.
        expr: |
          sum by (pool, installation, host, daemon) (increase(htcondor_log_auth_failures_total[7m]) > 0)
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Connections keep failing authentication or being denied.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} logged about
            {{ printf "%.0f" $value }} connections in 7 minutes that failed authentication or were denied.
          runbook_url: docs/runbooks.md#htcondorauthfailing

      - alert: HTCondorSharedPortStalled
        # Threshold: three in every 5m, for 10m.
        expr: |
          sum by (pool, installation, host, daemon) (increase(htcondor_log_shared_port_failures_total[5m]) > 0) > 2.5
          unless on (pool, installation) pool:htcondor_collector:disturbed
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The shared port cannot hand connections to a daemon.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} daemon on {{ $labels.host }} dropped about
            {{ printf "%.0f" $value }} connections in 5 minutes, because a daemon behind it is dead or busy.
          runbook_url: docs/runbooks.md#htcondorsharedportstalled

      - alert: HTCondorLogExporterBlind
        # Threshold: any of these for 10m; for the backlog, 64 MiB.
        expr: |
          group by (pool, job, instance) (
            htcondor_log_exporter_read_problems > 0
            or htcondor_log_exporter_files_followed == 0
            or htcondor_log_exporter_healthy == 0
            or htcondor_log_exporter_ready == 0
            or htcondor_log_exporter_behind_bytes > 64 * 2^20
            or increase(htcondor_log_exporter_lost_files_total[15m]) > 0
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An exporter answers, but does not see all of its logs.
          description: >-
            htcondor-log-exporter on {{ $labels.instance }} cannot read a daemon's log, has found none, does not
            keep up, has reached a limit, or has met a bug. Its status page says which.
          runbook_url: docs/runbooks.md#htcondorlogexporterblind

  # Every daemon has these counters, so they are most of a pool's series and most of the rules' cost.
  - name: htcondor-wide-counters
    interval: 2m
    rules:
      - alert: HTCondorSocketErrorsHigh
        # Threshold: 10 a minute, for 10m.
        expr: |
          60 * sum by (pool, installation, host, daemon) (rate(htcondor_log_socket_errors_total[5m]) > 0) > 10
          unless on (pool, installation) pool:htcondor_collector:disturbed
          unless on (pool, installation, host) host:htcondor_cut_off:seconds
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A daemon has many socket errors.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }} has
            {{ printf "%.0f" $value }} failed connects, reads and writes a minute.
          runbook_url: docs/runbooks.md#htcondorsocketerrorshigh

      # A desktop that wakes up and a collector that thaws both see the clock jump.
      - alert: HTCondorHostErrors
        # Threshold: one in 10m.
        expr: |
          sum by (pool, installation, host, daemon, reason) (
            increase(htcondor_log_host_errors_total{reason!="clock"}[10m]) > 0
            or (
              increase(htcondor_log_host_errors_total{reason="clock", ephemeral!="true"}[10m]) > 0
              unless on (pool, installation, host) manager:htcondor_outage:recent
            )
          )
        labels: {severity: warning}
        annotations:
          summary: A daemon is short of a resource, its storage fails, or its clock jumped.
          description: >-
            The {{ $labels.installation }} {{ $labels.daemon }} on {{ $labels.host }}
            {{ if eq $labels.reason "clock" }}saw the clock jump
            {{- else if eq $labels.reason "storage" }}found a file system read-only, failing or hanging
            {{- else if eq $labels.reason "ports" }}found no free port, or its own port taken
            {{- else }}ran out of {{ $labels.reason }}{{ end }}.
          runbook_url: docs/runbooks.md#htcondorhosterrors
