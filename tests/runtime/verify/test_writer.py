import errno
import os

import pytest

from wayfinder.errors import WayfinderError
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.scan import Scan
from wayfinder.runtime.syntax.source import MAX_BYTES, Source
from wayfinder.runtime.syntax.spans import Position, Span
from wayfinder.runtime.verify import writer
from wayfinder.runtime.verify.verifier import Verified

OLD, NEW = b"example : True := by sorry\n", b"example : True := by trivial\n"


def proofs(text, proof):
    ends = {start: Position(start.line, start.column + 5) for start in Scan(text).words}
    return {Span(start, end, "sorry"): proof for start, end in ends.items()}


def fill(source, proof="trivial"):
    writer.write(source, Verified(source.text, proofs(source.text, proof)))


def test_only_the_holes_bytes_change(write):
    pieces = [b"\xef\xbb\xbf", "\r\n𝓝 é\u2028 /- ".encode() + b"\xe9\xff -/ ", b"\n\r ", b" "]
    path = write("A.lean", b"sorry".join(pieces))
    fill(Source.read(path), "a\n b")
    assert path.read_bytes() == pieces[0] + b"a\r\n b" + pieces[1] + b"a\n b" + pieces[2] + b"a\n b" + pieces[3]


def test_positions_after_a_proof_are_traced_back():
    text = "sorry x sorry y\nz"
    splice = EditedText(text, proofs(text, "a\n bc"))
    assert splice.text == "a\n bc x a\n bc y\nz"
    assert [splice.locate(Position(*at))[0] for at in [(2, 4), (3, 4), (4, 0)]] == [(1, 6), (1, 14), (2, 0)]
    assert splice.locate(Position(3, 1))[1].start == (1, 8)


def test_permissions_and_links_are_kept(write, tmp_path):
    soft, hard = write("Soft.lean", OLD), write("Hard.lean", OLD)
    soft.chmod(0o640)
    (tmp_path / "ToSoft.lean").symlink_to(soft)
    (tmp_path / "ToHard.lean").hardlink_to(hard)
    fill(Source.read(tmp_path / "ToSoft.lean"))
    fill(Source.read(tmp_path / "ToHard.lean"))
    assert soft.read_bytes() == hard.read_bytes() == NEW
    assert (tmp_path / "ToSoft.lean").is_symlink() and soft.stat().st_mode & 0o777 == 0o640
    assert len(list(tmp_path.iterdir())) == 4


def test_a_file_that_changed_or_is_read_only_is_refused(write, tmp_path):
    source = Source.read(path := write("A.lean", OLD))
    path.write_bytes(OLD + b"-- mine")
    with pytest.raises(WayfinderError, match="changed during the run"):
        fill(source)
    path.chmod(0o444)
    with pytest.raises(WayfinderError, match="read-only"):
        fill(Source.read(path))
    assert path.read_bytes() == OLD + b"-- mine" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("hard_links", [0, 1])
def test_a_full_disk_leaves_the_file_whole(write, tmp_path, monkeypatch, hard_links):
    path = write("A.lean", OLD)
    if hard_links:
        (tmp_path / "B.lean").hardlink_to(path)

    def fsync(descriptor):
        if os.fstat(descriptor).st_size == len(NEW):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(WayfinderError, match="No space"):
        fill(Source.read(path))
    assert path.read_bytes() == OLD and len(list(tmp_path.iterdir())) == 1 + hard_links


def test_what_is_not_lean_source_is_refused(write):
    with pytest.raises(WayfinderError, match="UTF-16"):
        Source.read(write("A.lean", OLD.decode().encode("utf-16")))
    with pytest.raises(WayfinderError, match="CR alone"):
        Source.read(write("A.lean", b"-- A remark.\r" + OLD))
    os.truncate(path := write("B.lean", OLD), MAX_BYTES + 1)
    with pytest.raises(WayfinderError, match="limit"):
        Source.read(path)
