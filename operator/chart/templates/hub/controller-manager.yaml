{{- if include "karmada-py.hasHub" . }}
{{- $manager := .Values.hub.controllerManager }}
{{- $self := dict "root" . "component" "controller-manager" "resources" $manager.resources }}
{{- /* None of these makes a pod, a volume or an endpoint, or writes a template's status. */}}
{{- $controllers := list
  "namespace-controller"
  "garbage-collector-controller"
  "ttl-after-finished-controller"
  "clusterrole-aggregation-controller"
  "serviceaccount-token-controller"
  "bootstrap-signer-controller"
  "token-cleaner-controller"
  "certificatesigningrequest-signing-controller"
  "certificatesigningrequest-cleaner-controller"
}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
spec:
  replicas: {{ $manager.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- include "karmada-py.hub.pod" $self | nindent 2 }}
      containers:
        - name: kube-controller-manager
          image: {{ quote $manager.image }}
          command: [kube-controller-manager]
          args:
            - --kubeconfig=/etc/hub/kubeconfig
            - --controllers={{ join "," $controllers }}
            - --use-service-account-credentials=true
            - --service-account-private-key-file=/etc/hub/service-account-signer.key
            - --root-ca-file=/etc/hub/ca.crt
            - --cluster-signing-cert-file=/etc/hub/ca-signer.crt
            - --cluster-signing-key-file=/etc/hub/ca-signer.key
            - --leader-elect=true
            - --bind-address=0.0.0.0
            - --secure-port=10257
            - --profiling=false
            {{- range $manager.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 10257}
          livenessProbe:
            httpGet: {scheme: HTTPS, path: /healthz, port: https}
            timeoutSeconds: 15
            failureThreshold: 8
          readinessProbe:
            httpGet: {scheme: HTTPS, path: /healthz, port: https}
            periodSeconds: 5
            timeoutSeconds: 15
          {{- include "karmada-py.hub.container" $self | nindent 10 }}
          volumeMounts:
            - {name: certificates, mountPath: /etc/hub, readOnly: true}
      volumes:
        {{- include "karmada-py.hub.certificates" $self | nindent 8 }}
{{- end }}
