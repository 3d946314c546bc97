from karmada_py.kube.discovery import served_in
from karmada_py.kube.resource import Resource


def test_an_entry_with_fields_missing_is_read_as_client_go_reads_it_and_harms_no_other():
    entries = [
        {"name": "widgets", "kind": "Widget"},
        {"name": "gadgets", "kind": "Gadget", "namespaced": True, "verbs": None},
        {"name": "kindless"},
        {"kind": "Nameless"},
    ]
    assert [served.resource for served in served_in("example.io/v1", {"resources": entries}).values()] == [
        Resource("example.io/v1", "Widget", "widgets", namespaced=False),
        Resource("example.io/v1", "Gadget", "gadgets", namespaced=True),
    ]
