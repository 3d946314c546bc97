{{- /* The hub controller's rights in this cluster. None of the hub's other pods has a token for it. */}}
{{- if include "karmada-py.hasHub" . }}
{{- $self := dict "root" . "component" "controller" }}
{{- $hub := include "karmada-py.hub.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
rules:
  # RBAC cannot limit a creation to a name.
  - {apiGroups: [""], resources: [secrets, events], verbs: [create]}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      {{- range list "authorities" "etcd" "apiserver" "controller-manager" "operator" }}
      - {{ $hub }}-{{ . }}
      {{- end }}
    verbs: [get, update]
  {{- with .Values.hub.etcd.external.secretName }}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ quote . }}], verbs: [get]}
  {{- end }}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ $hub }}-status], verbs: [get, create, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [apps], resources: [statefulsets], resourceNames: [{{ $hub }}-etcd], verbs: [get, patch]}
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [{{ $hub }}-apiserver, {{ $hub }}-controller-manager, {{ include "karmada-py.name" . }}]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $hub }}-controller}
subjects:
  - {kind: ServiceAccount, name: {{ $hub }}-controller, namespace: {{ quote .Release.Namespace }}}
{{- end }}
{{- end }}
