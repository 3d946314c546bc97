import logging

from karmada_py.kube import errors
from karmada_py.kube.outage_log import OutageFilter


def logged(*failures):
    """The lines that get through, given (seconds, error) pairs."""
    keep = OutageFilter()
    fields = {"levelno": logging.WARNING, "msg": "%s"}
    records = [logging.makeLogRecord(fields | {"created": at, "args": (error,)}) for at, error in failures]
    return [record.getMessage() for record in records if keep.filter(record)]


def no_answer(action, server="https://host:1"):
    return errors.from_network(action, server, TimeoutError())


def test_an_outage_is_logged_every_30_seconds_with_a_count():
    assert logged(*((n / 10, no_answer(f"get {n}")) for n in range(400))) == [
        "cannot get 0: no answer from https://host:1: it timed out",
        "cannot get 300: no answer from https://host:1: it timed out (299 more with this cause were not logged)",
    ]


def test_other_servers_and_other_causes_are_not_hidden():
    failures = [
        no_answer("get a"),
        no_answer("get a", "https://member:1"),
        errors.from_status("get a", 500, {"message": "etcd is down"}),
        errors.from_status("create b", 500, {"message": "a webhook failed"}),
        errors.from_status("get a", 403, {}),
        errors.from_status("get b", 403, {}),
    ]
    assert logged(*((0, each) for each in failures)) == list(map(str, failures))
