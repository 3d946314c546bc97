import pytest

from tests.support.hub.release import Hub

LOG_LINES = 25
_hubs = []


@pytest.fixture(scope="module")
def uninstalled_hub(plane, tmp_path_factory):
    hub = Hub(plane, tmp_path_factory.mktemp("hub"))
    _hubs.append(hub)
    with hub.node:
        yield hub
    _hubs.remove(hub)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        for hub in _hubs:
            report.sections += [(pod, "\n".join(log.splitlines()[-LOG_LINES:])) for pod, log in hub.node.logs().items()]
    return report
