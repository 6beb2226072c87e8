{{/* Fills the template of the rules as exporter/alerts/render.py does, and gives its groups as YAML. */}}
{{- define "alerts.groups" }}
  {{- $settings := include "alerts.settings" . | fromJson }}
  {{- $wanted := list }}
  {{- range .Files.Get "files/alert-template.yaml" | replace "\r\n" "\n" | splitList "\n\n" }}
    {{- $alert := regexFind `- alert: \w+` . | trimPrefix "- alert: " }}
    {{- if or (not $alert) (dig $alert "enabled" false $settings) }}{{ $wanted = append $wanted . }}{{ end }}
  {{- end }}
  {{- $text := join "\n\n" $wanted }}
  {{- $pieces := .Files.Get "files/alert-pieces.yaml" | fromYaml }}
  {{- range $name, $piece := set $pieces "status_port" (.Values.daemonSet.port | int | toString) }}
    {{- $text = replace (printf "${%s}" $name) $piece $text }}
  {{- end }}
  {{- range $blank := regexFindAll `\$\{[\w.]+(:seconds)?\}` $text -1 | uniq }}
    {{- $path := regexFind `[\w.]+` $blank | splitList "." }}
    {{- $own := eq (len $path) 2 | ternary (get $settings (first $path)) $settings }}
    {{- $value := get $own (last $path) }}
    {{- if eq (last $path) "labels" }}
      {{- $value = merge (dict "severity" $own.severity) $own.labels $settings.labels }}
    {{- else if hasSuffix ":seconds}" $blank }}
      {{- $value = include "alerts.seconds" $value }}
    {{- end }}
    {{- $text = replace $blank (kindIs "string" $value | ternary $value (toJson $value)) $text }}
  {{- end }}
  {{- $rules := fromYaml $text }}
  {{- with $rules.Error }}{{ fail (print "the alert rules are not valid YAML: " .) }}{{ end }}
  {{- $groups := list }}
  {{- range $rules.groups }}
    {{- if .rules }}{{ $groups = append $groups . }}{{ end }}
  {{- end }}
  {{- toYaml $groups }}
{{- end }}
