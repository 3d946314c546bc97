"""The hub's certificates through years of simulated time, with pods that restart late."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from karmada_py.cli.doctor.hub import judge
from karmada_py.hub import users
from karmada_py.hub.authority import CLUSTER, Authority, serial
from karmada_py.hub.components import authority_names, components
from karmada_py.hub.errors import HubError
from karmada_py.hub.release import authorities_in
from karmada_py.hub.settings import HubSettings
from karmada_py.hub.status import CertificateStatus, HubStatus

START = datetime(2030, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
LEAF, AUTHORITY = 90 * DAY, 800 * DAY
SETTINGS = HubSettings.model_validate(
    {
        "namespace": "ops",
        "name": "hub",
        "operator": "karmada-py",
        "server": "https://hub.ops.svc:5443",
        "serverNames": ["hub.ops.svc", "2001:0db8::1"],
        "etcd": {"endpoints": ["https://etcd-0.ops.svc:2379"], "prefix": "/registry"},
        "certificateLifetime": "2160h",
        "authorityLifetime": "19200h",
        "replicas": {},
        "pauseNamespace": "ops",
        "installCrds": True,
        "objects": [],
    }
)
ETCD, API_SERVER, MANAGER, OPERATOR = COMPONENTS = components(SETTINGS)


def new_authorities(now=START):
    return {name: Authority.new(name, now, AUTHORITY) for name in authority_names(SETTINGS)}


def on_day(authority, day, *, settled=True, revoked=()):
    return authority.advanced(START + day * DAY, AUTHORITY, settled=settled, revoked=revoked)


def assert_all_accept_one_another(running, now):
    """`running` has, for each component, the files that its pod may be using."""
    for component in COMPONENTS:
        presented = [(f"{leaf.stem}.crt", leaf.authority) for leaf in component.leaves]
        for file, authority in presented + [(f"{name}-signer.crt", name) for name in component.signs_as]:
            certificate = x509.load_pem_x509_certificate(running[component.name][file])
            assert now < certificate.not_valid_after_utc
            for peer in (each for each in COMPONENTS if authority in each.trusts):
                bundle = x509.load_pem_x509_certificates(running[peer.name][f"{authority}.crt"])
                [issuer] = [each for each in bundle if each.subject == certificate.issuer]
                assert now < issuer.not_valid_after_utc


def test_no_program_ever_meets_a_certificate_that_it_refuses():
    dice, authorities, revoked, signers = random.Random(1), new_authorities(), [], set()
    secrets = {each.name: each.files({}, authorities, START, LEAF) for each in COMPONENTS}
    running, restart_on, asked = dict(secrets), {}, dict.fromkeys(secrets, START)
    for day in range(0, 1800, 6):
        now = START + day * DAY
        if day == 900:
            revoked = [serial(one) for each in authorities.values() for one in each.trusted]
        authorities = {
            name: on_day(each, day, settled=not restart_on, revoked=revoked) for name, each in authorities.items()
        }
        signers.add(authorities[CLUSTER].signer.certificate)
        for component in COMPONENTS:
            name, before = component.name, secrets[component.name]
            secrets[name] = component.files(before, authorities, now, LEAF)
            if component.must_restart(before, secrets[name], now - asked[name]):
                asked[name] = now
                restart_on.setdefault(name, day + dice.randrange(10))
            if restart_on.get(name, 1e9) <= day:
                del restart_on[name]
                running[name] = secrets[name]
            elif component.rereads_leaves and dice.random() < 0.9:
                running[name] = running[name] | {
                    f"{leaf.stem}.crt": secrets[name][f"{leaf.stem}.crt"] for leaf in component.leaves
                }
        assert_all_accept_one_another(running, now)
        assert now - asked[API_SERVER.name] < 365 * DAY
    assert len(signers) >= 4
    assert not any(serial(one) in revoked for each in authorities.values() for one in each.trusted)


def test_an_authority_is_trusted_long_before_it_signs_and_until_it_expires():
    first = Authority.new(CLUSTER, START, AUTHORITY)
    assert on_day(first, 399) is first
    both = on_day(first, 400)
    assert (both.signer, len(both.trusted)) == (first.signer, 2)
    assert on_day(both, 599) is both
    second = on_day(both, 600)
    assert (second.signer, second.trusted) == (both.successor, both.trusted)
    assert on_day(second, 799) is second
    assert first.signer.certificate not in on_day(second, 800).trusted


def test_a_stuck_rollout_delays_the_successor_but_not_until_the_signer_expires():
    both = on_day(Authority.new(CLUSTER, START, AUTHORITY), 400)
    assert on_day(both, 749, settled=False) is both
    assert on_day(both, 750, settled=False).signer == both.successor


@pytest.mark.parametrize("day", [900, 5000])
def test_a_hub_that_was_off_for_years_gets_certificates_that_are_valid(day):
    authorities = {name: on_day(each, 400) for name, each in new_authorities().items()}
    old = {each.name: each.files({}, authorities, START, LEAF) for each in COMPONENTS}
    authorities, now = {name: on_day(each, day, settled=False) for name, each in authorities.items()}, START + day * DAY
    assert_all_accept_one_another(
        {each.name: each.files(old[each.name], authorities, now, LEAF) for each in COMPONENTS}, now
    )


def test_a_leaf_is_renewed_at_half_its_life_and_only_the_controller_manager_restarts_for_it():
    authorities, restarted = new_authorities(), []
    for component in COMPONENTS:
        first = component.files({}, authorities, START, LEAF)
        assert component.files(first, authorities, START + 44 * DAY, LEAF) == first
        second = component.files(first, authorities, START + 45 * DAY, LEAF)
        assert second["tls.key"] != first["tls.key"]
        restarted += [component] * component.must_restart(first, second, 45 * DAY)
    assert restarted == [MANAGER]


def test_a_leaf_is_issued_again_for_a_new_name_a_shorter_lifetime_or_damage():
    authorities = new_authorities()
    first = API_SERVER.files({}, authorities, START, LEAF)
    renamed = components(SETTINGS.replace(server_names=("hub.example.com",)))[1]
    for files in (
        renamed.files(first, authorities, START, LEAF),
        API_SERVER.files(first, authorities, START, DAY),
        API_SERVER.files(first | {"tls.key": b"junk"}, authorities, START, LEAF),
    ):
        assert files["tls.crt"] != first["tls.crt"]


def test_only_the_controller_manager_is_given_an_authoritys_key():
    authorities = new_authorities()
    keys = {name: each.files()[f"{name}.key"] for name, each in authorities.items()}
    given = {
        each.name: {name for name, key in keys.items() if key in each.files({}, authorities, START, LEAF).values()}
        for each in COMPONENTS
    }
    assert given == {
        "etcd": set(),
        "apiserver": {"service-account"},
        "controller-manager": {"ca", "service-account"},
        "operator": set(),
    }


@pytest.mark.parametrize("data", [{"ca.crt": "anVuaw==", "ca.key": "anVuaw=="}, {"ca.key": "anVuaw=="}])
def test_damaged_authorities_are_reported_and_not_taken_for_missing(data):
    with pytest.raises(HubError, match="the Secret ops/hub-authorities is damaged"):
        authorities_in({"metadata": {"namespace": "ops", "name": "hub-authorities"}, "data": data})


def test_a_users_certificate_ends_before_an_authority_that_its_kubeconfig_lacks_can_sign():
    first = Authority.new(CLUSTER, START, AUTHORITY)
    for authority, day, end in ((first, 399, 600), (on_day(first, 400), 400, 800)):
        identity = users.issue(authority, "ann", ["devs"], START + day * DAY, 1000 * DAY)
        assert identity.certificate.not_valid_after_utc == START + end * DAY
    assert identity.certificate.subject.rfc4514_string() == "CN=ann,O=devs"


@pytest.mark.parametrize(("day", "verdict"), [(52, "ok"), (53, "warning"), (90, "failed")])
def test_doctor_warns_five_weeks_before_a_leaf_expires(day, verdict):
    leaf = x509.load_pem_x509_certificate(OPERATOR.files({}, new_authorities(), START, LEAF)["tls.crt"])
    status = HubStatus(namespace="ops", name="hub", certificates=[CertificateStatus.of_leaf("operator/tls", leaf)])
    [finding] = judge(HubStatus.in_config_map(status.config_map("ops")), START + day * DAY)
    assert finding.status == verdict
    assert "2030-04-01T00:00:00Z" in str(finding)
