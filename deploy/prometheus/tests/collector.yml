# promtool test rules deploy/prometheus/tests/*.yml
# A firing and a quiet case for each alert, with its text. tests/alerts plays whole outages.
rule_files: [../rules.yml]
evaluation_interval: 30s
tests:
  - name: a collector that stops pages, and one that restarts does not
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_up{pool="physics", installation="condor", host="cm", daemon="collector"}
        values: 1x4 0x10
      - series: htcondor_log_daemon_up{pool="biology", installation="condor", host="cm", daemon="collector"}
        values: 1x4 0x2 1x7
    alert_rule_test:
      - {eval_time: 8m, alertname: HTCondorCollectorDown}
      - eval_time: 9m
        alertname: HTCondorCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, pool: physics, installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector of pool physics on cm does not answer, so no new job can be matched.
                Its log shows that it has stopped or is frozen.
              runbook_url: docs/runbooks.md#htcondorcollectordown

  - name: with no manager in sight, the page names the collector that the hosts ask
    interval: 1m
    input_series:
      - series: htcondor_log_collector_reachable{installation="condor", host="ep", daemon="startd", collector="cm", role="pool"}
        values: 0x10
      - series: htcondor_log_collector_last_failure_timestamp_seconds{installation="condor", host="ep", daemon="startd", collector="cm", role="pool"}
        values: 0x4 300x5
    alert_rule_test:
      - {eval_time: 4m, alertname: HTCondorCollectorDown}
      - eval_time: 5m
        alertname: HTCondorCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector on cm does not answer, so no new job can be matched. Most hosts cannot reach it.
              runbook_url: docs/runbooks.md#htcondorcollectordown

  - name: a heartbeat that stands still is no outage if the exporter has stalled, or if only the clock is wrong
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_up{pool="stalled", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: 1x15
      - series: htcondor_log_daemon_heartbeat_timestamp_seconds{pool="stalled", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: 0+60x4 240x10
      - series: htcondor_log_exporter_healthy{pool="stalled", instance="cm"}
        values: 1x5 0x9
      - series: htcondor_log_daemon_up{pool="textfile", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: 1x15
      - series: htcondor_log_daemon_heartbeat_timestamp_seconds{pool="textfile", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: 0+60x4 240x10
      - series: htcondor_log_exporter_textfile_timestamp_seconds{pool="textfile", instance="cm"}
        values: 0+60x4 240x10
      - series: htcondor_log_daemon_up{pool="late", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: 1x15
      - series: htcondor_log_daemon_heartbeat_timestamp_seconds{pool="late", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: -3600+60x15
    promql_expr_test:
      - {eval_time: 15m, expr: 'count_over_time(ALERTS{alertname="HTCondorCollectorDown"}[15m])'}

  - name: one of two workers cannot reach the collector
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_up{installation="condor", host="ep2", daemon="startd"}
        values: 1x10
      - series: htcondor_log_collector_reachable{installation="condor", host="ep1", daemon="startd", collector="cm", role="pool"}
        values: 0x10
      - series: htcondor_log_collector_last_failure_timestamp_seconds{installation="condor", host="ep1", daemon="startd", collector="cm", role="pool"}
        values: 0x4 300x5
    alert_rule_test:
      - {eval_time: 8m, alertname: HTCondorHostCannotReachCollector}
      - {eval_time: 9m, alertname: HTCondorCollectorDown}
      - {eval_time: 9m, alertname: HTCondorCollectorRedundancyLost}
      - eval_time: 9m
        alertname: HTCondorHostCannotReachCollector
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep1}
            exp_annotations:
              summary: A host cannot reach any collector of its pool.
              description: On ep1, the condor master or its daemons have failed to reach the collector for 5m 0s.
              runbook_url: docs/runbooks.md#htcondorhostcannotreachcollector

  - name: one of two collectors is dead
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_up{installation="condor", host="ep", daemon="startd"}
        values: 1x10
      - series: htcondor_log_collector_reachable{installation="condor", host="ep", daemon="startd", collector="cm1", role="pool"}
        values: 1x10
      - series: htcondor_log_collector_reachable{installation="condor", host="ep", daemon="startd", collector="cm2", role="pool"}
        values: 0x10
      - series: htcondor_log_collector_last_failure_timestamp_seconds{installation="condor", host="ep", daemon="startd", collector="cm2", role="pool"}
        values: 0x4 300x5
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorCollectorDown}
      - {eval_time: 9m, alertname: HTCondorHostCannotReachCollector}
      - eval_time: 9m
        alertname: HTCondorCollectorRedundancyLost
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, collector: cm2}
            exp_annotations:
              summary: One of the pool's collectors is dead, and another still answers.
              description: The condor collector on cm2 does not answer most hosts. The pool runs on its other collectors.
              runbook_url: docs/runbooks.md#htcondorcollectorredundancylost
