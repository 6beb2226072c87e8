# Alerts about daemons. In each test, the series without an alert are the quiet cases.
rule_files: [../rules.yml]
evaluation_interval: 1m
tests:
  - name: a daemon that stays dead, but not one that is soon back
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_failed{installation="condor", host="ep1", daemon="startd"}
        values: 0 1x10
      - series: htcondor_log_daemon_failed{installation="condor", host="ep2", daemon="startd"}
        values: 0 0 0 0 1 1 1 1 0 0 0
    alert_rule_test:
      - {eval_time: 5m, alertname: HTCondorDaemonDown}
      - eval_time: 7m
        alertname: HTCondorDaemonDown
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep1, daemon: startd}
            exp_annotations:
              summary: A daemon is down, and nobody asked for that.
              description: The condor startd on ep1 died, vanished with all of HTCondor, or did not come back with its master.
              runbook_url: docs/runbooks.md#htcondordaemondown

  - name: three crashes, but not two, and not planned restarts
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_restarts_total{installation="condor", host="ep1", daemon="startd", reason="crash"}
        values: 0x15 1 2 3x10
      - series: htcondor_log_daemon_restarts_total{installation="condor", host="ep2", daemon="startd", reason="crash"}
        values: 0x15 1 2 2x10
      - series: htcondor_log_daemon_restarts_total{installation="condor", host="ep3", daemon="startd", reason="planned"}
        values: 0+1x28
    alert_rule_test:
      - {eval_time: 17m, alertname: HTCondorDaemonCrashLooping}
      - eval_time: 24m
        alertname: HTCondorDaemonCrashLooping
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep1, daemon: startd}
            exp_annotations:
              summary: A daemon keeps crashing.
              description: The condor startd on ep1 crashed about 3 times in 15m.
              runbook_url: docs/runbooks.md#htcondordaemoncrashlooping

  - name: a silent daemon and one killed for hanging, but not a machine that is off
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_silent_seconds{installation="condor", host="ep1", daemon="startd"}
        values: _x4 240+60x8
      - series: htcondor_log_host_has_vote{installation="condor", host="ep1"}
        values: 1x12
      - series: htcondor_log_daemon_restarts_total{installation="condor", host="ap", daemon="schedd", reason="hung"}
        values: 0x2 1x9
      - series: htcondor_log_daemon_silent_seconds{installation="condor", host="off", daemon="startd"}
        values: _x4 240+60x8
      - series: htcondor_log_daemon_silent_seconds{installation="condor", host="off", daemon="master"}
        values: _x4 240+60x8
      - series: htcondor_log_host_has_vote{installation="condor", host="off"}
        values: 1x3 0x8
    alert_rule_test:
      - {eval_time: 7m, alertname: HTCondorDaemonHung}
      - eval_time: 11m
        alertname: HTCondorDaemonHung
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep1, daemon: startd}
            exp_annotations:
              summary: A daemon runs but does no work.
              description: The condor startd on ep1 has stopped touching its log, or its master has killed it for not responding.
              runbook_url: docs/runbooks.md#htcondordaemonhung
          - exp_labels: {severity: warning, installation: condor, host: ap, daemon: schedd}
            exp_annotations:
              summary: A daemon runs but does no work.
              description: The condor schedd on ap has stopped touching its log, or its master has killed it for not responding.
              runbook_url: docs/runbooks.md#htcondordaemonhung

  - name: a full disk, but not a desktop that wakes up
    interval: 1m
    input_series:
      - series: htcondor_log_host_errors_total{installation="condor", host="ap", daemon="schedd", reason="disk"}
        values: 0x4 1x5
      - series: htcondor_log_host_errors_total{installation="condor", host="desk", daemon="startd", reason="clock", ephemeral="true"}
        values: 0x4 1x5
    alert_rule_test:
      - {eval_time: 4m, alertname: HTCondorHostErrors}
      - eval_time: 6m
        alertname: HTCondorHostErrors
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ap, daemon: schedd, reason: disk}
            exp_annotations:
              summary: A daemon is short of a resource, its storage fails, or its clock jumped.
              description: The condor schedd on ap ran out of disk.
              runbook_url: docs/runbooks.md#htcondorhosterrors

  - name: errors from before the first scrape are quiet
    interval: 1m
    input_series:
      - series: htcondor_log_host_errors_total{installation="condor", host="ep", daemon="startd", reason="disk"}
        values: 7x10
    alert_rule_test:
      - {eval_time: 4m, alertname: HTCondorHostErrors}
      - {eval_time: 6m, alertname: HTCondorHostErrors}

  - name: storage, ports and the clock have words of their own, and a starter that only stands at 0 is quiet
    interval: 1m
    input_series:
      - series: htcondor_log_host_errors_total{installation="condor", host="ep", daemon="starter", reason="storage"}
        values: 0x4 1x5
      - series: htcondor_log_host_errors_total{installation="condor", host="cm", daemon="shared_port", reason="ports"}
        values: 0x4 1x5
      - series: htcondor_log_host_errors_total{installation="condor", host="ap", daemon="schedd", reason="clock"}
        values: 0x4 1x5
      - series: htcondor_log_host_errors_total{installation="condor", host="idle", daemon="starter", reason="storage"}
        values: 0x10
    alert_rule_test:
      - eval_time: 6m
        alertname: HTCondorHostErrors
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep, daemon: starter, reason: storage}
            exp_annotations:
              summary: A daemon is short of a resource, its storage fails, or its clock jumped.
              description: The condor starter on ep found a file system read-only, failing or hanging.
              runbook_url: docs/runbooks.md#htcondorhosterrors
          - exp_labels: {severity: warning, installation: condor, host: cm, daemon: shared_port, reason: ports}
            exp_annotations:
              summary: A daemon is short of a resource, its storage fails, or its clock jumped.
              description: The condor shared_port on cm found no free port, or its own port taken.
              runbook_url: docs/runbooks.md#htcondorhosterrors
          - exp_labels: {severity: warning, installation: condor, host: ap, daemon: schedd, reason: clock}
            exp_annotations:
              summary: A daemon is short of a resource, its storage fails, or its clock jumped.
              description: The condor schedd on ap saw the clock jump.
              runbook_url: docs/runbooks.md#htcondorhosterrors

  - name: a configuration error that stays, but not one that is corrected
    interval: 1m
    input_series:
      - series: htcondor_log_daemon_misconfigured{installation="condor", host="ep1", daemon="startd"}
        values: 0 1x10
      - series: htcondor_log_daemon_misconfigured{installation="condor", host="ep2", daemon="startd"}
        values: 0x3 1x3 0x3
    alert_rule_test:
      - {eval_time: 5m, alertname: HTCondorMisconfigured}
      - eval_time: 7m
        alertname: HTCondorMisconfigured
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: ep1, daemon: startd}
            exp_annotations:
              summary: A daemon has found an error in its configuration.
              description: >-
                The condor startd on ep1 logged a configuration error, and has not read a good configuration since.
              runbook_url: docs/runbooks.md#htcondormisconfigured

  - name: slow cycles, but not quick ones, or the last of a negotiator that has stopped
    interval: 1m
    input_series:
      - series: htcondor_log_negotiation_cycle_duration_seconds{installation="condor", host="cm1", daemon="negotiator"}
        values: 720x20
      - series: htcondor_log_negotiation_cycle_duration_seconds{installation="condor", host="cm2", daemon="negotiator"}
        values: 60x20
      - series: htcondor_log_negotiation_cycle_duration_seconds{installation="condor", host="cm3", daemon="negotiator"}
        values: 720x20
      - series: htcondor_log_daemon_up{installation="condor", host="cm3", daemon="negotiator"}
        values: 0x20
    alert_rule_test:
      - {eval_time: 14m, alertname: HTCondorNegotiationSlow}
      - eval_time: 17m
        alertname: HTCondorNegotiationSlow
        exp_alerts:
          - exp_labels: {severity: warning, installation: condor, host: cm1, daemon: negotiator}
            exp_annotations:
              summary: Negotiation cycles take too long.
              description: >-
                The last cycle of the condor negotiator on cm1 took 12m 0s, and free slots wait as long for a job.
              runbook_url: docs/runbooks.md#htcondornegotiationslow
