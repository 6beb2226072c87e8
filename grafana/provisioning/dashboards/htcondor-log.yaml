apiVersion: 1
providers:
  - name: htcondor-log
    folder: HTCondor
    type: file
    disableDeletion: false
    allowUiUpdates: false
    updateIntervalSeconds: 60
    options:
      path: /var/lib/grafana/dashboards
