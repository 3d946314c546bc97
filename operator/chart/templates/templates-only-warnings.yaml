{{- /* What no admission policy can keep a host from doing. An API server that is no cluster does none of it. */}}
{{- if and (include "karmada-py.ownsApi" .) .Values.templatesOnly.enabled (eq .Values.part "all") }}
{{- $name := printf "%s-templates-only-warnings" (include "karmada-py.name" .) }}
{{- $hub := "keep the templates on a hub (the karmada-py chart's value hub.enabled=true)" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "karmada-py.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    namespaceSelector:
      matchLabels:
        scheduling.karmada-py.io/templates-only: "true"
    resourceRules:
      - {operations: [CREATE, UPDATE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], scope: Namespaced}
  matchConditions:
    - name: a-kind-that-the-host-acts-on
      expression: >-
        request.resource.group == '' ? request.resource.resource in ['pods', 'services'] :
        request.resource.group == 'networking.k8s.io' ? request.resource.resource == 'ingresses' :
        request.resource.group.contains('.') &&
        !request.resource.group.endsWith('.karmada.io') && !request.resource.group.endsWith('.karmada-py.io') &&
        !['authorization', 'certificates', 'coordination', 'discovery', 'events', 'rbac.authorization', 'resource', 'storage']
        .exists(name, request.resource.group == name + '.k8s.io')
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
  validations:
    - expression: request.resource.group != '' || request.resource.resource != 'pods'
      message: the host cluster runs this Pod too. To run it on the members only, make it a Job, or {{ $hub }}
    - expression: request.resource.group != '' || request.resource.resource != 'services' || object.spec.type != 'LoadBalancer'
      message: the host cluster may provision a load balancer for this Service too. To prevent that, leave the type ClusterIP and set it with an OverridePolicy, or {{ $hub }}
    - expression: request.resource.group != 'networking.k8s.io'
      message: an ingress controller on the host cluster may serve this Ingress too. To prevent that, name an ingress class that only the members have, or {{ $hub }}
    - expression: request.resource.group in ['', 'networking.k8s.io']
      messageExpression: >-
        "if an operator for " + request.kind.kind + " runs on the host cluster, it acts on this template too. " +
        "To prevent that, have it skip this namespace, or {{ $hub }}"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "karmada-py.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Warn]
{{- end }}
