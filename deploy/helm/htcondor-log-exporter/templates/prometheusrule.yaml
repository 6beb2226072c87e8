{{- if .Values.prometheusRule.enabled }}
{{- $groups := (.Files.Get "files/rules.yml" | fromYaml).groups }}
{{- if not $groups }}{{ include "exporter.brokenLink" "rules.yml" }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "exporter.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
