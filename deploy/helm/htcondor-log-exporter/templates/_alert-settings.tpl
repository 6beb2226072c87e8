{{/* The checks of exporter/config/alerts.py, for the value `alerts`. Tests give both the same values. */}}

{{/* The defaults with the site's values laid over them, as JSON. */}}
{{- define "alerts.settings" }}
  {{- $template := .Files.Get "files/alert-template.yaml" }}
  {{- $settings := .Files.Get "files/alert-defaults.yaml" | fromYaml }}
  {{- if not (contains "groups:" $template) }}{{ include "exporter.brokenLink" "alert-template.yaml" }}{{ end }}
  {{- if not $settings.job }}{{ include "exporter.brokenLink" "alert-defaults.yaml" }}{{ end }}
  {{- if hasKey (.Values.config | default dict) "alerts" }}
    {{- fail "config.alerts has no effect on the rules; move `alerts` to the top of the values" }}
  {{- end }}
  {{- include "alerts.overlay" (dict "onto" $settings "given" .Values.alerts "prefix" "" "template" $template) }}
  {{- toJson $settings }}
{{- end }}

{{- define "alerts.job" }}
  {{- (include "alerts.settings" . | fromJson).job | quote }}
{{- end }}

{{- define "alerts.seconds" }}
  {{- $total := 0 }}
  {{- range regexFindAll "[0-9]+[dhms]" . -1 }}
    {{- $unit := get (dict "d" 86400 "h" 3600 "m" 60 "s" 1) (regexFind "[dhms]" .) }}
    {{- $total = add $total (mul $unit (regexFind "[0-9]+" . | atoi)) }}
  {{- end }}
  {{- $total }}
{{- end }}

{{/* Changes `onto`, whose values give each key's type. */}}
{{- define "alerts.overlay" }}
  {{- range $key, $value := .given }}
    {{- $name := print $.prefix $key }}
    {{- if not (hasKey $.onto $key) }}
      {{- fail (printf "alerts.%s is unknown; use one of: %s" $name (keys $.onto | sortAlpha | join ", ")) }}
    {{- end }}
    {{- $default := get $.onto $key }}
    {{- $text := kindIs "string" $value | ternary $value (toJson $value) }}
    {{- $wanted := "" }}
    {{- if kindIs "map" $default }}
      {{- if not (or (kindIs "map" $value) (kindIs "invalid" $value)) }}
        {{- $wanted = "a mapping of keys to values" }}
      {{- else if eq $key "labels" }}
        {{- include "alerts.checkLabels" (dict "name" $name "labels" $value) }}
        {{- $_ := set $.onto $key ($value | default dict) }}
      {{- else }}
        {{- include "alerts.overlay" (dict "onto" $default "given" $value "prefix" (print $key ".") "template" $.template) }}
      {{- end }}
    {{- else if kindIs "bool" $default }}
      {{- if not (kindIs "bool" $value) }}{{ $wanted = "true or false" }}{{ end }}
      {{- $_ := set $.onto $key $value }}
    {{- else if kindIs "invalid" $value }}
      {{- if $default }}{{ $wanted = "a value" }}{{ end }}
    {{- else if ne $text (toString $default) }}
      {{- if eq $key "job" }}
        {{- if not (regexMatch `^\w[\w ./:-]*$` $text) }}{{ $wanted = "a job name of letters, digits and _ . / : -" }}{{ end }}
      {{- else if hasSuffix "_url" $key }}
        {{- if not (regexMatch `^https?://[\w.:\[\]-]+(/[\w.~%/:@+,=-]*)?$` $text) }}
          {{- $wanted = "http:// or https://, a host and a path, with no password, space, ? or #" }}
        {{- else if eq $key "runbook_base_url" }}
          {{- $text = print (trimSuffix "/" $text) "/" }}
        {{- end }}
      {{- else if eq $key "severity" }}
        {{- $isSlip := and (regexMatch `(?i)^(cr.{3,6}l|wa.{3,5}g)$` $text) (not (has $text (list "critical" "warning"))) }}
        {{- if or $isSlip (not (regexMatch `^[\w-]{1,63}$` $text)) }}{{ $wanted = "one word, such as critical, warning or info" }}{{ end }}
      {{- else if kindIs "string" $default }}
        {{- $text = regexMatch `^\d+$` $text | ternary (print $text "s") $text }}
        {{- $isSpan := regexMatch `^(\d{1,9} ?d ?)?(\d{1,9} ?h ?)?(\d{1,9} ?m ?)?(\d{1,9} ?s ?)?$` $text }}
        {{- $text = nospace $text }}
        {{- $isRange := regexMatch (printf `(\[|offset )\$\{%s\}` $name) $.template }}
        {{- $least := eq $key "for" | ternary 0 ($isRange | ternary 60 1) }}
        {{- $seconds := include "alerts.seconds" $text | atoi }}
        {{- if or (not $text) (not $isSpan) (lt $seconds $least) (gt $seconds 2592000) }}
          {{- $wanted = printf "a time span from %ds to 30d, such as 300, 5m or 3m45s" $least }}
        {{- end }}
      {{- else if contains "." (toJson $default) }}
        {{- if not (regexMatch `^(0|0?\.\d{1,4}|1(\.0+)?)$` $text) }}
          {{- $wanted = "a share from 0 to 1 with up to four decimals, such as 0.25" }}
        {{- else if and (eq $key "majority") (hasPrefix "1" $text) }}
          {{- $wanted = "a share under 1, since more than all hosts can never fail" }}
        {{- end }}
      {{- else if not (regexMatch `^[1-9]\d{0,8}$` $text) }}
        {{- $wanted = "a whole number of at least 1" }}
      {{- end }}
      {{- $_ := set $.onto $key $text }}
    {{- end }}
    {{- if $wanted }}{{ fail (printf "alerts.%s cannot be %s; write %s" $name (toJson $value) $wanted) }}{{ end }}
  {{- end }}
{{- end }}

{{- define "alerts.checkLabels" }}
  {{- $identifying := splitList " " "alertname alertstate pool installation host daemon reason instance job collector ephemeral" }}
  {{- range $label, $value := .labels }}
    {{- $problem := "" }}
    {{- if or (hasPrefix "__" $label) (not (regexMatch `^[a-zA-Z_]\w*$` $label)) }}
      {{- $problem = "cannot name a label; use letters, digits and _, and start with a letter" }}
    {{- else if eq $label "severity" }}
      {{- $problem = "has a key of its own; set it under an alert's name, beside `labels`" }}
    {{- else if has $label $identifying }}
      {{- $problem = "tells one alert from another; choose another name" }}
    {{- else if not (and (kindIs "string" $value) (regexMatch `^[^{}\pC\p{Zl}\p{Zp}]{1,253}$` (toString $value))) }}
      {{- $problem = "must be one short line of text in quotes, without { and }" }}
    {{- end }}
    {{- if $problem }}{{ fail (printf "alerts.%s.%s %s" $.name $label $problem) }}{{ end }}
  {{- end }}
{{- end }}
