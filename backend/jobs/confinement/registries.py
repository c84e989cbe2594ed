"""The person's choice of registries, without their tokens, for a private home.

Even an offline install needs it, since a cache is looked up by the registry's address.
"""

import configparser
import contextlib
import io
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from pando.backend.jobs.confinement.variables import without_sign_in

_OF_NPM = re.compile(r"\s*((@[\w.-]+:)?registry|strict-ssl|ignore-scripts|(https-|no)?proxy)\s*=")
_OF_PIP = ("index-url", "extra-index-url", "trusted-host", "proxy")
_OF_UV = ("index-url", "extra-index-url", "index", "native-tls", "system-certs")


def registry_files(variables: Mapping[str, str]) -> dict[str, str]:
    """By their paths in the home."""
    home = Path(variables["HOME"])
    config = Path(variables.get("XDG_CONFIG_HOME") or home / ".config")
    npmrc = variables.get("npm_config_userconfig") or variables.get("NPM_CONFIG_USERCONFIG") or home / ".npmrc"
    files = {
        ".npmrc": "".join(filter(_OF_NPM.match, _text(Path(npmrc)).splitlines(keepends=True))),
        ".config/pip/pip.conf": _of_pip(
            home / ".pip/pip.conf", config / "pip/pip.conf", Path(variables.get("PIP_CONFIG_FILE", ""))
        ),
        ".config/uv/uv.toml": _of_uv(config / "uv/uv.toml"),
    }
    return {path: without_sign_in(text) for path, text in files.items() if text}


def _of_pip(*files: Path) -> str:
    theirs, ours, text = configparser.RawConfigParser(), configparser.RawConfigParser(), io.StringIO()
    for file in files:
        with contextlib.suppress(configparser.Error):
            theirs.read_string(_text(file))
    for section in theirs.sections():
        if kept := {key: value for key, value in theirs[section].items() if key.replace("_", "-") in _OF_PIP}:
            ours[section] = kept
    ours.write(text)
    return text.getvalue()


def _of_uv(file: Path) -> str:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomlkit.dumps({key: value for key, value in tomllib.loads(_text(file)).items() if key in _OF_UV})
    return ""


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
    return ""
