"""The host's namespaces, read as templates so that override policies can select them."""

from karmada_py.api.base import Json
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import NAMESPACES
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.template import Template
from karmada_py.workloads.template_reader import read_template

_INTERPRETER = Interpreter()


def watch_namespaces(context: ControllerContext) -> Informer[Template]:
    return context.watch(Informer(context.client, NAMESPACES, read_namespace))


def read_namespace(raw: Json) -> Template:
    return read_template(raw, _INTERPRETER, keep_manifest=True)
