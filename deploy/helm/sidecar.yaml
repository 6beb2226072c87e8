# For HTCondor that itself runs in pods: the exporter shares the pod's log volume. Needs Kubernetes 1.29.
# Install the chart as the release `condor` in the same namespace, with daemonSet.enabled=false, to have it scraped.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: access-point
spec:
  serviceName: access-point
  selector:
    matchLabels: {app.kubernetes.io/name: access-point}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: access-point
        htcondor-log-exporter/scraped-by: condor
    spec:
      initContainers:
        # restartPolicy makes it a sidecar, which starts before HTCondor and stops after it.
        - name: htcondor-log-exporter
          restartPolicy: Always
          image: htcondor-log-exporter:0.2.0
          args:
            - serve
            # Here the pod is HTCondor's machine, and one node may hold several.
            - --host=$(POD_NAME)
            - --collector=cm.example.org
            - --timezone=UTC  # that of HTCondor's container
            - /var/log/condor
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: htcondor-log, containerPort: 19618}
          # No readiness probe: an unready sidecar would take HTCondor out of its Service.
          livenessProbe:
            tcpSocket: {port: htcondor-log}
            periodSeconds: 30
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 19618
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: logs, mountPath: /var/log/condor, readOnly: true}
            - {name: exporter-state, mountPath: /var/lib/htcondor-log-exporter}
      containers:
        - name: htcondor
          image: htcondor/submit:lts
          env:
            - {name: CONDOR_HOST, value: cm.example.org}
          volumeMounts:
            - {name: logs, mountPath: /var/log/condor}
      # The state lives exactly as long as the logs that it describes.
      volumes:
        - {name: logs, emptyDir: {}}
        - {name: exporter-state, emptyDir: {}}
