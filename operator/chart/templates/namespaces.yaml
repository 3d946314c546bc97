{{- /* A Role needs its namespace before any member has joined. One that someone else made is left to them. */}}
{{- if and .Values.rbac.create (ne (include "karmada-py.part" .) "pods") (include "karmada-py.rules" (dict "root" . "scope" "credentials")) }}
{{- range without .Values.rbac.credentialsNamespaces .Release.Namespace }}
{{- $live := lookup "v1" "Namespace" "" . }}
{{- $notes := dig "metadata" "annotations" dict $live }}
{{- $owner := list (get $notes "meta.helm.sh/release-namespace") (get $notes "meta.helm.sh/release-name") }}
{{- if or (not $live) (deepEqual $owner (list $.Release.Namespace $.Release.Name)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote . }}
  annotations:
    {{- include "karmada-py.keep" $ | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
