"""A mistake is named by file, line and field."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from karmada_py.api.config import OperatorConfig
from karmada_py.cli.errors import BadInput
from karmada_py.cli.inputs import load, read_document, read_model
from karmada_py.cli.inputs.limits import MAX_DEPTH, MAX_FILE_BYTES

POLICY = """\
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: web
spec:
  resourceSelectors:
  - apiVersion: apps/v1
    kind: Deployment
  priority: 1
  placement:
    clusterAffinity:
      clusterNames: [a]
    spreadConstraints:
    - spreadByField: cluster
      maxGroups: 2
"""


@pytest.mark.parametrize(
    ("right", "wrong", "line", "ending"),
    [
        ("clusterAffinity", "clusterAfinity", 11, "clusterAfinity: unknown field; did you mean clusterAffinity?"),
        ("clusterNames", "cluster_names", 12, "cluster_names: unknown field; did you mean clusterNames?"),
        ("Field: cluster", "Field: Cluster", 14, "one of cluster, region, zone, provider; did you mean cluster?"),
        ("priority: 1", "priority: '1'", 9, "spec.priority: must be a whole number"),
        ("priority: 1", "priority: true", 9, "spec.priority: must be a whole number"),
        ("priority: 1", "priority: 3000000000", 9, "spec.priority: must be at most 2147483647"),
        ("[a]", "a", 12, "clusterNames: must be a list"),
        ("[a]", "[a, no]", 12, "clusterNames[1]: must be a string; put it in quotes"),
        ("    kind: Deployment\n", "", 7, "spec.resourceSelectors[0].kind: is required"),
        ("maxGroups: 2", "maxGroups: -2", 15, "spreadConstraints[0].maxGroups: cannot be negative"),
        ("kind: Propa", "kind: Propo", 2, "has no kind PropogationPolicy; did you mean PropagationPolicy?"),
        ("io/v1alpha1", "io/v1", 1, "did you mean policy.karmada.io/v1alpha1?"),
        ("apiVersion: policy", "apiversion: policy", 1, "apiversion: unknown field; did you mean apiVersion?"),
        ("name: web", "name: Web", 4, "metadata.name: must be up to 253 lower-case letters, digits, '-' or '.'"),
        ("name: web", "namespace: web", 3, "metadata.name: is required"),
        ("name: web", "name: web\n  namspace: a", 5, "metadata.namspace: unknown field; did you mean namespace?"),
        ("name: web", "name: web\n  labels: {v: 1.5}", 5, "metadata.labels.v: must be a valid string"),
        ("name: web", "name: web\n  labels: {v: a b}", 5, "metadata.labels.v: is not a valid label"),
        ("priority: 1", "priority: 1\n  priority: 2", 10, "spec.priority: duplicate key, first given on line 9"),
        ("maxGroups: 2\n", f"maxGroups: 2\n{POLICY}", 16, "line 1; is a `---` missing between two objects?"),
        ("maxGroups: 2\n", f"maxGroups: 2\n---\n{POLICY}", 17, "duplicate object, first given at in.yaml:1"),
        ("kind: Propa", "kind: \uff30\uff52\uff4f\uff50\uff41\uff47\uff41", 2, "and digits, such as Deployment"),
        ("apiVersion: policy", "apiVersion: Policy", 1, "in lower-case ASCII, such as apps/v1"),
        ("apiVersion: policy", "apiVersion:\xa0policy", 2, "on this line or the one before with a plain space"),
        ("apiVersion", "```yaml\napiVersion", 1, "remove the Markdown fence"),
        ("  priority", "\tpriority", 9, "indent with plain spaces, not tabs"),
        ("priority: 1", "priority: {{ .Values.p }}", 9, "pipe in the output of `helm template`"),
        ("priority: 1", "priority: *high", 9, "*high refers to no complete anchor earlier in this document"),
        ("[a]", "&loop [*loop]", 12, "*loop refers to no complete anchor earlier in this document"),
        ("priority: 1", "priority: !!python/name:os.system x", 9, "the tag !!python/name:os.system is not supported"),
        ("priority: 1", "priority: \x07", 9, "control characters are not allowed"),
    ],
)
def test_a_mistake_in_yaml_is_located(refusal, right, wrong, line, ending):
    message = refusal(POLICY.replace(right, wrong, 1))
    assert message.startswith(f"in.yaml:{line}: ")
    assert message.endswith(ending)
    assert "\n" not in message


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"priority": 1', '"priority": 1.5', "PropagationPolicy web: spec.priority: must be a whole number"),
        ('"priority": 1', '"priority": 1, "priority": 2', "items[0].spec.priority: duplicate key"),
        ('"priority": 1', '"priority": 1, "priority": "\\u003a"', "items[0].spec.priority: duplicate key"),
        ('"priority": 1', '"priority" 1', "not valid JSON"),
        ('"priority": 1', '"priority": NaN', "not valid JSON"),
    ],
)
def test_a_mistake_in_json_is_located(refusal, right, wrong, message):
    text = json.dumps({"kind": "List", "items": [yaml.safe_load(POLICY)]}, indent=2)
    line = text[: text.index(right)].count("\n") + 1
    assert refusal(text.replace(right, wrong), "in.json").startswith(f"in.json:{line}: {message}")


def test_a_bad_quantity_is_quoted(refusal):
    cluster = "apiVersion: cluster.karmada.io/v1alpha1\nkind: Cluster\nmetadata: {name: a}\n"
    assert refusal(cluster + "status:\n  resourceSummary:\n    allocatable: {memory: 4GB}") == (
        "in.yaml:6: Cluster a: status.resourceSummary.allocatable.memory: "
        "'4GB' is not a quantity such as 500m, 2 or 1Gi"
    )


def test_mistakes_are_reported_together_up_to_a_screenful(refusal):
    lines = refusal("---\nkind: Pod\n" * 25).splitlines()
    assert lines[:2] == ["in.yaml:2: Pod: apiVersion: is required", "in.yaml:4: Pod: apiVersion: is required"]
    assert lines[20:] == ["and 5 more"]


def test_an_unknown_field_from_a_server_is_only_a_note(read):
    served = POLICY.replace("name: web", "name: web\n  resourceVersion: '7'").replace("priority", "gravity")
    inputs = read(served + "---\n" + served.replace("name: web", "name: api"))
    assert inputs.notes == ["PropagationPolicy spec.gravity has no effect: unknown field"]
    assert [policy.to_json()["spec"]["gravity"] for policy in inputs.policies] == [1, 1]


def test_what_the_crd_would_accept_is_only_a_note(read):
    (note,) = read(POLICY.replace("kind: Deployment", "kind: Deployment\n    namespace: other")).notes
    assert note.startswith("in.yaml:1: PropagationPolicy web: a resource selector names another namespace")


def test_text_from_a_file_cannot_drive_the_terminal(refusal):
    assert refusal(POLICY.replace("priority", '"\\e[2J\\n"')).endswith(r"spec.\x1b[2J\n: unknown field")


@pytest.mark.parametrize(
    "text", ["data: {key: hunter2", "data: hunter2: x", "metadata: {name: a, annotations: [hunter2]}"]
)
def test_a_secrets_values_are_not_repeated(refusal, text):
    assert "hunter2" not in refusal(f"apiVersion: v1\nkind: Secret\n{text}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# nothing\n", "in.yaml: no objects found"),
        ("Error: chart not found", "in.yaml:1: apiVersion: is required"),
        ("hello", "in.yaml:1: expected a Kubernetes object, with apiVersion, kind and metadata"),
        (b"a: 1\n# caf\xe9\n", "in.yaml:2: not valid UTF-8 text; save the file as UTF-8"),
    ],
)
def test_a_file_without_objects_is_refused(refusal, content, message):
    assert refusal(content) == message


@pytest.mark.parametrize(("name", "message"), [("gone.yaml", "No such file"), (".", "this folder has no .yaml")])
def test_a_path_with_nothing_to_read_is_refused(name, message):
    with pytest.raises(BadInput, match=f"{name}: {message}"):
        load([name])


@pytest.mark.parametrize("start", ["", "# YAML\n"])
@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 500, 1_000_000])
def test_nesting_is_limited(read, refusal, start, depth):
    def nested(depth):
        data = "[" * (depth - 1) + "]" * (depth - 1)
        return f'{start}{{"apiVersion": "v1", "kind": "Pod", "metadata": {{"name": "a"}}, "data": {data}}}'

    assert len(read(nested(MAX_DEPTH)).objects) == 1
    assert refusal(nested(depth)).endswith("nested more than 100 levels deep")


def test_aliases_cannot_get_round_the_limit_on_nesting(refusal):
    chain = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
    assert refusal(chain) == "in.yaml:100: nested more than 100 levels deep"


@pytest.mark.parametrize("padding", ["", "# {}", "text: {}"])
def test_alias_expansion_is_limited_whatever_the_size_of_the_file(refusal, padding):
    bomb = "a0: &a0 laughter\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(30))
    message = refusal(f"{padding.format('x' * 5_000_000)}\n{bomb}")
    assert message == "in.yaml:8: aliases expand to more than the limit of 4 MiB for one object"


def test_the_items_of_a_list_may_share_an_anchor_up_to_the_limit_for_a_file(read, refusal):
    def listing(count):
        data = [f"&data {{key: {'x' * 1_000_000}}}", *["*data"] * count]
        items = (f"- {{metadata: {{name: c{n}}}, data: {each}}}\n" for n, each in enumerate(data))
        return f"apiVersion: v1\nkind: ConfigMapList\nitems:\n{''.join(items)}"

    first, *_, last = read(listing(10)).objects
    assert first["data"] == last["data"]
    assert first["data"] is not last["data"]
    assert refusal(listing(100)) == "in.yaml:72: aliases expand to more than the limit of 64 MiB for one file"


SHORT_OF_MEMORY = """
import os, resource, sys
from karmada_py.cli.errors import BadInput
from karmada_py.cli.inputs import load
used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + int(sys.argv[1]) * 2**20, -1))
try:
    load(["big.json"])
except BadInput as error:
    print(error.message)
"""


@pytest.mark.parametrize("spare_mib", [10, 120], ids=["to read", "to parse"])
def test_a_lack_of_memory_is_not_blamed_on_the_file(spare_mib):
    Path("big.json").write_text(f'{{"data": "{"x" * 20_000_000}"}}')
    done = subprocess.run([sys.executable, "-c", SHORT_OF_MEMORY, str(spare_mib)], capture_output=True, text=True)
    assert done.stdout.startswith("big.json: not enough memory to read it"), done.stderr


CONFIG_MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"


@pytest.mark.parametrize("text", [b"", b"\n", "\r\n".encode("utf-16")])
def test_empty_standard_input_is_refused_beside_other_files(monkeypatch, text):
    Path("a.yaml").write_text(CONFIG_MAP)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    with pytest.raises(BadInput, match="<stdin>: no objects found: the input is empty"):
        load(["a.yaml", "-"])


def test_an_empty_pipe_is_refused_like_standard_input():
    Path("a.yaml").write_text(CONFIG_MAP)
    reader, writer = os.pipe()
    os.close(writer)
    with pytest.raises(BadInput, match="the input is empty"):
        load(["a.yaml", f"/dev/fd/{reader}"])
    os.close(reader)


@pytest.mark.parametrize("sources", [["."], ["a.yaml", "b.yaml"]])
@pytest.mark.parametrize("text", ["", "---\n# Source: off.yaml\n", "{kind: List, items: []}"])
def test_one_file_without_objects_among_others_gets_a_note(sources, text):
    Path("a.yaml").write_text(CONFIG_MAP)
    Path("b.yaml").write_text(text)
    inputs = load(sources)
    assert (len(inputs.objects), inputs.notes) == (1, ["b.yaml: no objects found"])


def test_a_huge_file_is_refused():
    with Path("huge.yaml").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(BadInput, match=r"huge\.yaml: larger than the limit of 512 MiB"):
        load(["huge.yaml"])


@pytest.mark.parametrize(("text", "document"), [("---\r\na: [1]\r\n---\r\n", {"a": [1]}), ("# nothing", {})])
def test_a_settings_file_is_decoded_like_any_other(text, document):
    Path("config.yaml").write_bytes(text.encode("utf-16"))
    assert read_document("config.yaml") == document


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}\n---\n{}", "3: expected one document, but a second one starts here"),
        ("- a", "1: expected a mapping"),
        ("profiles:\n- plugns: {}", "2: profiles[0].plugns: unknown field; did you mean plugins?"),
    ],
)
def test_a_mistake_in_a_settings_file_is_located(text, message):
    Path("config.yaml").write_text(text)
    with pytest.raises(BadInput) as caught:
        read_model("config.yaml", OperatorConfig)
    assert caught.value.message == f"config.yaml:{message}"
