{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "exporter.metadata" (dict "root" $ "labels" $.Values.dashboards.labels "suffix" (base $path | trimSuffix ".json")) | nindent 2 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  # Grafana's sidecar puts the dashboards of all charts into one folder.
  htcondor-log-{{ base $path }}: |
    {{- $.Files.Get $path | trim | nindent 4 }}
{{- else }}
{{- include "exporter.brokenLink" "dashboards" }}
{{- end }}
{{- end }}
