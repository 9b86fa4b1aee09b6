import os

import pytest

from plugins.module_utils._errors import OrphansError
from plugins.plugin_utils._role.report_files import write_report
from plugins.plugin_utils._role.report_names import read_report_name


@pytest.mark.parametrize("name", ["../up", "/etc/x", "a\\b", "..", ".hidden", "a\nb", "a\0", "Index", "é" * 126])
def test_a_name_that_is_no_plain_file_name_is_refused(name):
    with pytest.raises(ValueError, match=r"plain file name|index|longer"):
        read_report_name(name)


def test_the_longest_name_can_be_written(tmp_path):
    write_report(str(tmp_path), name := f"{read_report_name('é' * 125)}.html", "a\r\n")
    assert (tmp_path / name).read_bytes() == b"a\r\n"


def test_a_file_is_replaced_whole_and_readable_whatever_the_umask(tmp_path):
    (path := tmp_path / "a.md").write_text("old")
    umask = os.umask(0o077)
    try:
        with path.open() as reader:
            write_report(str(tmp_path), "a.md", "new")
            assert reader.read() == "old"
    finally:
        os.umask(umask)
    assert (path.read_text(), path.stat().st_mode & 0o777, os.listdir(tmp_path)) == ("new", 0o644, ["a.md"])


def test_a_failed_write_leaves_no_draft(tmp_path):
    (tmp_path / "a.md").mkdir()
    with pytest.raises(OrphansError, match=r"^k8s_orphans_report_dir: cannot write .*: Is a directory"):
        write_report(str(tmp_path), "a.md", "new")
    assert os.listdir(tmp_path) == ["a.md"]
