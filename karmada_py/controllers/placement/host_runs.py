"""Tells which templates the host runs itself, as an ordinary cluster does outside its templates-only namespaces."""

from collections.abc import Callable

from karmada_py.api.keys import TEMPLATES_ONLY
from karmada_py.informers.templates import TemplateInformer
from karmada_py.kube.client import ListOptions
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import NAMESPACES, Key
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.interpreter.traits import MAKE_PODS
from karmada_py.workloads.template import Template, TemplateKey


class HostRuns:
    """The templates whose pods the host cluster runs too.

    A controller at work shows in the status that it writes, so a bare API server runs nothing.
    """

    def __init__(
        self,
        context: ControllerContext,
        templates: TemplateInformer,
        on_template: Callable[[TemplateKey], None],
        on_namespace: Callable[[str], None],
    ) -> None:
        self._templates, self._on_change = templates, on_template
        labelled = ListOptions(labels=f"{TEMPLATES_ONLY}=true")
        self._templates_only = context.watch(Informer(context.client, NAMESPACES, bool, labelled))
        self._templates_only.subscribe(lambda key, *_: on_namespace(key.name))
        self._templates.subscribe(self._on_template)

    def __contains__(self, key: TemplateKey) -> bool:
        if key[:2] not in MAKE_PODS or self._templates_only.get(Key("", key.namespace)):
            return False
        return any(template.host_writes_status for template in self._templates.versions(key))

    def _on_template(self, key: TemplateKey, old: Template | None, new: Template | None) -> None:
        if old and new and old.host_writes_status != new.host_writes_status:
            self._on_change(key)
