"""Activating the sibling's Python environment for a job, and deactivating the person's own."""

import os
import shlex
from pathlib import Path

from pando.backend.languages.interface import PythonEnvironment, Surroundings
from pando.backend.languages.packages.python_environment import (
    environments_in_use,
    installed_as_copies,
    installed_elsewhere,
    is_conda,
)

_OF_AN_ACTIVATION = ("VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_SHLVL")
# They would put an environment, or bytecode, where Pando does not look after it.
_LEADING_ELSEWHERE = ("UV_PROJECT_ENVIRONMENT", "PYTHONPYCACHEPREFIX")
_FOR_INSTALLERS = {
    # An environment that a job makes must be in the sibling, where it is recorded.
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    # Through uv's cache, a hard link would be shared with the person's own environment.
    "UV_LINK_MODE": "copy",
}
# uv makes environments without pip, and the next pip on the PATH would install into the person's own Python.
_PIP = """\
#!/bin/sh
python=$(command -v python)
other=$(PATH={rest} command -v python3) && "$other" -Ic 'import pip' 2>/dev/null &&
  exec "$other" -Im pip --python "$python" "$@"
exec uv pip "$@" --python "$python"
"""
_CONDA_HOOKS = 'for _hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do [ ! -f "$_hook" ] || . "$_hook"; done'
_FOLLOW_CD = """\
_pando_activate() {{
  local wanted=
  case "$PWD/" in
{cases}
  esac
  [ "$wanted" = "$_pando_active" ] && return
  _pando_active=$wanted
  unset VIRTUAL_ENV CONDA_PREFIX
  [ -z "$wanted" ] || export "$wanted" PATH="${{wanted#*=}}/bin:"{pip}":$PATH"
}}
_pando_active={active}
cd() {{ builtin cd "$@" && _pando_activate; }}
pushd() {{ builtin pushd "$@" && _pando_activate; }}
popd() {{ builtin popd "$@" && _pando_activate; }}"""


class Activation:
    """For one job in `sibling`. `own` is a folder of the job's, for the commands and links that this makes."""

    def __init__(self, surroundings: Surroundings, sibling: Path, own: Path) -> None:
        self._surroundings = surroundings
        self._sibling = sibling
        self._own = own
        self._pip = own / "pip"
        self._used = [each for each in environments_in_use(surroundings) if (sibling / each.path).is_dir()]
        # With several projects side by side, none is active until the job enters one.
        self._active = self._used[0] if self._used and (len(self._used) == 1 or not self._used[0].project) else None

    def variables(self, inherited: dict[str, str]) -> dict[str, str]:
        originals = {str(each.origin / "bin") for each in self._surroundings.environments}
        rest = [each for each in inherited["PATH"].split(":") if os.path.realpath(each) not in originals]
        left_out = (*_LEADING_ELSEWHERE, *(_OF_AN_ACTIVATION if self._used else ()))
        variables = {name: value for name, value in inherited.items() if name not in left_out} | _FOR_INSTALLERS
        if imported := self._python_path(inherited, rest):
            variables["PYTHONPATH"] = ":".join(imported)
        if self._used:
            variables["PATH"] = ":".join([*self._programs(":".join(rest)), *rest])
        if self._active:
            variables[self._variable(self._active)] = str(self._sibling / self._active.path)
            if "UV_PROJECT_ENVIRONMENT" in inherited:
                variables["UV_PROJECT_ENVIRONMENT"] = str(self._sibling / self._active.path)
        return variables | self._conda_names(inherited)

    def startup(self) -> str:
        """Bash source. In a repository of several Python projects, it changes the environment with the folder."""
        lines = [_CONDA_HOOKS] if self._active and is_conda(self._sibling / self._active.path) else []
        if len(self._used) > 1:
            cases = "\n".join(
                f"    {shlex.quote(f'{self._sibling / each.project}/')}*) wanted={self._assignment(each)} ;;"
                for each in reversed(self._used)
            )
            active = self._assignment(self._active) if self._active else ""
            lines.append(_FOLLOW_CD.format(cases=cases, active=active, pip=shlex.quote(str(self._pip))))
        return "\n".join(lines)

    def _python_path(self, inherited: dict[str, str], programs: list[str]) -> list[str]:
        """It comes before the checkout, which the system's Python may have installed, and before installed copies."""
        written = [self._in_sibling(each) for each in inherited.get("PYTHONPATH", "").split(":") if each]
        installed = installed_elsewhere(self._surroundings.checkout, map(Path, filter(os.path.isabs, programs)))
        roots = (self._surroundings.checkout, self._sibling)
        for environment in self._used:
            installed += installed_as_copies(self._sibling / environment.path, roots, self._sibling)
        return [*written, *(str(self._sibling / folder) for folder in installed)]

    def _programs(self, rest: str) -> list[str]:
        self._pip.mkdir()
        for name in ("pip", "pip3"):
            (self._pip / name).write_bytes(os.fsencode(_PIP.format(rest=shlex.quote(rest))))
            (self._pip / name).chmod(0o755)
        first, *others = (str(self._sibling / environment.path / "bin") for environment in self._used)
        return [first, str(self._pip), *others]

    def _conda_names(self, inherited: dict[str, str]) -> dict[str, str]:
        """`conda run -n shop` and `conda activate shop` then find the copy before the original."""
        names = self._own / "conda-environments"
        for each in self._used:
            if is_conda(self._sibling / each.path) and not os.path.lexists(names / each.origin.name):
                names.mkdir(exist_ok=True)
                (names / each.origin.name).symlink_to(self._sibling / each.path)
        if not names.exists():
            return {}
        # conda refuses to have both set.
        variable = "CONDA_ENVS_DIRS" if "CONDA_ENVS_DIRS" in inherited else "CONDA_ENVS_PATH"
        return {variable: ":".join(filter(None, [str(names), inherited.get(variable)]))}

    def _variable(self, environment: PythonEnvironment) -> str:
        return "CONDA_PREFIX" if is_conda(self._sibling / environment.path) else "VIRTUAL_ENV"

    def _assignment(self, environment: PythonEnvironment) -> str:
        return shlex.quote(f"{self._variable(environment)}={self._sibling / environment.path}")

    def _in_sibling(self, path: str) -> str:
        checkout, real = self._surroundings.checkout, Path(os.path.realpath(path))
        is_inside = os.path.isabs(path) and real.is_relative_to(checkout)
        return str(self._sibling / real.relative_to(checkout)) if is_inside else path
