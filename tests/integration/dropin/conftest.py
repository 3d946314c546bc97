import pytest

from tests.support.stages.karmada import Karmada


@pytest.fixture
def karmada(plane, namespace):
    """With the clusters a, b and c."""
    stage = Karmada(plane, namespace)
    for name, rack in {"a": "one", "b": "one", "c": "two"}.items():
        stage.cluster(name, labels={"rack": rack})
    return stage
