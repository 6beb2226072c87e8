# The settings of the installed service. An upgrade keeps this file. On Linux, apply a change with
# `systemctl reload htcondor-log-exporter`, or with `restart` for a new port.
# config.example.yaml explains every key: it is in /usr/share/htcondor-log-exporter, and in deploy/ of the repository.

# debug, info, warn or error.
log_level: info

# The log folders. Without this, condor_config_val is asked.
# logs:
#   - /var/log/condor
#   - /var/log/condor-ce

# The pool's collectors, as in COLLECTOR_HOST. Without this, condor_config_val is asked.
# collectors: [cm.example.org]

# The label `host`. Without this, it is the machine's full name.
# host: worker1.example.org

# The zone of the logs' time stamps, if it is not the machine's.
# timezone: Europe/Berlin

# The port is open on every interface, with neither TLS nor a password, until you change that here.
# web.example.yaml, beside config.example.yaml, explains web.yaml.
# web:
#   listen_address: 127.0.0.1:19618
#   config_file: web.yaml
