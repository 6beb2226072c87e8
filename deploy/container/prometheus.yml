# For compose.yaml, which has one exporter. A pool takes ../prometheus/prometheus.yml.
global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  - job_name: htcondor-log
    static_configs:
      - targets: [exporter:19618]
        labels: {pool: main}
