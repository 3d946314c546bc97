{{- /* The hub controller. It makes every key when it runs, so the chart renders the same each time, and holds none. */}}
{{- if include "karmada-py.hasHub" . }}
{{- $hub := .Values.hub }}
{{- $self := dict "root" . "component" "controller" "resources" $hub.controller.resources }}
{{- $name := printf "%s-controller" (include "karmada-py.hub.name" .) }}
{{- $settings := include "karmada-py.hub.settings" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
data:
  settings.yaml: |
    {{- $settings | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
spec:
  replicas: 1
  # Two releases must not take turns at installing their roles. Nothing in the hub waits for this pod.
  strategy: {type: Recreate}
  {{- $annotations := dict "checksum/settings" (sha256sum $settings) }}
  {{- include "karmada-py.hub.pod" (merge (dict "annotations" $annotations) $self) | nindent 2 }}
      serviceAccountName: {{ $name }}
      containers:
        - name: controller
          image: {{ include "karmada-py.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - hub
            - controller
            - --bind-address=:8080
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
          {{- with .Values.otlp }}
          {{- if .endpoint }}
          env:
            - {name: OTEL_SERVICE_NAME, value: karmada-py-hub}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote .endpoint }}}
            - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: {{ quote .protocol }}}
            - {name: OTEL_METRICS_EXPORTER, value: {{ ternary "otlp" "none" .metrics }}}
            {{- with .headersSecretName }}
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: headers}}
            {{- end }}
          {{- end }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 12
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- include "karmada-py.hub.container" $self | nindent 10 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/karmada-py/hub, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $hub.backup.claimName }}
            - {name: backups, mountPath: /backups}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
        # In memory, because private keys pass through it on their way into Python's TLS library.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- with $hub.backup.claimName }}
        - name: backups
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "karmada-py.hub.selector" $self | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "karmada-py.hub.metadata" (merge (dict "labels" .Values.serviceMonitor.labels) $self) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "karmada-py.hub.selector" $self | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
{{- end }}
