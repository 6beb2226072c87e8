# The settings of the installed service; docs/configuration.md describes them all.
# With none, the exporter asks condor_config_val for the log folder and the collectors.

log_level: info

# logs:
#   - /var/log/condor
#   - /var/log/condor-ce
# collectors: [cm.example.org]
# web:
#   config_file: web.yaml  # TLS and passwords; see docs/security.md
