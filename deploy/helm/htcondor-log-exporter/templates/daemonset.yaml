{{- $set := .Values.daemonSet }}
{{- if $set.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "exporter.metadata" (dict "root" .) | nindent 2 }}
data:
  config.yaml: |
    {{- include "exporter.config" . | nindent 4 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "exporter.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "exporter.selector" . | nindent 6 }}
  updateStrategy:
    # No surge: two pods on a node would want the same state folder.
    rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}
  template:
    metadata:
      labels:
        {{- include "exporter.selector" . | nindent 8 }}
        htcondor-log-exporter/scraped-by: {{ .Release.Name | quote }}
      annotations:
        {{- merge (dict "checksum/config" (include "exporter.config" . | sha256sum)) $set.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- if $set.hostNetwork }}
      hostNetwork: true
      dnsPolicy: Default
      {{- end }}
      {{- range $key, $value := merge (pick $set "nodeSelector" "tolerations" "affinity" "priorityClassName") (pick .Values "imagePullSecrets") }}
      {{- with $value }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 19618
        runAsGroup: 19618
        fsGroup: 19618
        seccompProfile: {type: RuntimeDefault}
      {{- if $set.stateFolder }}
      initContainers:
        # The kubelet makes the folder as root, and fsGroup does not apply to a hostPath.
        - name: own-state
          {{- include "exporter.image" . | nindent 10 }}
          command: [chown, "19618:19618", /var/lib/htcondor-log-exporter]
          resources:
            {{- toYaml $set.resources | nindent 12 }}
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/htcondor-log-exporter}
      {{- end }}
      containers:
        - name: exporter
          {{- include "exporter.image" . | nindent 10 }}
          args:
            - serve
            - --config=/etc/htcondor-log-exporter/config/config.yaml
            - --host=$(NODE_NAME)
            - --web.listen-address=:{{ $set.port }}
            {{- if .Values.webConfigSecret }}
            - --web.config.file=/etc/htcondor-log-exporter/web/web.yaml
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: htcondor-log, containerPort: {{ $set.port }}}
          livenessProbe:
            {{- if .Values.webConfigSecret }}
            # The kubelet has neither the password nor a client certificate.
            tcpSocket: {port: htcondor-log}
            {{- else }}
            httpGet: {port: htcondor-log, path: /-/healthy}
            {{- end }}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          # So that an update that does not start goes no further than its first nodes.
          readinessProbe:
            tcpSocket: {port: htcondor-log}
          resources:
            {{- toYaml $set.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/htcondor-log-exporter}
            - {name: config, mountPath: /etc/htcondor-log-exporter/config, readOnly: true}
            {{- range $number, $folder := $set.logFolders }}
            - {name: logs-{{ $number }}, mountPath: {{ quote $folder }}, readOnly: true, mountPropagation: HostToContainer}
            {{- end }}
            {{- if not .Values.timezone }}
            - {name: localtime, mountPath: /etc/localtime, readOnly: true}
            {{- end }}
            {{- if .Values.webConfigSecret }}
            - {name: web, mountPath: /etc/htcondor-log-exporter/web, readOnly: true}
            {{- end }}
      volumes:
        - name: state
          {{- if $set.stateFolder }}
          hostPath: {path: {{ quote $set.stateFolder }}, type: DirectoryOrCreate}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: config
          configMap: {name: {{ include "exporter.name" . | quote }}}
        {{- range $number, $folder := $set.logFolders }}
        - name: logs-{{ $number }}
          hostPath: {path: {{ quote $folder }}, type: Directory}
        {{- end }}
        {{- if not .Values.timezone }}
        - name: localtime
          hostPath: {path: /etc/localtime, type: File}
        {{- end }}
        {{- with .Values.webConfigSecret }}
        - name: web
          secret: {secretName: {{ quote . }}, defaultMode: 288}  # 0440
        {{- end }}
{{- end }}
