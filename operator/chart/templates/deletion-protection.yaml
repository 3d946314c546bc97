{{- /* In drop-in mode, Karmada's own webhook honours the label. */}}
{{- if and (include "karmada-py.ownsApi" .) (dig "enabled" true (.Values.deletionProtection | default dict)) }}
{{- $name := printf "%s-deletion-protection" (include "karmada-py.name" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "karmada-py.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels:
        resourcetemplate.karmada.io/deletion-protected: Always
    resourceRules:
      - {operations: [DELETE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}
    # The operator deletes these when it has finished with them.
    excludeResourceRules:
      - {operations: [DELETE], apiGroups: [work.karmada.io], apiVersions: ["*"], resources: ["*"]}
      - {operations: [DELETE], apiGroups: [apps.karmada.io], apiVersions: ["*"], resources: [workloadrebalancers]}
  matchConditions:
    - name: not-being-deleted-already
      expression: "!has(oldObject.metadata.deletionTimestamp)"
    # The host may be a member too, and the label goes along with a template.
    - name: not-a-delivered-copy
      expression: >-
        !('karmada.io/managed' in oldObject.metadata.labels && has(oldObject.metadata.annotations) &&
        'work.karmada.io/namespace' in oldObject.metadata.annotations)
    # Pods, ReplicaSets, Endpoints and the like inherit labels, and Kubernetes must be able to replace them.
    - name: not-kubernetes-removing-what-it-made
      expression: >-
        !((has(oldObject.metadata.ownerReferences) || request.resource.resource == 'endpoints') &&
        ['system:kube-', 'system:node:', 'system:serviceaccount:kube-system:']
        .exists(prefix, request.userInfo.username.startsWith(prefix)))
  validations:
    - expression: "false"
      message: >-
        this object is protected from deletion; to delete it, first remove its label
        resourcetemplate.karmada.io/deletion-protected
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "karmada-py.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
