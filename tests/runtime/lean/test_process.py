"""The measure of memory on each system. For those that this one is not, the system's answers are stand-ins."""

import ctypes
import mmap
import struct
import sys
from types import SimpleNamespace

import psutil

from wayfinder.runtime.lean.process import private_bytes


def reporting(**memory):
    return SimpleNamespace(pid=7, memory_info=lambda: SimpleNamespace(**memory))


def test_a_mapped_file_does_not_count(write):
    size, before = 2**26, private_bytes(psutil.Process())
    with write("large", bytes(size)).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        assert mapped.find(b"x") == -1
        assert private_bytes(psutil.Process()) - before < size / 2


def test_on_windows_it_is_what_is_both_private_and_resident():
    assert [private_bytes(reporting(rss=600, private=each)) for each in (40, 900)] == [40, 600]


def test_on_macos_it_is_the_footprint(monkeypatch):
    def proc_pid_rusage(pid, flavour, usage):
        assert (pid, flavour) == (7, 0)
        # The fields of `rusage_info_v0`: a UUID, six counts, the resident size, the footprint and two times.
        struct.pack_into("16s10Q", usage, 0, b"u" * 16, 1, 2, 3, 4, 5, 6, 600, 40, 9, 10)
        return statuses.pop(0)

    statuses = [0, -1]
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(proc_pid_rusage=proc_pid_rusage))
    assert [private_bytes(reporting(rss=600)) for _ in range(2)] == [40, 600]
