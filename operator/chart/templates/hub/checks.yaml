{{- /* Mistakes in the hub's values that the schema cannot put into words. This file makes no object. */}}
{{- if include "karmada-py.hasHub" . }}
{{- $hub := .Values.hub }}
{{- if not $hub.etcd }}
  {{- fail "hub: the defaults are missing; upgrade with --reset-then-reuse-values, not --reuse-values" }}
{{- end }}
{{- if ne .Values.mode "standalone" }}
  {{- fail "hub.enabled is for mode=standalone: in drop-in mode, the API server is Karmada's" }}
{{- end }}
{{- if or (ne .Values.part "all") .Values.kubeconfig.secretName }}
  {{- fail "hub.enabled installs an API server and connects the operator to it: leave part and kubeconfig.secretName unset" }}
{{- end }}
{{- if ne (empty $hub.etcd.external.endpoints) (empty $hub.etcd.external.secretName) }}
  {{- fail "an external etcd needs both hub.etcd.external.endpoints and hub.etcd.external.secretName" }}
{{- end }}
{{- range $hub.apiServer.extraArgs }}
  {{- if has (splitList "=" . | first) (list "--etcd-servers" "--etcd-prefix" "--etcd-servers-overrides") }}
    {{- fail "hub.apiServer.extraArgs: set hub.etcd.external instead, or a backup would miss the hub's objects" }}
  {{- end }}
{{- end }}
{{- end }}
