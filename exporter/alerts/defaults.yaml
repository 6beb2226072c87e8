# Every key of `alerts`, with its default. docs/alert-settings.md says what each means. A default also gives the key's
# type: a time span, a whole number, a share, true or false, labels, or text. The Helm chart reads this file too.
job: htcondor-log
labels: {}
runbook_base_url: docs/
status_url: ""

collector_down_after: 3m45s
collector_frozen_after: 75s
negotiator_unanswered_after: 200s
host_cut_off_after: 200s
log_silent_after: 4m29s
majority: 0.5
hold_after_outage: 12m
hold_after_restart: 8m

HTCondorCollectorDown: {enabled: true, severity: critical, labels: {}, for: 0s}
HTCondorPoolStopped:
  {enabled: true, severity: critical, labels: {}, for: 30s, rejected_after: 200s, no_negotiator_after: 10m,
   no_cycle_after: 30m}
HTCondorHostCannotReachCollector: {enabled: true, severity: warning, labels: {}, for: 4m}
HTCondorCollectorRedundancyLost: {enabled: true, severity: warning, labels: {}, for: 4m}
HTCondorDaemonDown: {enabled: true, severity: warning, labels: {}, for: 5m}
HTCondorDaemonCrashLooping: {enabled: true, severity: warning, labels: {}, for: 5m, window: 15m, crashes: 3}
HTCondorDaemonHung: {enabled: true, severity: warning, labels: {}, for: 5m, window: 15m}
HTCondorMisconfigured: {enabled: true, severity: warning, labels: {}, for: 5m}
HTCondorClaimsFailing:
  {enabled: true, severity: warning, labels: {}, for: 10m, window: 10m, failures: 5, share: 0.25,
   failures_with_refusals: 20, share_with_refusals: 0.75}
HTCondorNegotiationFailing: {enabled: true, severity: warning, labels: {}, for: 10m, window: 5m, failures: 2}
HTCondorNegotiationSlow: {enabled: true, severity: warning, labels: {}, for: 15m, longer_than: 10m}
HTCondorBlackHole:
  {enabled: true, severity: warning, labels: {}, for: 2m, window: 30m, failures: 10, share: 0.8, most_workers: 4}
HTCondorJobsFailing: {enabled: true, severity: warning, labels: {}, for: 5m, window: 15m, failures: 10, share: 0.25}
HTCondorAuthFailing: {enabled: true, severity: warning, labels: {}, for: 10m, window: 7m, failures: 1}
HTCondorSharedPortStalled: {enabled: true, severity: warning, labels: {}, for: 10m, window: 5m, failures: 3}
HTCondorSocketErrorsHigh: {enabled: true, severity: warning, labels: {}, for: 10m, window: 5m, per_minute: 10}
HTCondorHostErrors: {enabled: true, severity: warning, labels: {}, for: 0s, window: 10m, errors: 1}
HTCondorLogExporterDown: {enabled: true, severity: warning, labels: {}, for: 7m}
HTCondorLogExporterBlind: {enabled: true, severity: warning, labels: {}, for: 10m, behind_mebibytes: 64}
HTCondorWatchdog: {enabled: false, severity: none, labels: {}, for: 0s}
