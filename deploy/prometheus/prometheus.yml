# A whole configuration for one or more pools. To add to your own, take `rule_files` and the job.
global:
  evaluation_interval: 30s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [localhost:9093]

scrape_configs:
  # The alerts rely on this name and this interval.
  - job_name: htcondor-log
    scrape_interval: 30s
    scrape_timeout: 20s
    # `htcondor-log-exporter targets` keeps a file for each pool, with the labels `pool` and, for desktops and cloud
    # workers, `ephemeral`. A file of your own in the same folder adds hosts that run no master, such as a log server:
    #   [{"targets": ["logs.example.org:19618"], "labels": {"pool": "main"}}]
    file_sd_configs:
      - files: [/var/lib/htcondor-log-targets/*.json]
    # For exporters with --web.config.file:
    # scheme: https
    # tls_config: {ca_file: /etc/prometheus/htcondor-ca.pem}
    # basic_auth: {username: prometheus, password_file: /etc/prometheus/htcondor-password}
