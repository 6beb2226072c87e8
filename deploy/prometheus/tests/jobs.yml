# Alerts about jobs. In each test, the series without an alert are the quiet cases.
rule_files: [../rules.yml]
evaluation_interval: 1m
tests:
  - name: every run fails on one worker, and a few on another
    interval: 1m
    input_series:
      - series: htcondor_log_job_runs_total{installation="condor", host="ep1", daemon="starter"}
        values: 0x30 12x10
      - series: htcondor_log_job_failures_total{installation="condor", host="ep1", daemon="starter", reason="start"}
        values: 0x30 12x10
      - series: htcondor_log_job_runs_total{installation="condor", host="ep2", daemon="starter"}
        values: 0+10x41
      - series: htcondor_log_job_failures_total{installation="condor", host="ep2", daemon="starter", reason="start"}
        values: 0+1x41
    alert_rule_test:
      - {eval_time: 30m, alertname: HTCondorBlackHole}
      - eval_time: 35m
        alertname: HTCondorBlackHole
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep1}
            exp_annotations:
              summary: Jobs fail on one worker.
              description: >-
                About 12 runs failed on ep1 in 30m, which is nearly all of its latest. It is free again at once, and
                can use up a whole queue.
              runbook_url: docs/runbooks.md#htcondorblackhole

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
