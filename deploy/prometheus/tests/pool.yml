# A pool whose collector answers. In each test, the series without an alert are the quiet cases.
rule_files: [../rules.yml]
evaluation_interval: 30s
tests:
  - name: most hosts are refused, but not one of two
    interval: 1m
    input_series:
      - series: htcondor_log_manager_down_seconds{installation="condor", pool="most", instance="cm:19618", host="cm"}
        values: 0x10
      - series: htcondor_log_host_has_vote{installation="condor", pool="most", host="ep1"}
        values: 1x10
      - series: htcondor_log_collector_rejected_seconds{installation="condor", pool="most", host="ep1"}
        values: 1x4 300x5
      - series: htcondor_log_host_has_vote{installation="condor", pool="most", host="ep2"}
        values: 1x10
      - series: htcondor_log_collector_rejected_seconds{installation="condor", pool="most", host="ep2"}
        values: 1x4 300x5
      - series: htcondor_log_host_has_vote{installation="condor", pool="one", host="ep1"}
        values: 1x10
      - series: htcondor_log_collector_rejected_seconds{installation="condor", pool="one", host="ep1"}
        values: 1x4 300x5
      - series: htcondor_log_host_has_vote{installation="condor", pool="one", host="ep2"}
        values: 1x10
    alert_rule_test:
      - {eval_time: 4m, alertname: HTCondorPoolStopped}
      - eval_time: 7m
        alertname: HTCondorPoolStopped
        exp_alerts:
          - exp_labels: {severity: critical, pool: most, installation: condor, reason: rejected}
            exp_annotations:
              summary: The collector answers, but the pool does no work.
              description: >-
                The condor collector of pool most refuses 2 hosts, which is most of them, so the pool empties.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorpoolstopped

  - name: a negotiator that stays away, but not one that is back
    interval: 1m
    input_series:
      - series: htcondor_log_host_has_vote{installation="condor", pool="away", instance="cm:19618", host="cm"}
        values: 1x20
      - series: htcondor_log_manager_down_seconds{installation="condor", pool="away", instance="cm:19618", host="cm"}
        values: 0x20
      - series: htcondor_log_negotiator_idle_seconds{installation="condor", pool="away", instance="cm:19618", host="cm", reason="off"}
        values: 0x4 30+60x15
      - series: htcondor_log_finding_info{installation="condor", pool="away", instance="cm:19618", host="cm", cause="no_matchmaking", gist="stopped on request"}
        values: _x5 1x15
      - series: htcondor_log_host_has_vote{installation="condor", pool="back", instance="cm:19618", host="cm"}
        values: 1x20
      - series: htcondor_log_manager_down_seconds{installation="condor", pool="back", instance="cm:19618", host="cm"}
        values: 0x20
      - series: htcondor_log_negotiator_idle_seconds{installation="condor", pool="back", instance="cm:19618", host="cm", reason="off"}
        values: 0x4 30+60x7 0x7
    alert_rule_test:
      - {eval_time: 14m, alertname: HTCondorPoolStopped}
      - eval_time: 17m
        alertname: HTCondorPoolStopped
        exp_alerts:
          - exp_labels: {severity: critical, pool: away, installation: condor, reason: no_matchmaking}
            exp_annotations:
              summary: The collector answers, but the pool does no work.
              description: >-
                No condor negotiator of pool away matches jobs, so idle jobs stay idle. On cm: stopped on request.
              status_url: http://cm:19618/
              runbook_url: docs/runbooks.md#htcondorpoolstopped
