# promtool test rules deploy/prometheus/tests/*.yml
# A firing and a quiet case for each alert, with its text. tests/alerts plays whole outages, and holds them to their
# times; here the firing cases leave room for vmalert, which is up to 2 minutes slower.
rule_files: [../rules.yml]
evaluation_interval: 30s
tests:
  - name: a collector that stops pages, and one that restarts does not
    interval: 1m
    input_series:
      - series: htcondor_log_manager_down_seconds{pool="physics", instance="cm:19618", installation="condor", host="cm"}
        values: 0x4 1+60x10
      - series: htcondor_log_manager_down_seconds{pool="biology", installation="condor", host="cm"}
        values: 0x4 30+60x2 0x7
    alert_rule_test:
      - {eval_time: 8m, alertname: HTCondorCollectorDown}
      - eval_time: 11m
        alertname: HTCondorCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, pool: physics, installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector of pool physics on cm does not answer, so no new job can be matched.
                Its log shows that it has stopped or is frozen.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorcollectordown

  - name: with no manager in sight, the page names the collector that the hosts ask
    interval: 1m
    input_series:
      - series: htcondor_log_collector_failing_seconds{installation="condor", instance="ep:19618", host="ep", collector="cm"}
        values: 1x4 300x7
      - series: htcondor_log_collector_cut_off_seconds{installation="condor", instance="ep:19618", host="ep", evidence="logs"}
        values: 1x4 300x7
    alert_rule_test:
      - {eval_time: 4m, alertname: HTCondorCollectorDown}
      - eval_time: 8m
        alertname: HTCondorCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector on cm does not answer, so no new job can be matched. Most hosts cannot reach it.
              status_url: http://ep:19618/
              runbook_url: docs/runbooks.md#htcondorcollectordown

  - name: no outage is a reader or a textfile that stands still, or a clock that is wrong or jumps
    interval: 30s
    input_series:
      - series: htcondor_log_manager_down_seconds{pool="stalled-in-a-restart", instance="cm", installation="condor", host="cm"}
        values: 0x4 20x26
      - series: htcondor_log_manager_down_seconds{pool="stalled-in-a-silence", instance="cm", installation="condor", host="cm"}
        values: 0x4 190 220x25
      - series: htcondor_log_daemon_silent_seconds{pool="stalled-in-a-silence", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: _x5 190 220x25
      - series: htcondor_log_manager_down_seconds{pool="restart-stamped-early", instance="cm", installation="condor", host="cm"}
        values: 0x4 600+30x5 0x20
      - series: htcondor_log_manager_down_seconds{pool="file-times-late", instance="cm", installation="condor", host="cm"}
        values: 0x4 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640
      - series: htcondor_log_daemon_silent_seconds{pool="file-times-late", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: _x5 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640 3610 3640
      - series: htcondor_log_manager_down_seconds{pool="clock-jumps", instance="cm", installation="condor", host="cm"}
        values: 0x4 610 640 0x24
      - series: htcondor_log_daemon_silent_seconds{pool="clock-jumps", instance="cm", installation="condor", host="cm", daemon="collector"}
        values: _x5 610 640 stale
    alert_rule_test:
      - {eval_time: 1m, alertname: HTCondorCollectorDown}
      - {eval_time: 2m30s, alertname: HTCondorCollectorDown}
      - {eval_time: 3m, alertname: HTCondorCollectorDown}
      - {eval_time: 4m, alertname: HTCondorCollectorDown}
      - {eval_time: 5m, alertname: HTCondorCollectorDown}
      - {eval_time: 7m, alertname: HTCondorCollectorDown}
      - {eval_time: 9m, alertname: HTCondorCollectorDown}
      - {eval_time: 10m, alertname: HTCondorCollectorDown}
      - {eval_time: 11m, alertname: HTCondorCollectorDown}
      - {eval_time: 13m, alertname: HTCondorCollectorDown}
      - {eval_time: 15m, alertname: HTCondorCollectorDown}

  - name: one of two workers cannot reach the collector
    interval: 1m
    input_series:
      - series: htcondor_log_host_has_vote{installation="condor", host="ep1"}
        values: 1x12
      - series: htcondor_log_host_has_vote{installation="condor", host="ep2"}
        values: 1x12
      - series: htcondor_log_collector_failing_seconds{installation="condor", host="ep1", collector="cm"}
        values: 1x4 300x7
      - series: htcondor_log_collector_cut_off_seconds{installation="condor", host="ep1", evidence="logs"}
        values: 1x4 300x7
    alert_rule_test:
      - {eval_time: 8m, alertname: HTCondorHostCannotReachCollector}
      - {eval_time: 9m, alertname: HTCondorCollectorDown}
      - {eval_time: 9m, alertname: HTCondorCollectorRedundancyLost}
      - eval_time: 11m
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
      - series: htcondor_log_host_has_vote{installation="condor", host="ep"}
        values: 1x12
      - series: htcondor_log_collector_failing_seconds{installation="condor", host="ep", collector="cm2"}
        values: 1x4 300x7
      - series: htcondor_log_collector_cut_off_seconds{installation="condor", host="ep", evidence="logs"}
        values: 0x12
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorCollectorDown}
      - {eval_time: 9m, alertname: HTCondorHostCannotReachCollector}
      - eval_time: 11m
        alertname: HTCondorCollectorRedundancyLost
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, collector: cm2}
            exp_annotations:
              summary: One of the pool's collectors is dead, and another still answers.
              description: The condor collector on cm2 does not answer most hosts. The pool runs on its other collectors.
              runbook_url: docs/runbooks.md#htcondorcollectorredundancylost

  - name: the page carries the manager's finding, and not a worker's
    interval: 1m
    input_series:
      - series: htcondor_log_manager_down_seconds{installation="condor", pool="off", instance="cm:19618", host="cm"}
        values: 0x4 1+60x10
      - series: htcondor_log_finding_info{installation="condor", pool="off", instance="cm:19618", host="cm", cause="collector_down", gist="stopped on request"}
        values: _x5 1x9
      - series: htcondor_log_manager_down_seconds{installation="condor", pool="crash", instance="cm:19618", host="cm"}
        values: 0x4 1+60x10
      - series: htcondor_log_finding_info{installation="condor", pool="crash", instance="cm:19618", host="cm", cause="daemon_crashed", gist="crashed"}
        values: _x5 1x9
      - series: htcondor_log_manager_down_seconds{installation="condor", pool="full", instance="cm:19618", host="cm"}
        values: 0x4 1+60x10
      - series: htcondor_log_finding_info{installation="condor", pool="full", instance="cm:19618", host="cm", cause="host_resources", gist="disk full"}
        values: _x5 1x9
      - series: htcondor_log_finding_info{installation="condor", pool="off", instance="ep:19618", host="ep", cause="host_resources", gist="disk full"}
        values: 1x15
    alert_rule_test:
      - eval_time: 11m
        alertname: HTCondorCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, pool: "off", installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector of pool off on cm does not answer, so no new job can be matched. On cm: stopped
                on request. Its log shows that it has stopped or is frozen.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorcollectordown
          - exp_labels: {severity: critical, pool: "crash", installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector of pool crash on cm does not answer, so no new job can be matched. On cm:
                crashed. Its log shows that it has stopped or is frozen.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorcollectordown
          - exp_labels: {severity: critical, pool: "full", installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector of pool full on cm does not answer, so no new job can be matched. On cm: disk
                full. Its log shows that it has stopped or is frozen.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorcollectordown

  - name: a collector that leaves the probe unanswered pages, unless another host has an answer
    interval: 1m
    input_series:
      - series: htcondor_log_manager_down_seconds{installation="condor", pool="frozen", instance="cm:19618", host="cm"}
        values: 0x5
      - series: htcondor_log_collector_unresponsive_seconds{installation="condor", pool="frozen", instance="cm:19618", host="cm", evidence="probe"}
        values: 0 10+60x4
      - series: htcondor_log_collector_unresponsive_seconds{installation="condor", pool="well", instance="ap1:19618", host="ap1", evidence="probe"}
        values: 0 10+60x4
      - series: htcondor_log_collector_probe_answered{installation="condor", pool="well", instance="ap2:19618", host="ap2", collector="cm"}
        values: 1x5
    alert_rule_test:
      - {eval_time: 2m, alertname: HTCondorCollectorDown}
      - eval_time: 4m
        alertname: HTCondorCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, pool: frozen, installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector of pool frozen on cm does not answer, so no new job can be matched. The probe
                gets no answer.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorcollectordown

  - name: the textfile of an exporter that died in an outage does not keep the page up
    interval: 1m
    input_series:
      - series: htcondor_log_exporter_textfile_timestamp_seconds{instance="cm"}
        values: 0+60x4 240x15
      - series: htcondor_log_collector_unresponsive_seconds{instance="cm", installation="condor", host="cm", evidence="probe"}
        values: 0 0 60 120 180x15
      - series: htcondor_log_collector_cut_off_seconds{instance="cm", installation="condor", host="cm", evidence="probe"}
        values: 0 0 60 120 240x15
    alert_rule_test:
      - eval_time: 7m30s
        alertname: HTCondorCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, installation: condor}
            exp_annotations:
              summary: No collector of the pool answers.
              description: >-
                The condor collector does not answer, so no new job can be matched. Most hosts cannot reach it.
                The probe gets no answer.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorcollectordown
      - {eval_time: 15m, alertname: HTCondorCollectorDown}
