# The exporter's demo with Prometheus, Alertmanager and Grafana, all on loopback ports:
#   docker compose -f deploy/compose.yaml up --build
# Add `-f deploy/compose.logs.yaml` to follow real logs instead.
name: htcondor-log

x-locked-down: &locked-down
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  exporter:
    <<: *locked-down
    build: ..
    image: htcondor-log-exporter
    pull_policy: build
    command: [demo, "--web.listen-address=:19618"]
    read_only: true
    tmpfs: [/tmp]
    ports: ["127.0.0.1:19618:19618"]
    volumes:
      - exporter:/var/lib/htcondor-log-exporter

  prometheus:
    <<: *locked-down
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://localhost:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./container/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *locked-down
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://localhost:9093
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager

  grafana:
    <<: *locked-down
    image: grafana/grafana:12.1.0
    environment:
      # Anyone on this machine may look; there is no account, and so no default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/dashboards:/var/lib/grafana/dashboards:ro

volumes:
  exporter:
  prometheus:
  alertmanager:
