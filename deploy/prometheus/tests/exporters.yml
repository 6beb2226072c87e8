# Alerts about the exporters. In each test, the series without an alert are the quiet cases.
rule_files: [../rules.yml]
evaluation_interval: 1m
tests:
  - name: an exporter that is gone, but not a desktop's, another job's, or that of a host that was shut down
    interval: 1m
    input_series:
      - series: up{job="htcondor-log", instance="ep"}
        values: 1 1 0x12
      - series: htcondor_log_exporter_textfile_timestamp_seconds{job="htcondor-log", instance="old-file"}
        values: 0x14
      - series: htcondor_log_exporter_textfile_timestamp_seconds{job="htcondor-log", instance="new-file"}
        values: 0+60x14
      - series: up{job="htcondor-log", instance="desk", ephemeral="true"}
        values: 1 1 0x12
      - series: up{job="node", instance="ep"}
        values: 1 1 0x12
      - series: up{job="htcondor-log", instance="off"}
        values: 1 1 0x12
      - series: htcondor_log_daemon_up{installation="condor", host="off", daemon="startd", job="htcondor-log", instance="off"}
        values: 1 0 stale
    alert_rule_test:
      - {eval_time: 8m, alertname: HTCondorLogExporterDown}
      - eval_time: 13m
        alertname: HTCondorLogExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, job: htcondor-log, instance: ep, host: ep}
            exp_annotations:
              summary: An exporter cannot be scraped.
              description: htcondor-log-exporter on ep does not answer, so nothing is known of the daemons whose logs it follows.
              runbook_url: docs/runbooks.md#htcondorlogexporterdown
          - exp_labels: {severity: warning, job: htcondor-log, instance: old-file, host: old-file}
            exp_annotations:
              summary: An exporter cannot be scraped.
              description: htcondor-log-exporter on old-file does not answer, so nothing is known of the daemons whose logs it follows.
              runbook_url: docs/runbooks.md#htcondorlogexporterdown

  - name: logs that stay unread, but not a problem that passes
    interval: 1m
    input_series:
      - series: htcondor_log_exporter_read_problems{job="htcondor-log", instance="denied", reason="unreadable"}
        values: 1x14
      - series: htcondor_log_exporter_files_followed{job="htcondor-log", instance="empty"}
        values: 0x14
      - series: htcondor_log_exporter_healthy{job="htcondor-log", instance="stalled"}
        values: 0x14
      - series: htcondor_log_exporter_read_problems{job="htcondor-log", instance="passing", reason="missing"}
        values: 0x7 1x5 0
      - series: htcondor_log_exporter_ready{job="htcondor-log", instance="starting"}
        values: 0 0 1x12
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorLogExporterBlind}
      - eval_time: 13m
        alertname: HTCondorLogExporterBlind
        exp_alerts:
          - exp_labels: {severity: warning, job: htcondor-log, instance: denied, host: denied}
            exp_annotations:
              summary: An exporter answers, but does not see all of its logs.
              description: htcondor-log-exporter on denied cannot read a daemon's log, has found none, does not keep up, has reached a limit, or has met a bug. Its status page says which.
              runbook_url: docs/runbooks.md#htcondorlogexporterblind
          - exp_labels: {severity: warning, job: htcondor-log, instance: empty, host: empty}
            exp_annotations:
              summary: An exporter answers, but does not see all of its logs.
              description: htcondor-log-exporter on empty cannot read a daemon's log, has found none, does not keep up, has reached a limit, or has met a bug. Its status page says which.
              runbook_url: docs/runbooks.md#htcondorlogexporterblind
          - exp_labels: {severity: warning, job: htcondor-log, instance: stalled, host: stalled}
            exp_annotations:
              summary: An exporter answers, but does not see all of its logs.
              description: htcondor-log-exporter on stalled cannot read a daemon's log, has found none, does not keep up, has reached a limit, or has met a bug. Its status page says which.
              runbook_url: docs/runbooks.md#htcondorlogexporterblind

  - name: an exporter of one host has that host's name, and a central one or one never seen has its target's
    interval: 1m
    input_series:
      - series: up{job="htcondor-log", instance="192.0.2.1:19618"}
        values: 1 1 0x20
      - series: htcondor_log_daemon_up{installation="condor", job="htcondor-log", instance="192.0.2.1:19618", host="ep1", daemon="startd"}
        values: 1 1 stale
      - series: up{job="htcondor-log", instance="logs:19618"}
        values: 1 1 0x20
      - series: htcondor_log_daemon_up{installation="condor", job="htcondor-log", instance="logs:19618", host="ep2", daemon="startd"}
        values: 1 1 stale
      - series: htcondor_log_daemon_up{installation="condor", job="htcondor-log", instance="logs:19618", host="ep3", daemon="startd"}
        values: 1 1 stale
      - series: up{job="htcondor-log", instance="new.example.org:19618"}
        values: 0x22
    alert_rule_test:
      - eval_time: 20m
        alertname: HTCondorLogExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, job: htcondor-log, instance: "192.0.2.1:19618", host: ep1}
            exp_annotations:
              summary: An exporter cannot be scraped.
              description: >-
                htcondor-log-exporter on 192.0.2.1:19618 does not answer, so nothing is known of the daemons whose
                logs it follows.
              runbook_url: docs/runbooks.md#htcondorlogexporterdown
          - exp_labels: {severity: warning, job: htcondor-log, instance: "logs:19618", host: logs}
            exp_annotations:
              summary: An exporter cannot be scraped.
              description: >-
                htcondor-log-exporter on logs:19618 does not answer, so nothing is known of the daemons whose logs it
                follows.
              runbook_url: docs/runbooks.md#htcondorlogexporterdown
          - exp_labels: {severity: warning, job: htcondor-log, instance: "new.example.org:19618", host: new.example.org}
            exp_annotations:
              summary: An exporter cannot be scraped.
              description: >-
                htcondor-log-exporter on new.example.org:19618 does not answer, so nothing is known of the daemons
                whose logs it follows.
              runbook_url: docs/runbooks.md#htcondorlogexporterdown

  - name: the job has no target
    interval: 1m
    input_series:
      - series: up{job="node", instance="ep"}
        values: 1x20
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorLogExporterMissing}
      - eval_time: 11m
        alertname: HTCondorLogExporterMissing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus has no exporter to scrape.
              description: The job htcondor-log has no target, so no outage there can page.
              runbook_url: docs/runbooks.md#htcondorlogexportermissing

  - name: one pool loses its targets, while those of another are only down
    interval: 1m
    input_series:
      - series: htcondor_log_host_has_vote{pool="gone", installation="condor", host="a"}
        values: 1x3 stale
      - series: htcondor_log_host_has_vote{pool="down", installation="condor", host="b"}
        values: 1x3 stale
      - series: up{job="htcondor-log", pool="down", instance="b"}
        values: 1x3 0x20
    alert_rule_test:
      - eval_time: 16m
        alertname: HTCondorLogExporterMissing
        exp_alerts:
          - exp_labels: {severity: warning, pool: gone}
            exp_annotations:
              summary: Prometheus has no exporter to scrape.
              description: The job htcondor-log has no target of pool gone, so no outage there can page.
              runbook_url: docs/runbooks.md#htcondorlogexportermissing
