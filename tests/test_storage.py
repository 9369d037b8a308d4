import errno
import os
import stat

import pytest

from cofault.errors import CofaultError
from cofault.storage import replacing


@pytest.fixture
def older(tmp_path):
    path = tmp_path / "kept"
    path.write_bytes(b"older")
    return path


def test_a_file_is_replaced_only_at_the_end(older):
    with replacing(older) as file:
        file.write(b"newer")
        file.flush()
        assert older.read_bytes() == b"older"
    assert older.read_bytes() == b"newer"
    assert list(older.parent.iterdir()) == [older]


@pytest.mark.parametrize(
    ("mishap", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), CofaultError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_only_the_older_file(older, mishap, raised):
    with pytest.raises(raised), replacing(older) as file:
        file.write(b"new")
        raise mishap
    assert older.read_bytes() == b"older"
    assert list(older.parent.iterdir()) == [older]


@pytest.mark.parametrize("name", ["absent/file", ".", "x" * 300])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name):
    with pytest.raises(CofaultError, match=r"cannot write .*: \w+"), replacing(tmp_path / name):
        pass


def test_a_link_and_the_permissions_are_kept(older):
    older.chmod(0o600)
    link = older.with_name("link")
    link.symlink_to(older)
    with replacing(link) as file:
        file.write(b"newer")
    assert link.is_symlink()
    assert older.read_bytes() == b"newer"
    assert stat.S_IMODE(older.stat().st_mode) == 0o600


def test_a_pipe_is_written_to(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    end = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(pipe) as file:
        file.write(b"through")
    assert os.read(end, 100) == b"through"
    os.close(end)
    assert pipe.is_fifo()
