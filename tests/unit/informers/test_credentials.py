import pytest

from karmada_py.api.cluster import ClusterSpec
from karmada_py.informers.credentials import Credentials, Route
from karmada_py.kube.errors import BadCredentials


def route(endpoint="https://127.0.0.1:1", token=b"hunter2", ca=b"", **spec):
    return Route.of(ClusterSpec(api_endpoint=endpoint, **spec), Credentials(token, ca))


def test_an_endpoint_without_a_scheme_is_https():
    assert route("127.0.0.1:1").connect().server == "https://127.0.0.1:1"


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (route(""), "apiEndpoint is not set"),
        (route("http://127.0.0.1:1"), "not https"),
        (route(token=b""), "no key 'token'"),
        (route(token=b"hunter2\nmore"), "not one line"),
        (route(token=b"hunter2\xff"), "not one line"),
        (route(ca=b"hunter2"), "CA bundle"),
    ],
)
def test_a_route_that_cannot_work_says_why_and_quotes_no_secret(broken, cause):
    with pytest.raises(BadCredentials, match=cause) as raised:
        broken.connect()
    assert "hunter2" not in f"{raised.value} {broken!r}"
