"""The webhook as a service: replicas, certificates, permissions and outages."""

import base64
import json
import socket
import ssl

import pytest
import urllib3
from cryptography import x509

from karmada_py.sandbox.errors import SandboxError
from karmada_py.sandbox.process import LOOPBACK, Port
from tests.support.accounts import account_kubeconfig, granted
from tests.support.builders import DUPLICATED, policy
from tests.support.harness import eventually, metric, ref
from tests.support.webhook import CONFIGURATION, OURS, TAKEN, installed_webhook

SCHEDULER = "--controllers=scheduler"
NO_WEBHOOK_RIGHTS = [
    {"apiGroups": [f"{group}.karmada.io" for group in ("cluster", "policy", "work")], "resources": ["*"]},
    {"apiGroups": ["scheduling.karmada-py.io", "coordination.k8s.io"], "resources": ["*"]},
]


@pytest.fixture
def webhook(plane):
    with installed_webhook(plane) as webhook:
        yield webhook


@pytest.fixture
def narrow(plane):
    """A kubeconfig whose only rights for the webhook are the example's."""
    with granted(plane, OURS, [{**rule, "verbs": ["*"]} for rule in NO_WEBHOOK_RIGHTS]):
        yield account_kubeconfig(plane, OURS)


def bundle(plane):
    encoded = plane.get(CONFIGURATION)["webhooks"][0]["clientConfig"]["caBundle"]
    return x509.load_pem_x509_certificates(base64.b64decode(encoded))


def served(port):
    return x509.load_pem_x509_certificate(ssl.get_server_certificate((LOOPBACK, port.number)).encode())


def test_leader_and_standby_both_serve_and_policies_pass_when_neither_does(webhook, plane, narrow, start_operator):
    flags, second_port = (SCHEDULER, "--leader-elect", "--leader-elect-resource-name=admission"), Port()
    leader = start_operator(*flags, config=webhook.config(), kubeconfig=narrow)
    eventually(lambda: metric(leader, "karmada_operator_leader"), 1)
    standby = start_operator(*flags, config=webhook.config(second_port), kubeconfig=narrow)
    assert set(bundle(plane)) == {served(webhook.port), served(second_port)}
    webhook.wait_until_called()

    webhook.route_to(second_port)
    eventually(lambda: webhook.would_store() and metric(standby, "karmada_admission_decisions_total"))
    manifest = policy(TAKEN, DUPLICATED, "before")
    plane.kubectl("apply", "-f-", stdin=json.dumps(manifest))
    assert [metric(each, "karmada_operator_leader") for each in (leader, standby)] == [1, 0]

    assert (standby.stop(), leader.stop()) == (0, 0)
    second_port.release()
    manifest["spec"]["priority"] = 2
    plane.kubectl("apply", "-f-", stdin=json.dumps(manifest))
    assert plane.get(manifest)["spec"]["schedulerName"] == OURS
    with pytest.raises(SandboxError, match="cannot be changed"):
        plane.kubectl("replace", "-f-", stdin=json.dumps(manifest))
    assert plane.create(policy(TAKEN, DUPLICATED, "during"))["spec"]["schedulerName"] == "default-scheduler"


def test_renewal_drops_no_call_and_expired_certificates_go(webhook, plane, start_operator):
    start_operator(SCHEDULER, config=webhook.config(certificateLifetimeSeconds=9))
    webhook.wait_until_called()
    first, names = served(webhook.port), set()

    def first_is_gone():
        names.add(webhook.would_store())
        return first not in bundle(plane)

    eventually(first_is_gone)
    assert served(webhook.port) != first
    assert names == {OURS}


def test_it_follows_its_configuration_and_survives_faults(webhook, plane, narrow, start_operator):
    configuration = plane.get(CONFIGURATION)
    plane.delete(configuration)
    operator = start_operator(SCHEDULER, config=webhook.config(), kubeconfig=narrow)
    assert "Nothing calls the webhook" in operator.log()
    plane.create({**configuration, "metadata": {"name": OURS}})
    webhook.wait_until_called()

    webhook.edit(lambda client_config: client_config.pop("caBundle"))
    eventually(lambda: bundle(plane), [served(webhook.port)])

    def dial_directly(client_config):
        client_config.update(service=None, url=f"https://{webhook.port.address}/mutate")

    webhook.edit(dial_directly)
    eventually(lambda: len(bundle(plane)), 2)
    webhook.wait_until_called()

    trust = ssl.create_default_context(cadata=ssl.get_server_certificate((LOOPBACK, webhook.port.number)))
    with urllib3.PoolManager(ssl_context=trust) as pool:
        for body in ("not json", "[]", '{"request": {"object": {"metadata": {}}}}'):
            assert pool.request("POST", f"https://{webhook.port.address}/mutate", body=body).status == 400

    role = plane.get(ref("rbac.authorization.k8s.io/v1", "ClusterRole", "karmada-py-webhook"))
    plane.patch(role, {"rules": role["rules"][:1]})
    eventually(webhook.would_store, "default-scheduler")
    with pytest.raises(SandboxError, match=r'left schedulerName as it is: .*cannot get resource "namespaces"'):
        plane.kubectl("create", "--warnings-as-errors", "-f-", stdin=json.dumps(policy(TAKEN, DUPLICATED)))
    assert metric(operator, "karmada_admission_decisions_total", decision="Error", operation="CREATE") > 0


def test_it_warns_when_it_has_no_name_to_hand_out(webhook, start_operator):
    operator = start_operator(SCHEDULER, config={"admission": webhook.config()["admission"]})
    assert "The webhook will change nothing" in operator.log()


def test_nothing_of_it_is_imported_unless_it_is_enabled(start_operator):
    imports = start_operator(SCHEDULER, env={"PYTHONPROFILEIMPORTTIME": "1"}).log()
    assert "karmada_py.app.operator_metrics" in imports
    assert "karmada_py.webhook" not in imports


def test_a_bad_expression_is_a_start_up_error(webhook, start_operator):
    operator = start_operator(config=webhook.config(filtering={"bypassNamespaces": ["team-("]}), wait=False)
    assert operator.process.wait() == 2
    assert "'team-(' is no regular expression" in operator.log()


def test_a_port_in_use_is_a_start_up_error(webhook, start_operator):
    with socket.create_server((LOOPBACK, webhook.port.number)):
        operator = start_operator(SCHEDULER, config=webhook.config(), wait=False)
        assert operator.process.wait() == 1
    assert operator.log() == f"Error: cannot listen on {webhook.port.address} for the webhook: Address already in use\n"
