"""`pando demo` in a terminal. Its whole script is played in test_screens.py."""

import os
import pty
import select
import subprocess
import sys


def test_the_demo_labels_its_agents_and_leaves_nothing_behind(tmp_path, pando_home):
    (pando_home / "config.toml").write_text('[workstation.keys]\nquit = "Q"\n')
    terminal, inside = pty.openpty()
    variables = os.environ | {"TMPDIR": str(tmp_path), "TERM": "xterm", "COLUMNS": "120", "LINES": "30"}
    command = [sys.executable, "-m", "pando.app", "demo"]
    with subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside, env=variables) as demo:
        try:
            shown = b""
            while b"scripted agents" not in shown or b"script-b" not in shown:
                assert select.select([terminal], [], [], 60)[0], shown[-2000:]
                shown += os.read(terminal, 65536)
            assert list(tmp_path.glob("pando-demo-*/shop/src/cart.ts"))
            os.write(terminal, b"Q")
            while demo.poll() is None:
                shown += os.read(terminal, 65536) if select.select([terminal], [], [], 0.1)[0] else b""
        finally:
            demo.terminate()
            os.close(terminal)
            os.close(inside)
    assert demo.returncode == 0, shown[-2000:]
    assert not list(tmp_path.iterdir()) and os.listdir(pando_home) == ["config.toml"]
    assert subprocess.run(["pgrep", "-f", str(tmp_path)], capture_output=True).stdout == b""
