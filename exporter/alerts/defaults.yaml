# Every key of the configuration's section `alerts`, with its default. A default also gives the key's type. The Helm
# chart reads this file too.
#
# - A time span is seconds, or written as 225s, 3m45s, 2h or 1d, up to 30d. Only `for` may be 0. One over which a rule
#   looks back, such as a `window` or `collector_down_after`, is at least 1m, which is two scrapes.
# - A share is a number from 0 to 1, and a count is a whole number of at least 1.
# - A label's value is plain text without { and }. Its name cannot be one that tells alerts apart, such as `host`.
# - A URL starts with http:// or https://, and has no password, space, ? or #.
#
# Every alert has these four keys:
#   enabled   With false, the alert is left out.
#   severity  One word. The shipped routing pages for `critical`.
#   labels    Added to this alert. They take precedence over those for all alerts.
#   for       How long the condition must hold before the alert fires. It adds to the other times.

job: htcondor-log  # The `job_name` under which Prometheus scrapes the exporters. The chart's PodMonitor takes it too.
labels: {}  # Labels for all alerts.
runbook_base_url: docs/  # The URL of the folder that holds runbooks.md.
status_url: ""  # The status page that alerts and dashboards link to, with ?pool=NAME added. If empty, an exporter's.

collector_down_after: 3m45s  # How long a stopped collector may stay away before it pages.
collector_frozen_after: 75s  # How long a running collector may leave the probe unanswered.
negotiator_unanswered_after: 200s  # How long it may leave the negotiator beside it unanswered.
host_cut_off_after: 200s  # How long a host must fail to reach a collector before it counts as cut off.
log_silent_after: 4m29s  # How long a daemon may leave its log untouched. Under 4 touch intervals it has no effect.
majority: 0.5  # More than this share of the hosts counts as most of them. It must be under 1.
hold_after_outage: 12m  # How long the warnings that an outage explains are held back after it.
hold_after_restart: 8m  # The same, after a restart of the collector.

# No collector answers, by the times above.
HTCondorCollectorDown:
  enabled: true
  severity: critical
  labels: {}
  for: 0s

# The collector answers, and the pool still does no work.
HTCondorPoolStopped:
  enabled: true
  severity: critical
  labels: {}
  for: 30s
  rejected_after: 200s  # How long the collector may keep refusing most hosts' startd or schedd.
  no_negotiator_after: 10m  # How long every negotiator may be off or frozen.
  no_cycle_after: 30m  # How long a running negotiator may end no cycle.
  no_daemon_after: 10m  # How long all schedds, or all startds, may be down unasked.

# A host has failed to reach every collector for `host_cut_off_after`.
HTCondorHostCannotReachCollector:
  enabled: true
  severity: warning
  labels: {}
  for: 4m

# Most hosts fail in that way with one collector, and not with all.
HTCondorCollectorRedundancyLost:
  enabled: true
  severity: warning
  labels: {}
  for: 4m

# A daemon is down, and nobody asked for that.
HTCondorDaemonDown:
  enabled: true
  severity: warning
  labels: {}
  for: 5m

# A daemon keeps crashing.
HTCondorDaemonCrashLooping:
  enabled: true
  severity: warning
  labels: {}
  for: 5m
  window: 15m  # The time in which crashes are counted.
  crashes: 3  # The fewest in that time.

# A log is untouched for `log_silent_after`, unless all of the host's are. Or the master killed the daemon as hung.
HTCondorDaemonHung:
  enabled: true
  severity: warning
  labels: {}
  for: 5m
  window: 15m  # How long a kill by the master counts. Keep it above `for`.

# A daemon has logged a configuration error, and read no good configuration since.
HTCondorMisconfigured:
  enabled: true
  severity: warning
  labels: {}
  for: 5m

# A large share of a daemon's claims fail.
HTCondorClaimsFailing:
  enabled: true
  severity: warning
  labels: {}
  for: 10m
  window: 10m  # The time in which claims are counted.
  failures: 5  # The fewest failures, without claims that policy refused.
  share: 0.25  # The share of all claims that those must exceed.
  failures_with_refusals: 20  # Or else the fewest failures of any kind.
  share_with_refusals: 0.75  # The share that those must exceed.

# The negotiator aborts cycles, or skips submitters.
HTCondorNegotiationFailing:
  enabled: true
  severity: warning
  labels: {}
  for: 10m
  window: 5m  # The time in which they are counted.
  failures: 2  # The fewest of either kind in that time.

# The last negotiation cycle took too long.
HTCondorNegotiationSlow:
  enabled: true
  severity: warning
  labels: {}
  for: 15m
  longer_than: 10m  # How long a cycle may take.

# An exporter's comparison of runs blames a worker. The alert's `host` is that worker.
HTCondorBlackHole:
  enabled: true
  severity: warning
  labels: {}
  for: 1m

# An access point has jobs waiting, and none starts or runs. A pool that is full, drained or empty does not count.
HTCondorJobsNotStarting:
  enabled: true
  severity: warning
  labels: {}
  for: 0s
  waiting_for: 10m  # How long that may go on.

# A schedd could not read all of its job queue.
HTCondorJobQueueDamaged:
  enabled: true
  severity: warning
  labels: {}
  for: 0s
  window: 1h  # How long the alert lasts.

# An access point has many shadow crashes and holds. Holds by a person do not count.
HTCondorJobsFailing:
  enabled: true
  severity: warning
  labels: {}
  for: 5m
  window: 15m  # The time in which they are counted.
  failures: 10  # The fewest in that time.
  share: 0.25  # The share of the runs that those must exceed.

# A daemon keeps logging failed authentications or denials.
HTCondorAuthFailing:
  enabled: true
  severity: warning
  labels: {}
  for: 10m
  window: 7m  # The time in which they are counted. Keep it above 5m; slower updates are allowed for.
  failures: 1  # The fewest in that time.

# The shared port drops connections that it cannot hand on.
HTCondorSharedPortStalled:
  enabled: true
  severity: warning
  labels: {}
  for: 10m
  window: 5m  # The time in which they are counted.
  failures: 3  # The fewest in that time.

# A daemon has many socket errors.
HTCondorSocketErrorsHigh:
  enabled: true
  severity: warning
  labels: {}
  for: 10m
  window: 5m  # The time over which the rate is taken.
  per_minute: 10  # The rate that it must exceed.

# Disk, descriptors, memory or ports are short, a file system is read-only, fails or hangs, or the clock jumped.
HTCondorHostErrors:
  enabled: true
  severity: warning
  labels: {}
  for: 0s
  window: 10m  # The time in which errors are counted, and so how long the alert lasts.
  errors: 1  # The fewest in that time.

# The scrape fails, or the textfile is 2 minutes old; not if the host's work was last seen stopped on purpose.
HTCondorLogExporterDown:
  enabled: true
  severity: warning
  labels: {}
  for: 7m

# An exporter has no log, cannot read one, has stalled, is not ready, is behind, lost a file, reached a limit, or met a
# bug.
HTCondorLogExporterBlind:
  enabled: true
  severity: warning
  labels: {}
  for: 10m
  behind_mebibytes: 64  # How far it may fall behind its logs.

# No exporter is a target at all, or none of a pool that had some in the last day.
HTCondorLogExporterMissing:
  enabled: true
  severity: warning
  labels: {}
  for: 10m

# It always fires, for a dead man's switch.
HTCondorWatchdog:
  enabled: false
  severity: none
  labels: {}
  for: 0s
