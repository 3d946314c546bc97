from karmada_py.api.config.members import MemberSettings
from karmada_py.controllers.cluster.readiness import ANSWERING, Readiness, unreachable

SETTINGS = MemberSettings(failure_threshold_seconds=30, success_threshold_seconds=20)
DOWN = unreachable("connection refused")


def verdicts(readiness, probes):
    """One probe every ten seconds: + for an answer, - for none."""
    said = ""
    for tick, sign in enumerate(probes):
        readiness.observe(ANSWERING if sign == "+" else DOWN, 10 * tick)
        said += "+" if readiness.condition == ANSWERING else "-"
    return said


def test_the_first_probe_of_a_new_cluster_counts_at_once():
    assert verdicts(Readiness(SETTINGS, None), "+") == "+"
    assert verdicts(Readiness(SETTINGS, None), "-") == "-"


def test_a_change_counts_once_it_has_lasted_its_threshold():
    assert verdicts(Readiness(SETTINGS, None), "+----+++") == "++++---+"


def test_an_interruption_starts_the_wait_again():
    assert verdicts(Readiness(SETTINGS, None), "+---+---") == "++++++++"


def test_a_restart_does_not_turn_a_blip_into_an_outage():
    assert verdicts(Readiness(SETTINGS, ANSWERING), "--+") == "+++"


def test_mended_credentials_count_at_once():
    readiness = Readiness(SETTINGS, None)
    verdicts(readiness, "--")
    readiness.reconnected()
    assert verdicts(readiness, "+") == "+"
