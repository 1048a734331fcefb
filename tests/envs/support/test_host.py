"""A container's limits, as its files give them."""

import builtins
import io
import os

import pytest

import kostky
from kostky.envs.engine.threads import thread_count
from kostky.envs.support import host


def test_threads_keep_to_a_cpu_quota(monkeypatch, request):
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.delenv("KOSTKY_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(
        builtins,
        "open",
        lambda path, *a, **k: io.StringIO("250000 100000") if path == quota else real_open(path, *a, **k),
    )
    host.core_count.cache_clear()
    request.addfinalizer(host.core_count.cache_clear)
    assert thread_count() == 3


def test_a_batch_past_the_memory_limit_is_refused(monkeypatch, tmp_path):
    (limit := tmp_path / "memory.max").write_text("100000000\n")
    monkeypatch.setattr(host, "_MEMORY_LIMITS", [limit])
    with pytest.raises(ValueError, match=r"65,536 games .* GB, which does not fit in memory. Choose a smaller size"):
        kostky.make_batch("vrhcaby", size=2**16, players=8)
    limit.write_text("max\n")
    assert kostky.make_batch("vrhcaby", size=2**16, players=8).size == 2**16


def test_what_cannot_be_allocated_is_refused():
    with pytest.raises(ValueError, match="does not fit in memory"):
        host.require_memory(2**60, "It", "")
