# Alerts about counted failures. In each test, the series without an alert are the quiet cases.
rule_files: [../rules.yml]
evaluation_interval: 1m
tests:
  - name: claims fail by share and by number, and refusals only when nearly all are refused
    interval: 1m
    input_series:
      - series: htcondor_log_claims_total{installation="condor", host="broken", daemon="schedd"}
        values: 0+5x25
      - series: htcondor_log_claim_failures_total{installation="condor", host="broken", daemon="schedd", stage="request", reason="network"}
        values: 0+5x25
      - series: htcondor_log_claims_total{installation="condor", host="refused", daemon="schedd"}
        values: 0+1x25
      - series: htcondor_log_claim_failures_total{installation="condor", host="refused", daemon="schedd", stage="request", reason="refused"}
        values: 0+9x25
      - series: htcondor_log_claims_total{installation="condor", host="busy", daemon="schedd"}
        values: 0+50x25
      - series: htcondor_log_claim_failures_total{installation="condor", host="busy", daemon="schedd", stage="request", reason="refused"}
        values: 0+50x25
      - series: htcondor_log_claims_total{installation="condor", host="large", daemon="schedd"}
        values: 0+100x25
      - series: htcondor_log_claim_failures_total{installation="condor", host="large", daemon="schedd", stage="request", reason="network"}
        values: 0+5x25
      - series: htcondor_log_claims_total{installation="condor", host="idle", daemon="schedd"}
        values: 0+0x25
      - series: htcondor_log_claim_failures_total{installation="condor", host="idle", daemon="schedd", stage="request", reason="network"}
        values: 0x4 1x4 2x4 3x4 4x5
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorClaimsFailing}
      - eval_time: 25m
        alertname: HTCondorClaimsFailing
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: broken, daemon: schedd}
            exp_annotations:
              summary: A large share of claims fail.
              description: 50% of the claims that the condor schedd on broken saw in 10m failed.
              runbook_url: docs/runbooks.md#htcondorclaimsfailing
          - exp_labels: {severity: warning, installation: condor, host: refused, daemon: schedd}
            exp_annotations:
              summary: A large share of claims fail.
              description: 90% of the claims that the condor schedd on refused saw in 10m failed.
              runbook_url: docs/runbooks.md#htcondorclaimsfailing

  - name: a schedd that is skipped in every cycle, but not during its restart
    interval: 1m
    input_series:
      - series: htcondor_log_negotiation_failures_total{installation="condor", host="cm1", daemon="negotiator", reason="schedd"}
        values: 0+1x15
      - series: htcondor_log_negotiation_failures_total{installation="condor", host="cm2", daemon="negotiator", reason="schedd"}
        values: 0x8 10 20 30x4
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorNegotiationFailing}
      - eval_time: 14m
        alertname: HTCondorNegotiationFailing
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: cm1, daemon: negotiator, reason: schedd}
            exp_annotations:
              summary: Negotiation keeps failing.
              description: The condor negotiator on cm1 keeps skipping submitters whose schedd fails.
              runbook_url: docs/runbooks.md#htcondornegotiationfailing

  - name: denials that go on, but not one burst
    interval: 1m
    input_series:
      - series: htcondor_log_auth_failures_total{installation="condor", host="ep", daemon="startd", reason="denied"}
        values: 0+1x15
      - series: htcondor_log_auth_failures_total{installation="condor", host="ap", daemon="schedd", reason="authentication"}
        values: 0x8 500x6
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorAuthFailing}
      - eval_time: 14m
        alertname: HTCondorAuthFailing
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep, daemon: startd}
            exp_annotations:
              summary: Connections keep failing authentication or being denied.
              description: The condor startd on ep logged about 7 connections in 7m that failed authentication or were denied.
              runbook_url: docs/runbooks.md#htcondorauthfailing

  - name: many socket errors, but not the usual few
    interval: 1m
    input_series:
      - series: htcondor_log_socket_errors_total{installation="condor", host="ap1", daemon="schedd", op="connect", reason="timeout"}
        values: 0+10x15
      - series: htcondor_log_socket_errors_total{installation="condor", host="ap1", daemon="schedd", op="read", reason="closed"}
        values: 0+10x15
      - series: htcondor_log_socket_errors_total{installation="condor", host="ap2", daemon="schedd", op="read", reason="closed"}
        values: 0+5x15
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorSocketErrorsHigh}
      - eval_time: 15m
        alertname: HTCondorSocketErrorsHigh
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ap1, daemon: schedd}
            exp_annotations:
              summary: A daemon has many socket errors.
              description: The condor schedd on ap1 has 20 failed connects, reads and writes a minute.
              runbook_url: docs/runbooks.md#htcondorsocketerrorshigh

  - name: connections that are dropped all the time, but not during a restart
    interval: 1m
    input_series:
      - series: htcondor_log_shared_port_failures_total{installation="condor", host="ap1", daemon="shared_port", reason="busy"}
        values: 0+2x15
      - series: htcondor_log_shared_port_failures_total{installation="condor", host="ap2", daemon="shared_port", reason="dead"}
        values: 0x8 50 100x5
      - series: htcondor_log_shared_port_failures_total{installation="condor", host="ap3", daemon="shared_port", reason="dead"}
        values: 0+2x15
      - series: htcondor_log_daemon_state{installation="condor", host="ap3", daemon="schedd", state="stopped"}
        values: 1x15
    alert_rule_test:
      - {eval_time: 9m, alertname: HTCondorSharedPortStalled}
      - eval_time: 14m
        alertname: HTCondorSharedPortStalled
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ap1, daemon: shared_port}
            exp_annotations:
              summary: The shared port cannot hand connections to a daemon.
              description: The condor shared_port daemon on ap1 dropped about 10 connections in 5m, because a daemon behind it is dead or busy.
              runbook_url: docs/runbooks.md#htcondorsharedportstalled

  - name: total failure is 100 %, whether the claims were counted as accepted or not
    interval: 1m
    input_series:
      - series: htcondor_log_claims_total{installation="condor", host="ep", daemon="startd"}
        values: 0+5x25
      - series: htcondor_log_claim_failures_total{installation="condor", host="ep", daemon="startd", stage="activate", reason="other"}
        values: 0+5x25
      - series: htcondor_log_claims_total{installation="condor", host="ap", daemon="shadow"}
        values: 0x25
      - series: htcondor_log_claim_failures_total{installation="condor", host="ap", daemon="shadow", stage="activate", reason="network"}
        values: 0+5x25
    alert_rule_test:
      - eval_time: 25m
        alertname: HTCondorClaimsFailing
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep, daemon: startd}
            exp_annotations:
              summary: A large share of claims fail.
              description: >-
                100% of the claims that the condor startd on ep saw in 10m failed.
              runbook_url: docs/runbooks.md#htcondorclaimsfailing
          - exp_labels: {severity: warning, installation: condor, host: ap, daemon: shadow}
            exp_annotations:
              summary: A large share of claims fail.
              description: >-
                100% of the claims that the condor shadow on ap saw in 10m failed.
              runbook_url: docs/runbooks.md#htcondorclaimsfailing
