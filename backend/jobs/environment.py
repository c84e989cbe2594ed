"""The variables that a job starts with: those of the user's login shell, whoever started the host."""

import contextlib
import os
import pwd
import re
import signal
import subprocess
import tempfile
from pathlib import Path

_LOGIN_SECONDS = 10
_MARK = b"\0PANDO-ENVIRONMENT\0"
_SESSION = frozenset({"_", "OLDPWD", "PWD", "SHLVL", "BASH_ENV", "ENV", "PS1", "TMUX", "TMUX_PANE", "PANDO_HOME"})
# How this machine reaches registries, speaks and keeps its files, which is often set for a session and not in a
# profile. The rest of the host's variables, an agent's keys among them, stay out.
OF_THE_MACHINE = re.compile(
    r"LANG|LC_\w+|TZ|XDG_(CACHE|CONFIG|DATA|STATE)_HOME|(?i:(https?|all|no)_proxy|npm_config_(registry|cache|userconfig))"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|COREPACK_NPM_REGISTRY|PNPM_HOME"
    r"|(UV|PIP|POETRY)_CACHE_DIR|(UV|PIP)_((EXTRA_)?INDEX_URL|FIND_LINKS|NO_INDEX|CONFIG_FILE)|UV_(DEFAULT_)?INDEX"
    r"|UV_(NATIVE_TLS|SYSTEM_CERTS|PYTHON_INSTALL_DIR)|MAMBA_ROOT_PREFIX"
)


def login_shell() -> str:
    with contextlib.suppress(KeyError):
        return os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    return "/bin/sh"


def ask_login_shell() -> dict[str, str] | None:
    """Interactive first, since that is where version managers are set up. None if the shell does not answer."""
    for flags in (["-l", "-i"], ["-l"]):
        with contextlib.suppress(OSError), tempfile.TemporaryFile() as answer:
            command = [login_shell(), *flags, "-c", r"printf '\0PANDO-ENVIRONMENT\0'; /usr/bin/env -0"]
            silent = subprocess.DEVNULL
            shell = subprocess.Popen(
                command, env=_seed(), stdin=silent, stdout=answer, stderr=silent, cwd="/", start_new_session=True
            )
            try:
                shell.wait(_LOGIN_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(shell.pid, signal.SIGKILL)
                shell.wait()
            answer.seek(0)
            pairs = [os.fsdecode(each).partition("=") for each in answer.read().partition(_MARK)[2].split(b"\0")]
            if variables := {name: value for name, equals, value in pairs if equals}:
                return variables
    return None


def job_environment(login: dict[str, str] | None) -> dict[str, str]:
    """The host's PATH comes after the login shell's, for tools that only a session has set up."""
    variables = dict(login or _seed())
    folders = [*variables.get("PATH", "").split(":"), *os.environ.get("PATH", "").split(":")]
    variables["PATH"] = ":".join(dict.fromkeys(filter(None, folders)))
    return {name: value for name, value in variables.items() if name not in _SESSION and "BASH_FUNC_" not in name}


def pnpm_store(checkout: Path, variables: dict[str, str]) -> Path:
    """Left to itself pnpm would start a store inside a mounted sibling, and refuse the checkout's node_modules."""
    with contextlib.suppress(OSError):
        record = (checkout / "node_modules/.modules.yaml").read_text(errors="replace")
        used = re.search(r"""^\s*"?storeDir"?: ["']?(/.+/v\d+)["']?,?$""", record, re.MULTILINE)
        # Jobs may write the store, so a project must not be able to name just any folder.
        if used and (store := Path(used[1]).resolve()).joinpath("files").is_dir() and "store" in store.parent.name:
            return store.parent
    data = Path(variables.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(variables.get("PNPM_HOME") or data / "pnpm") / "store"


def _seed() -> dict[str, str]:
    user = os.environ.get("USER", "")
    with contextlib.suppress(KeyError):
        user = pwd.getpwuid(os.getuid()).pw_name
    own = {name: value for name, value in os.environ.items() if OF_THE_MACHINE.fullmatch(name)}
    account = {"HOME": str(Path.home()), "USER": user, "LOGNAME": user, "SHELL": login_shell()}
    return {"LANG": "C.UTF-8", "TERM": "dumb", "PATH": "/usr/local/bin:/usr/bin:/bin"} | account | own
