{{- if include "karmada-py.hasWebhook" . }}
{{- $service := printf "%s-webhook" (include "karmada-py.name" .) }}
{{- if ne .Values.part "api" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $service }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "karmada-py.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "karmada-py.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
{{- end }}
{{- if ne (include "karmada-py.part" .) "pods" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "karmada-py.webhookConfiguration" . }}
  labels:
    {{- include "karmada-py.labels" . | nindent 4 }}
webhooks:
  - name: scheduler-name.scheduling.karmada-py.io
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    # The operator keeps the caBundle.
    clientConfig:
      {{- with .Values.webhook.url }}
      url: {{ quote . }}
      {{- else }}
      service: {name: {{ $service }}, namespace: {{ quote .Release.Namespace }}, path: /mutate}
      {{- end }}
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [policy.karmada.io]
        apiVersions: [v1alpha1]
        resources: [propagationpolicies, clusterpropagationpolicies]
{{- end }}
{{- end }}
