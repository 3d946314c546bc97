"""The rule for which namespaces are taken, and for updates."""

import pytest
from pydantic import ValidationError

from karmada_py.api import keys
from karmada_py.api.config import ProfileSettings
from karmada_py.api.config.admission import AdmissionFiltering
from karmada_py.engine.detector.admission import NameRule


def rule(*names, **filtering):
    profiles = [ProfileSettings(scheduler_name=name) for name in names or ("ours",)]
    return NameRule(AdmissionFiltering(**filtering), profiles)


@pytest.mark.parametrize(
    ("filtering", "namespace", "switch", "is_taken"),
    [
        ({}, "shop", None, True),
        ({}, "kube-system", None, False),
        ({}, "kube-system-2", None, True),
        ({}, "kube-system", "true", True),
        ({}, "shop", "false", False),
        ({}, "shop", "True", False),
        ({}, "", None, True),
        ({"process_namespaces": ["team"]}, "my-team-a", None, True),
        ({"process_namespaces": ["^team"]}, "my-team-a", None, False),
        ({"process_namespaces": ["team"]}, "", None, False),
        ({"process_namespaces": ["team"], "bypass_namespaces": ["-b$"]}, "team-b", None, False),
    ],
)
def test_which_namespaces_are_taken(filtering, namespace, switch, is_taken):
    annotations = {} if switch is None else {keys.ADMISSION: switch}
    verdict = rule(**filtering).on_create("", namespace, annotations)
    assert verdict == (("ours", "Assigned") if is_taken else ("", "Bypassed"))


def test_the_default_name_is_kept_if_a_profile_has_it():
    assert rule("ours", "").on_create("default-scheduler", "shop", {}) == ("default-scheduler", "AlreadyOurs")


@pytest.mark.parametrize(
    ("requested", "stored", "override", "verdict"),
    [
        ("default-scheduler", "packed", False, ("packed", "KeptOnUpdate")),
        ("default-scheduler", "default-scheduler", False, ("default-scheduler", "Unchanged")),
        ("other", "ours", False, ("other", "OtherScheduler")),
        ("other", "ours", True, ("ours", "KeptOnUpdate")),
        ("other", "other", True, ("other", "Unchanged")),
        ("packed", "ours", True, ("packed", "AlreadyOurs")),
    ],
)
def test_an_update_only_ever_restores_the_stored_name(requested, stored, override, verdict):
    assert rule("ours", "packed", override_custom_schedulers=override).on_update(requested, stored) == verdict


@pytest.mark.parametrize("pattern", ["", "(", "a{99999999999999999999}"])
def test_a_bad_expression_is_refused(pattern):
    with pytest.raises(ValidationError, match="expression"):
        AdmissionFiltering(process_namespaces=[pattern])
