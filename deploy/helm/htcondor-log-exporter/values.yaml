image:
  # Build it from the Dockerfile, and push it to a registry of yours.
  repository: htcondor-log-exporter
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The `pool` label: one page is sent for each pool.
pool: ""
# What `condor_config_val COLLECTOR_HOST` says. The container cannot ask HTCondor itself.
collectors: []
# The daemons' time zone, such as Europe/Berlin. If empty, the node's /etc/localtime is mounted.
timezone: ""
# More settings, as in deploy/config.example.yaml.
config: {}
# The settings of the alert rules, as in docs/tuning.md. files/alert-defaults.yaml has every key.
alerts: {}
# The name of a Secret that holds web.yaml, for --web.config.file, and the files that it names.
webConfigSecret: ""

daemonSet:
  # Turn it off to get only the monitor, rules and dashboards, for sidecars.
  enabled: true
  # The nodes' log folders. They must exist: choose the nodes that run HTCondor with nodeSelector.
  logFolders: [/var/log/condor]
  # A folder on the node, so that counters outlast the pod. If empty, a new pod starts from 0.
  stateFolder: /var/lib/htcondor-log-exporter-pod
  # With it, the probe of the collector takes the same way as the node's daemons.
  hostNetwork: false
  port: 19618
  nodeSelector:
    kubernetes.io/os: linux
  # HTCondor's nodes are often tainted, to keep other pods off them.
  tolerations:
    - operator: Exists
  affinity: {}
  priorityClassName: ""
  podAnnotations: {}
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 512Mi}

# The Prometheus operator ignores the next two unless their labels match its selectors. In kube-prometheus-stack,
# that is `release: NAME_OF_THAT_RELEASE`. Without the operator, turn both off.
podMonitor:
  enabled: true
  labels: {}
  # For nodes that come and go: they raise no alert by going away.
  ephemeral: false
  # Added to the endpoint: scheme, tlsConfig, basicAuth.
  endpoint: {}
# With several releases, leave these two on in only one.
prometheusRule:
  enabled: true
  labels: {}
dashboards:
  enabled: true
  labels:
    grafana_dashboard: "1"
  annotations: {}
