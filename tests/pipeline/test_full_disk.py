"""Stages on a file system that really is full: a small one, mounted for one command alone."""

import pytest

from tests.support import run

pytestmark = pytest.mark.slow

PRIVATELY = ("unshare", "--map-root-user", "--mount")
# $1 is a folder, which moves to a disk that has $2 bytes to spare. The rest is the command.
SCRIPT = """
set -e
folder=$1 spare=$2
shift 2
cp -a "$folder" ../before
mount -t tmpfs -o size=64m small "$folder"
cp -a ../before/. "$folder"
head -c $(($(df --output=avail -B1 "$folder" | tail -1) - spare)) /dev/zero > "$folder/filler"
if "$@"; then exit 3; fi
rm "$folder/filler"
diff -r -x resume ../before "$folder"
"$@"
diff -r ../before "$folder"
"""


@pytest.mark.parametrize(
    ("folder", "spare", "stage"),
    [
        ("outputs/smoke/longform", 20_000, "longform_train lora-crop"),
        ("outputs/smoke/mcorec", 100_000, "prepare mcorec dev"),
        ("outputs/smoke/mcorec", 0, "mcorec_decode system2"),
    ],
)
def test_a_full_disk_is_named_and_loses_nothing(own_project, folder, spare, stage):
    if run(*PRIVATELY, "true", check=False).returncode:
        pytest.skip("needs user namespaces")
    arguments = (folder, spare, "manyvoices", "stage", *stage.split())
    done = run(*PRIVATELY, "bash", "-c", SCRIPT, "bash", *arguments, cwd=own_project)
    assert "error: The disk is full" in done.stderr
    assert "Traceback" not in done.stderr
