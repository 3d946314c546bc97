"""Whether anything at all is left of a template."""

from karmada_py.informers.bindings import BindingInformer
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.workloads.template import TemplateKey


def is_gone(templates: TemplateInformer, bindings: BindingInformer, works: WorkInformer, key: TemplateKey) -> bool:
    """Going by the caches, it has no object, no binding and no Work, and no Work needs it."""
    return not (templates.versions(key) or bindings.of_template(key) or works.has_any(key) or works.is_needed(key))
