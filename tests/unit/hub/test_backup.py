import gzip
import io
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from karmada_py.cli.main import main
from karmada_py.hub.backup import Backup, BackupFolder, write_backup
from karmada_py.hub.errors import HubError
from karmada_py.hub.etcd import Entry

NOW = datetime(2030, 1, 1, tzinfo=UTC)
KEPT = [Entry(b"configmaps/default/a", b"k8s\0\xff\n"), Entry("secrets/default/é".encode(), b"")]
LEFT_OUT = [Entry(b"events/default/a", b"x", expires=True), Entry(b"leases/kube-system/a", b"x")]


async def stream(entries, error=None):
    for entry in entries:
        yield entry
    if error:
        raise error


@pytest.fixture
async def content():
    await write_backup(stream(KEPT + LEFT_OUT), output := io.BytesIO(), NOW)
    return output.getvalue()


def test_a_backup_gives_back_all_but_events_and_leases(content):
    backup = Backup(content)
    assert (list(backup.entries()), backup.count, backup.taken_at) == (KEPT, 2, NOW)


def test_a_backup_that_is_cut_anywhere_or_lacks_a_line_is_refused(content):
    lines = gzip.decompress(content).splitlines(keepends=True)
    shorter = [gzip.compress(b"".join(lines[:at] + lines[at + 1 :])) for at in range(len(lines))]
    for damaged in [*(content[:length] for length in range(len(content))), *shorter, content * 2]:
        with pytest.raises(HubError):
            Backup(damaged)


async def test_a_backup_that_etcd_broke_off_is_refused():
    with pytest.raises(HubError, match="gone"):
        await write_backup(stream(KEPT, HubError("gone")), output := io.BytesIO(), NOW)
    with pytest.raises(HubError, match="damaged or cut short"):
        Backup(output.getvalue())


async def test_a_folder_keeps_the_newest_and_loses_none_to_a_failure(tmp_path):
    (tmp_path / "notes.txt").touch()
    folder = BackupFolder(tmp_path)
    for hours in range(3):
        await folder.add(stream(KEPT), NOW + timedelta(hours=hours), keep=2)
    with pytest.raises(HubError, match="nothing to back up"):
        await folder.add(stream([]), NOW + timedelta(days=1), keep=1)
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["hub-20300101T010000Z.backup", "hub-20300101T020000Z.backup", "notes.txt"]
    assert folder.latest() == NOW + timedelta(hours=2)


@pytest.mark.parametrize(
    ("args", "cut", "status", "said"),
    [
        ("restore - --dry-run", None, 0, "The backup is whole: 2 keys, from 2030-01-01T00:00:00Z."),
        ("restore - --yes", -9, 2, "damaged or cut short"),
        ("restore - --yes", 0, 2, "it is not a backup"),
        ("restore -", None, 2, "pass --yes"),
        ("restore - --yes --settings /no/settings.yaml", None, 2, "run this in the hub controller's pod"),
        ("kubeconfig --group devs", 0, 2, "--group needs --user"),
        (f"kubeconfig --user {'a' * 65}", 0, 2, "is not 1 to 64 bytes"),
        ("kubeconfig --server hub.example.com", 0, 2, "does not start with https://"),
    ],
)
def test_the_commands_check_their_input_before_they_reach_a_cluster(content, args, cut, status, said):
    result = CliRunner().invoke(main, ["hub", *args.split()], input=content[:cut])
    assert (result.exit_code, said in result.output) == (status, True), result.output
