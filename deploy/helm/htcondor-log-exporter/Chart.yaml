apiVersion: v2
name: htcondor-log-exporter
description: Counts failures in the HTCondor daemon logs of each node, with alerts and dashboards
type: application
version: 0.2.0
appVersion: "0.2.0"
keywords: [htcondor, prometheus, exporter]
