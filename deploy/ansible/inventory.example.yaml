---
htcondor:
  hosts:
    n[0001:2000].example.org:
  vars:
    # Or htcondor_log_exporter_deb. To upgrade or go back, name another file. Keep its name, which gives the version.
    htcondor_log_exporter_rpm: /srv/dist/htcondor-log-exporter-0.2.0-1.x86_64.rpm
    # Optional: the content of config.yaml. It is checked on each host, so put the files that it names in place first.
    htcondor_log_exporter_config:
      collectors: [cm.example.org]
