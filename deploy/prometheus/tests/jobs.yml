# Alerts about jobs. In each test, the series without an alert are the quiet cases.
rule_files: [../rules.yml]
evaluation_interval: 1m
tests:
  - name: a worker is named once, by its exporter's name if it has one
    interval: 1m
    input_series:
      - series: htcondor_log_worker_failing{installation="condor", host="ap", worker="ep1.example.org"}
        values: _x30 1x10
      - series: htcondor_log_worker_failing{installation="condor", host="ep1", worker="ep1.example.org"}
        values: _x30 1x10
      - series: htcondor_log_host_has_vote{installation="condor", host="ep1"}
        values: 1x40
      - series: htcondor_log_worker_failing{installation="condor", host="ap", worker="glidein.example.net"}
        values: _x30 1x10
      - series: htcondor_log_worker_failing{installation="condor", host="ap", worker="other"}
        values: _x30 7x10
    alert_rule_test:
      - {eval_time: 29m, alertname: HTCondorBlackHole}
      - eval_time: 35m
        alertname: HTCondorBlackHole
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep1}
            exp_annotations:
              summary: Jobs fail on one worker.
              description: >-
                ep1 fails jobs that run well elsewhere, or fails them as only a worker can. It is free again at once, and
                can use up a whole queue.
              runbook_url: docs/runbooks.md#htcondorblackhole
          - exp_labels: {severity: warning, installation: condor, host: glidein.example.net}
            exp_annotations:
              summary: Jobs fail on one worker.
              description: >-
                glidein.example.net fails jobs that run well elsewhere, or fails them as only a worker can. It is free
                again at once, and can use up a whole queue.
              runbook_url: docs/runbooks.md#htcondorblackhole

  - name: jobs wait in a pool that is idle, but not in one that is full or drained
    interval: 1m
    input_series:
      - series: htcondor_log_jobs_waiting_seconds{pool="idle", installation="condor", host="ap", reason="no_slot"}
        values: 0+60x20
      - series: htcondor_log_daemon_up{pool="idle", installation="condor", host="ep1", daemon="startd"}
        values: 1x20
      - series: htcondor_log_daemon_state{pool="idle", installation="condor", host="ep2", daemon="startd", state="draining"}
        values: 1x20
      - series: htcondor_log_jobs_waiting_seconds{pool="full", installation="condor", host="ap", reason="no_slot"}
        values: 0+60x20
      - series: htcondor_log_host_has_jobs{pool="full", installation="condor", host="ap2"}
        values: 1x20
      - series: htcondor_log_jobs_waiting_seconds{pool="drained", installation="condor", host="ap", reason="no_slot"}
        values: 0+60x20
      - series: htcondor_log_daemon_up{pool="drained", installation="condor", host="ep1", daemon="startd"}
        values: 1x20
      - series: htcondor_log_daemon_state{pool="drained", installation="condor", host="ep1", daemon="startd", state="draining"}
        values: 1x20
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorJobsNotStarting}
      - eval_time: 12m
        alertname: HTCondorJobsNotStarting
        exp_alerts:
          - exp_labels: {severity: warning, pool: idle, installation: condor, host: ap}
            exp_annotations:
              summary: An access point has jobs waiting, and none starts or runs.
              description: >-
                Jobs have waited on ap for 12m 0s, and none has started or run. Its status page names the limit or the
                negotiator's reason.
              runbook_url: docs/runbooks.md#htcondorjobsnotstarting

  - name: one of two job queues is damaged
    interval: 1m
    input_series:
      - series: htcondor_log_job_queue_errors_total{installation="condor", host="ap", daemon="schedd"}
        values: 0x5 1x5
      - series: htcondor_log_job_queue_errors_total{installation="condor", host="ap2", daemon="schedd"}
        values: 1x11
    alert_rule_test:
      - {eval_time: 5m, alertname: HTCondorJobQueueDamaged}
      - eval_time: 8m
        alertname: HTCondorJobQueueDamaged
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ap}
            exp_annotations:
              summary: A schedd found its job queue damaged.
              description: >-
                The condor schedd on ap could not read all of job_queue.log, so jobs may be lost. Save the rotated file
                in its spool now, before the next rotation deletes it.
              runbook_url: docs/runbooks.md#htcondorjobqueuedamaged

  - name: half of the runs are held, or jobs are held without a run, but not the usual few
    interval: 1m
    input_series:
      - series: htcondor_log_claims_total{installation="condor", host="half", daemon="shadow"}
        values: 0+4x20
      - series: htcondor_log_job_failures_total{installation="condor", host="half", daemon="schedd", reason="held"}
        values: 0+2x20
      - series: htcondor_log_job_failures_total{installation="condor", host="all", daemon="schedd", reason="held"}
        values: 0+2x20
      - series: htcondor_log_claims_total{installation="condor", host="busy", daemon="shadow"}
        values: 0+100x20
      - series: htcondor_log_job_failures_total{installation="condor", host="busy", daemon="schedd", reason="held"}
        values: 0+2x20
    alert_rule_test:
      - {eval_time: 8m, alertname: HTCondorJobsFailing}
      - eval_time: 20m
        alertname: HTCondorJobsFailing
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: half}
            exp_annotations:
              summary: Many jobs of an access point are held, or lose their shadow.
              description: >-
                On half, holds and shadow crashes were 50% of the runs in 15m.
              runbook_url: docs/runbooks.md#htcondorjobsfailing
          - exp_labels: {severity: warning, installation: condor, host: all}
            exp_annotations:
              summary: Many jobs of an access point are held, or lose their shadow.
              description: >-
                On all, holds and shadow crashes were 100% of the runs in 15m.
              runbook_url: docs/runbooks.md#htcondorjobsfailing
