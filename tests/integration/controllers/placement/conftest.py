import pytest

from tests.support.stages.placement import Stage


@pytest.fixture
def stage(plane, namespace):
    return Stage(plane, namespace)
