---
argument_specs:
  main:
    short_description: Install, configure and start htcondor-log-exporter.
    options:
      htcondor_log_exporter_deb:
        description: The deb's path on the control node, under the name that `make packages` gave it.
        type: str
      htcondor_log_exporter_rpm:
        description: The same for the rpm, which goes to the hosts that are not like Debian.
        type: str
      htcondor_log_exporter_config:
        description: The content of config.yaml. If it is empty, the exporter asks HTCondor for logs and collectors.
        type: dict
