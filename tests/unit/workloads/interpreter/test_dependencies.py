from tests.support.builders.manifests import KINDS, obj, workload


def needs(raw):
    return [f"{key.kind}/{key.name}" for key in KINDS.dependencies(raw)]


def test_finds_each_reference_of_a_pod_once():
    from_env = {"env": [{"valueFrom": {"secretKeyRef": {"name": "a"}}}], "envFrom": [{"configMapRef": {"name": "a"}}]}
    pod = {
        "serviceAccountName": "robot",
        "imagePullSecrets": [{"name": "a"}, {"name": "b"}],
        "initContainers": [from_env],
        "volumes": [
            {"projected": {"sources": [{"configMap": {"name": "b"}}, {"configMap": {"name": "kube-root-ca.crt"}}]}},
            {"csi": {"nodePublishSecretRef": {"name": "c"}}},
            {"persistentVolumeClaim": {"claimName": "data"}},
        ],
    }
    assert needs(obj("CronJob", spec={"jobTemplate": workload("Job", pod=pod)})) == [
        *("ConfigMap/a", "ConfigMap/b", "PersistentVolumeClaim/data"),
        *("Secret/a", "Secret/b", "Secret/c", "ServiceAccount/robot"),
    ]


def test_leaves_out_what_the_member_makes_itself():
    pod = {"serviceAccountName": "default", "volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}
    assert needs(workload("StatefulSet", pod=pod, volumeClaimTemplates=[{"metadata": {"name": "data"}}])) == []


def test_an_ingress_needs_its_certificates():
    assert needs(obj("Ingress", spec={"tls": [{"secretName": "cert"}, {"hosts": ["a"]}]})) == ["Secret/cert"]
