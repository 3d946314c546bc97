{{- if include "karmada-py.hasHub" . }}
{{- $server := .Values.hub.apiServer }}
{{- $self := dict "root" . "component" "apiserver" "replicas" $server.replicas "resources" $server.resources }}
apiVersion: v1
kind: Service
metadata:
  {{- include "karmada-py.hub.metadata" (merge (dict "name" (include "karmada-py.hub.name" .)) $self) | nindent 2 }}
  {{- with $server.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $server.service.type }}
  {{- with $server.service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector:
    {{- include "karmada-py.hub.selector" $self | nindent 4 }}
  ports:
    - {name: https, port: {{ $server.service.port }}, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
spec:
  replicas: {{ $server.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- include "karmada-py.hub.pod" $self | nindent 2 }}
      terminationGracePeriodSeconds: 90
      containers:
        - name: kube-apiserver
          image: {{ quote $server.image }}
          command: [kube-apiserver]
          args:
            - --bind-address=0.0.0.0
            - --secure-port=5443
            - --advertise-address=$(POD_IP)
            - --endpoint-reconciler-type=none
            - --tls-cert-file=/etc/hub/tls.crt
            - --tls-private-key-file=/etc/hub/tls.key
            - --tls-min-version=VersionTLS13
            - --client-ca-file=/etc/hub/ca.crt
            - --authorization-mode=RBAC
            - --enable-bootstrap-token-auth=true
            - --etcd-servers={{ include "karmada-py.hub.etcdEndpoints" . }}
            - --etcd-prefix={{ include "karmada-py.hub.etcdPrefix" . }}
            - --etcd-cafile=/etc/hub/etcd-ca.crt
            - --etcd-certfile=/etc/hub/etcd-client.crt
            - --etcd-keyfile=/etc/hub/etcd-client.key
            - --service-account-issuer=https://{{ include "karmada-py.hub.host" . }}
            - --service-account-key-file=/etc/hub/service-account.crt
            - --service-account-signing-key-file=/etc/hub/service-account-signer.key
            - --requestheader-client-ca-file=/etc/hub/front-proxy-ca.crt
            - --requestheader-allowed-names=front-proxy-client
            - --requestheader-username-headers=X-Remote-User
            - --requestheader-group-headers=X-Remote-Group
            - --requestheader-extra-headers-prefix=X-Remote-Extra-
            - --proxy-client-cert-file=/etc/hub/front-proxy-client.crt
            - --proxy-client-key-file=/etc/hub/front-proxy-client.key
            - --service-cluster-ip-range={{ $server.serviceRange }}
            # Whether a pod may be privileged is for the members to say.
            - --allow-privileged=true
            # No controller here would clear a claim's finalizer, or make a namespace's default ServiceAccount.
            - --disable-admission-plugins=StorageObjectInUseProtection,ServiceAccount
            - --profiling=false
            # A pod that is replaced serves until the Service has dropped it, and then sends its clients to another.
            - --shutdown-delay-duration=10s
            - --shutdown-send-retry-after=true
            - --shutdown-watch-termination-grace-period=5s
            {{- range $server.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: https, containerPort: 5443}
          startupProbe:
            httpGet: {scheme: HTTPS, path: /readyz, port: https}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          # Neither looks at etcd. All replicas share it, and while it restarts a request should wait, not be refused.
          livenessProbe:
            httpGet: {scheme: HTTPS, path: "/livez?exclude=etcd", port: https}
            timeoutSeconds: 15
            failureThreshold: 8
          readinessProbe:
            httpGet: {scheme: HTTPS, path: "/readyz?exclude=etcd&exclude=etcd-readiness", port: https}
            periodSeconds: 2
            timeoutSeconds: 15
          {{- /* The image's program file has this capability, and Linux refuses to run it without. */}}
          {{- include "karmada-py.hub.container" (merge (dict "capabilities" (list "NET_BIND_SERVICE")) $self) | nindent 10 }}
          volumeMounts:
            - {name: certificates, mountPath: /etc/hub, readOnly: true}
            {{- with $server.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- include "karmada-py.hub.certificates" $self | nindent 8 }}
        {{- with $server.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- include "karmada-py.hub.budget" $self }}
{{- end }}
