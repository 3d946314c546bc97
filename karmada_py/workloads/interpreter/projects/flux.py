"""Flux's HelmRelease and Kustomization, which have no pods of their own and go whole to each cluster."""

from karmada_py.workloads.interpreter.projects.lifecycle import Lifecycle, condition
from karmada_py.workloads.interpreter.projects.pod_sets import named, with_references
from karmada_py.workloads.interpreter.rule import KindRule

_RECONCILED = Lifecycle(
    failed=[condition("Stalled")],
    healthy=[condition("Ready")],
    describe=['.status.conditions[?(@.type=="Ready")].message'],
    stays=lambda live: True,  # to move it would uninstall all that it has applied
    counts=["failures", "installFailures", "upgradeFailures"],
    bulky=["inventory"],
)


def _rule(values: str, secret: str) -> KindRule:
    """`values` is a list of references that each name their kind."""
    return with_references(
        _RECONCILED.rule(),
        named("ServiceAccount", ".spec.serviceAccountName"),
        named("Secret", ".spec.kubeConfig.secretRef.name", secret, f'{values}[?(@.kind=="Secret")].name'),
        named("ConfigMap", ".spec.kubeConfig.configMapRef.name", f'{values}[?(@.kind=="ConfigMap")].name'),
    )


RULES = {
    ("helm.toolkit.fluxcd.io", "HelmRelease"): _rule(".spec.valuesFrom", ".spec.chart.spec.verify.secretRef.name"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): _rule(
        ".spec.postBuild.substituteFrom", ".spec.decryption.secretRef.name"
    ),
}
