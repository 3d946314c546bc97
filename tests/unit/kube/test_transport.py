import pytest

from karmada_py.kube.transport import TokenBucket, retry_after


def test_a_burst_goes_at_once_and_the_rest_at_the_rate():
    bucket = TokenBucket(qps=2, burst=2)
    assert [bucket.reserve(now=100) for _ in range(4)] == [0, 0, 0.5, 1]


def test_a_quiet_spell_earns_no_more_than_one_burst():
    bucket = TokenBucket(qps=2, burst=2)
    bucket.reserve(now=100)
    assert [bucket.reserve(now=1000) for _ in range(3)] == [0, 0, 0.5]


@pytest.mark.parametrize(
    ("status", "header", "seconds"),
    [(429, "", 1), (429, "3", 3), (503, "5", 5), (500, "9" * 5000, 60), (503, "", None), (403, "1", None)],
    ids=lambda value: str(value)[:5],
)
def test_how_long_a_refused_request_waits(status, header, seconds):
    assert retry_after(status, header) == seconds
