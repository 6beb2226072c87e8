{{- define "exporter.name" -}}
{{ contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "exporter.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root, the labels to add and, if several objects share a kind, a suffix for the name. */}}
{{- define "exporter.metadata" -}}
{{- $own := dict "app.kubernetes.io/version" .root.Chart.AppVersion "app.kubernetes.io/managed-by" .root.Release.Service -}}
name: {{ list (include "exporter.name" .root) .suffix | compact | join "-" | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (dict) (.labels | default dict) (include "exporter.selector" .root | fromYaml) $own | toYaml | nindent 2 }}
{{- end }}

{{- define "exporter.config" -}}
{{- $own := dict "logs" .Values.daemonSet.logFolders }}
{{- with .Values.collectors }}{{ $_ := set $own "collectors" . }}{{ end }}
{{- with .Values.timezone }}{{ $_ := set $own "timezone" . }}{{ end }}
{{- mergeOverwrite $own .Values.config | toYaml }}
{{- end }}

{{- define "exporter.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "exporter.brokenLink" -}}
{{ fail (printf "files/%s is a link into the repository, and leads nowhere: use the chart in a whole clone with symbolic links, or what `helm package` makes of it there" .) }}
{{- end }}
