{{- if .Values.podMonitor.enabled }}
{{- $endpoint := .Values.podMonitor.endpoint }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "exporter.metadata" (dict "root" . "labels" .Values.podMonitor.labels) | nindent 2 }}
spec:
  # A label of its own, which HTCondor's pods can carry too when they have the sidecar.
  selector:
    matchLabels:
      htcondor-log-exporter/scraped-by: {{ .Release.Name | quote }}
  podMetricsEndpoints:
    - {{- mergeOverwrite (dict "port" "htcondor-log" "interval" "30s" "scrapeTimeout" "20s") (omit $endpoint "relabelings") | toYaml | nindent 6 }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "alerts.job" . }}}
        # Not the address, and no `pod`: a new pod on the same node must go on with the same series.
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
        - action: replace
          targetLabel: instance
          sourceLabels: [__meta_kubernetes_pod_controller_kind, __meta_kubernetes_pod_container_name, __meta_kubernetes_pod_node_name]
          regex: DaemonSet;exporter;(.+)
        - {action: labeldrop, regex: pod|container}
        {{- with .Values.pool }}
        - {action: replace, targetLabel: pool, replacement: {{ quote . }}}
        {{- end }}
        {{- if .Values.podMonitor.ephemeral }}
        - {action: replace, targetLabel: ephemeral, replacement: "true"}
        {{- end }}
        {{- with $endpoint.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
