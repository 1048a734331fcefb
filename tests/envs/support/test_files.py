import errno
import os

import pytest

from kostky.envs.support.files import locked, write_file

fcntl = pytest.importorskip("fcntl")


def test_a_lock_keeps_others_out_until_it_is_left(tmp_path):
    with locked(tmp_path / "lock", 0), pytest.raises(TimeoutError), locked(tmp_path / "lock", 0):
        pass
    with locked(tmp_path / "lock", 0):
        pass


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
@pytest.mark.filterwarnings("ignore:.*flock")
def test_work_goes_ahead_where_there_are_no_locks(code, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    for text in "ab":
        with locked(tmp_path / "lock", 0):
            write_file(tmp_path / "work", text)
    assert (tmp_path / "work").read_text() == "b"


@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_files_and_locks_follow_the_umask(umask, tmp_path):
    before = os.umask(umask)
    try:
        with locked(tmp_path / "lock", 0):
            write_file(tmp_path / "work", "text")
            modes = {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    finally:
        os.umask(before)
    assert modes == {0o666 & ~umask}
