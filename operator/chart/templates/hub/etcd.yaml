{{- if include "karmada-py.hub.hasEtcd" . }}
{{- $etcd := .Values.hub.etcd }}
{{- $self := dict "root" . "component" "etcd" "replicas" $etcd.replicas "resources" $etcd.resources }}
{{- $name := printf "%s-etcd" (include "karmada-py.hub.name" .) }}
{{- $domain := include "karmada-py.hub.etcdDomain" . }}
{{- $members := list }}
{{- range until (int $etcd.replicas) }}
  {{- $members = append $members (printf "%s-%d=https://%s-%d.%s:2380" $name . $name . $domain) }}
{{- end }}
{{- /*
New members beside an old one would form a cluster of their own. With their number in the claim's name, Kubernetes
refuses to change it in place, and no volume ever serves a cluster of another size.
*/}}
{{- $volume := printf "data-of-%d" (int $etcd.replicas) }}
apiVersion: v1
kind: Service
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  # A member is ready only once it has found the others.
  publishNotReadyAddresses: true
  selector:
    {{- include "karmada-py.hub.selector" $self | nindent 4 }}
  ports:
    - {name: client, port: 2379}
    - {name: peer, port: 2380}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "karmada-py.hub.metadata" $self | nindent 2 }}
spec:
  replicas: {{ $etcd.replicas }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: {{ $volume }}}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $etcd.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $etcd.storage.size }}}
  {{- include "karmada-py.hub.pod" $self | nindent 2 }}
      containers:
        - name: etcd
          image: {{ quote $etcd.image }}
          command: [etcd]
          args:
            - --name=$(POD_NAME)
            - --data-dir=/var/lib/etcd/data
            - --listen-client-urls=https://0.0.0.0:2379
            - --advertise-client-urls=https://$(POD_NAME).{{ $domain }}:2379
            - --listen-peer-urls=https://0.0.0.0:2380
            - --initial-advertise-peer-urls=https://$(POD_NAME).{{ $domain }}:2380
            - --initial-cluster={{ join "," $members }}
            - --initial-cluster-token={{ $domain }}
            - --listen-metrics-urls=http://0.0.0.0:2381
            - --client-cert-auth=true
            - --trusted-ca-file=/etc/hub/etcd-ca.crt
            - --cert-file=/etc/hub/tls.crt
            - --key-file=/etc/hub/tls.key
            - --peer-client-cert-auth=true
            - --peer-trusted-ca-file=/etc/hub/etcd-ca.crt
            - --peer-cert-file=/etc/hub/tls.crt
            - --peer-key-file=/etc/hub/tls.key
            - --snapshot-count=10000
            {{- range $etcd.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: client, containerPort: 2379}
            - {name: peer, containerPort: 2380}
            - {name: metrics, containerPort: 2381}
          readinessProbe:
            httpGet: {path: "/health?exclude=NOSPACE", port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          # Five minutes without a quorum. A rollout cannot pass a member that is not ready, so this is what makes
          # members read their Secret again when they no longer trust one another.
          livenessProbe:
            httpGet: {path: "/health?exclude=NOSPACE", port: metrics}
            timeoutSeconds: 10
            failureThreshold: 30
          {{- include "karmada-py.hub.container" $self | nindent 10 }}
          volumeMounts:
            - {name: {{ $volume }}, mountPath: /var/lib/etcd}
            - {name: certificates, mountPath: /etc/hub, readOnly: true}
      volumes:
        {{- include "karmada-py.hub.certificates" $self | nindent 8 }}
{{- include "karmada-py.hub.budget" $self }}
{{- end }}
