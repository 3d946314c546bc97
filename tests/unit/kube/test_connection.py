import json

import pytest

from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import BadCredentials


def kubeconfig(current="a", **cluster):
    return json.dumps(
        {
            "current-context": current,
            "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"} | cluster}],
            "users": [{"name": "a", "user": {"token": "hunter2"}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        }
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it needs a context"),
        ("- a list", "it needs a context"),
        ("users:\n  token: [hunter2\n", "not valid YAML at line 3"),
        (kubeconfig(current="other"), "it has no context 'other'; choose one of a$"),
        (kubeconfig(current=""), "it has no current context; choose one of a$"),
        (kubeconfig(server="127.0.0.1:1"), "not an http or https URL"),
        (kubeconfig(**{"certificate-authority": "missing.crt"}), "missing.crt"),
        (kubeconfig(**{"certificate-authority-data": "bm90IFBFTQ=="}), "cannot use the CA bundle"),
    ],
)
async def test_a_bad_kubeconfig_is_explained_in_one_line_without_its_secrets(tmp_path, text, cause):
    (tmp_path / "kubeconfig").write_text(text)
    with pytest.raises(BadCredentials, match=cause) as raised:
        await Connection.load(tmp_path / "kubeconfig")
    assert "hunter2" not in str(raised.value)
    assert "\n" not in str(raised.value)


async def test_credentials_are_kept_when_the_kubeconfig_breaks_or_moves_to_another_server(tmp_path):
    path = tmp_path / "kubeconfig"
    path.write_text(kubeconfig())
    connection = await Connection.load(path)
    for text in ("", kubeconfig(server="https://127.0.0.1:2").replace("hunter2", "other")):
        path.write_text(text)
        assert not await connection.replace_rejected(await connection.access(), min_age=0)
        assert (await connection.access()).authorization == "Bearer hunter2"
    path.write_text(kubeconfig().replace("hunter2", "rotated"))
    assert await connection.replace_rejected(await connection.access(), min_age=0)
    assert (await connection.access()).authorization == "Bearer rotated"
