"""The example's webhook objects, pointed at a loopback port."""

from contextlib import contextmanager

import yaml

from karmada_py.sandbox.process import LOOPBACK, Port
from tests.support.builders import DUPLICATED, policy
from tests.support.harness import ROOT, eventually, ref

EXAMPLE = ROOT / "examples" / "admission"
OURS = "karmada-py"
CONFIGURATION = ref("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "karmada-py")
TAKEN = "team-a"


class Webhook:
    def __init__(self, plane, port):
        self.plane, self.port = plane, port

    def config(self, port=None, **admission):
        """The example's config, with `admission` laid over that section."""
        config = yaml.safe_load((EXAMPLE / "config.yaml").read_text())
        config["admission"] |= {"bindAddress": LOOPBACK, "port": (port or self.port).number, **admission}
        return config

    def route_to(self, port):
        """Does a Service's job of choosing a replica."""
        self.edit(lambda client_config: client_config["service"].update(port=port.number))

    def edit(self, change):
        def attempt():  # it can conflict with a replica that renews
            configuration = self.plane.get(CONFIGURATION)
            change(configuration["webhooks"][0]["clientConfig"])
            return self.plane.call("PUT", self.plane.path(CONFIGURATION), configuration)

        eventually(attempt)

    def would_store(self, namespace=TAKEN, **spec):
        """The name that a new policy gets in a dry run."""
        draft = policy(namespace, DUPLICATED, "draft", **spec)
        path = self.plane.collection(draft["apiVersion"], draft["kind"], namespace)
        return self.plane.call("POST", f"{path}?dryRun=All", draft)["spec"]["schedulerName"]

    def wait_until_called(self):
        eventually(self.would_store, OURS)


@contextmanager
def installed_webhook(plane):
    port = Port()
    objects = list(yaml.safe_load_all((EXAMPLE / "webhook.yaml").read_text()))
    configuration, service, *_ = objects
    # No kube-proxy runs here. The API server still expects a certificate for the Service's name.
    service["spec"] = {"type": "ExternalName", "externalName": LOOPBACK}
    configuration["webhooks"][0]["clientConfig"]["service"]["port"] = port.number
    for obj in (*objects, ref("v1", "Namespace", TAKEN)):
        plane.apply(obj)
    try:
        yield Webhook(plane, port)
    finally:
        for obj in objects:
            plane.delete(obj)
        port.release()
