{{- /*
The binder reserves a volume for a claim before it updates the claim. A volume has no namespace for a selector to
match, so this policy is evaluated once with each templates-only namespace as its parameter.
*/}}
{{- if and (include "karmada-py.ownsApi" .) .Values.templatesOnly.enabled (eq .Values.part "all") }}
{{- $name := printf "%s-templates-only-volumes" (include "karmada-py.name" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "karmada-py.labels" . | nindent 4 }}
spec:
  # It sees every volume of the host, and must never be why one of them is not bound.
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: Namespace}
  matchConstraints:
    resourceRules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [persistentvolumes]}
  matchConditions:
    - name: by-the-binder
      expression: >-
        request.userInfo.username in
        ['system:kube-controller-manager', 'system:serviceaccount:kube-system:persistent-volume-binder']
    - name: being-reserved
      expression: object.spec.?claimRef.?uid.hasValue() && !oldObject.spec.?claimRef.?uid.hasValue()
  validations:
    - expression: object.spec.claimRef.namespace != params.metadata.name
      message: the claim's namespace is templates-only, so it is bound on the member clusters and not here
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
  paramRef:
    selector:
      matchLabels:
        scheduling.karmada-py.io/templates-only: "true"
    parameterNotFoundAction: Allow
  validationActions: [Deny]
{{- end }}
