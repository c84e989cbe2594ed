import subprocess

import pytest

from pando.backend.model.file_locks import is_locked, locked


def test_a_lock_ends_with_its_block_though_a_child_has_the_descriptor(tmp_path):
    path = tmp_path / "lock"
    assert not is_locked(path)
    with locked(path) as file:
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[file.fileno()])
        assert is_locked(path)
        with pytest.raises(BlockingIOError), locked(path, waiting=False):
            pass
    assert not is_locked(path)
    child.communicate()
