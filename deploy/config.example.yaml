# Every key of the configuration file. Those that are set here have their defaults; those behind # are examples.
# Copy only what you change. A flag that is named beside a key takes precedence over it.

# The PATHs to read. Default: the LOG of HTCondor and of HTCondor-CE, else /var/log/condor or C:\condor\log. PATHs on
# the command line replace this list, but one that is also listed keeps the settings of its entry.
#logs:
#  - /var/log/condor
#  # An entry can have its own host, timezone, time_format, names, collectors and collector_port.
#  - path: /srv/ce-logs
#    # The label that keeps a second set of daemons on one host apart. Default: condor-ce for a folder of that name,
#    # else condor. Any but condor takes only the collectors of its own entry.
#    installation: condor-ce
#    # The files are copied here, as by rsync, so their times give no heartbeat. Default: false, until they show it.
#    copies: true

# The label `host` (--host). Default: this machine's full name, in lower case.
#host: ap.example.org

# The zone in which the daemons write their time stamps (--timezone): Europe/Berlin, UTC or +01:00, for example.
timezone: local

# DEBUG_TIME_FORMAT, or a list of them, where HTCondor cannot be asked.
# HTCondor's own forms, ISO 8601 and `Mar 30 14:00:00` need no setting.
#time_format: '%d.%m.%Y %H:%M:%S'

# Patterns of file names, each with its daemon or `ignore`.
#names: {'queue*.log': schedd, 'StarterLog.*': ignore}

# The pool's collectors (--collector), written as in COLLECTOR_HOST: HOST, HOST:PORT or [IPv6]:PORT, also with
# ?sock=NAME or ?alias=NAME, or inside <>. Port 0 matches any port of that host, and is not probed.
# Default: `condor_config_val COLLECTOR_HOST`, unless a PATH on the command line is not HTCondor's own.
#collectors: [cm1.example.org, cm2.example.org]

# The port of a collector that is listed without one. Default: 9618, or COLLECTOR_PORT if HTCondor names the collectors.
#collector_port: 9619

# Look up the collectors' addresses in the background, since some log lines give only those.
resolve_collectors: true

# The pool's longest UPDATE_INTERVAL. A collector counts as reachable again after this long, plus 30 s, without a
# failure. The timers of `diagnose` follow it too. Default: HTCondor's answer, else the rhythm of the logs, else 300.
#update_interval: 900

# Whether `serve` probes the collectors: on, off, or auto for a pace that fits the host.
probe: auto

# A Prometheus through which `diagnose` and the status page find the whole pool (--prometheus). With it, `serve` also
# runs where it finds no logs at its start.
#prometheus: http://prometheus.example.org:9090
# The exporters' job there (--prometheus.job). Default: alerts.job.
#prometheus_job: htcondor-log
# TLS and passwords for asking the exporters and Prometheus (--http.config.file).
#http_config_file: client.yaml
# The same for Prometheus alone, if it differs (--prometheus.http.config.file).
#prometheus_http_config_file: prometheus-client.yaml

# Where `serve` keeps its checkpoint (--state-dir). Default: systemd's StateDirectory, else htcondor-log-exporter in
# %LOCALAPPDATA% (Windows), $XDG_STATE_HOME, /var/lib (root), ~/Library/Application Support (macOS) or ~/.local/state.
#state_dir: state

# On a first start, count what is already in the logs (--from-start). Otherwise it only sets the gauges.
from_start: false

# Write the metrics to this *.prom file for node_exporter (--textfile). No port opens then, unless listen_address is set.
#textfile: htcondor_log.prom

# How much the exporter says of itself (--log.level): debug, info, warn or error.
log_level: info

# How lines are searched: auto uses Hyperscan where it runs; re is slower, with the same results.
scanner: auto

web:
  # One or more of :PORT, HOST:PORT and [IPv6]:PORT (--web.listen-address).
  listen_address: :19618
  # TLS and passwords (--web.config.file); see web.example.yaml.
  #config_file: web.yaml
  # Allow POST /-/reload (--web.enable-lifecycle).
  enable_lifecycle: false
  # Quote log lines on the status page even without authentication (--web.show-log-lines).
  show_log_lines: false

limits:
  # Values of the label `peer` for each daemon. The rest count as `other`.
  peers: 40
  # Collectors that are not configured, for each daemon. The one that failed longest ago gives way.
  collectors: 16
  # What a line has beyond this is not read.
  line_bytes: 65536
  # Processes of one log, such as shadows, with a failure under way; also the connections that one
  # process waits for. Beyond it a failure can count twice, and htcondor_log_limit_overflows_total rises.
  pending_processes: 100000
  # Running jobs that an access point follows, to compare their workers. Beyond it the oldest are left out, and
  # htcondor_log_limit_overflows_total rises.
  open_runs: 100000
  # Logs that `serve` follows for one host. Job logs never keep a daemon's log out.
  logs_per_host: 2000
  # Host folders that `serve` follows.
  hosts: 10000
  # How long `serve` keeps the series of a host whose logs have gone. If they are missing at a start, its counters are
  # kept for as long but not shown, and only the status page warns of it.
  host_expiry: 86400

# Your own rules for log lines; see docs/configuration.md.
rules: []

# The settings of the alert rules that the command `rules` prints; see docs/tuning.md.
alerts: {}
