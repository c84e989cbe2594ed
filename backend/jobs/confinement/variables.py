"""The variables of the person's login that an agent's job gets. Any other may be a secret."""

import os
import re
from collections.abc import Collection, Mapping

from pando.backend.jobs.confinement.caches import CACHE_VARIABLES
from pando.backend.jobs.confinement.mounts import within

# They name files that a job needs, which are shown to it.
NAMING_FILES = re.compile(
    r"SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|(?i:npm_config_cafile)"
    r"|(PIP|UV)_FIND_LINKS|(PYTHON|NODE_|LD_LIBRARY_|PKG_CONFIG_|LOC)PATH|LOCALE_ARCHIVE"
)
_ALLOWED = re.compile(
    rf"{NAMING_FILES.pattern}|PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY)"
    r"|LC_(NUMERIC|TIME)|TZ|NO_COLOR|DO_NOT_TRACK|\w+_TELEMETRY_(DISABLED|OPTOUT)"
    # Which version of a toolchain runs, and how.
    r"|(PYENV|RBENV|NODENV|JENV|GOENV|ASDF_\w+|MISE_\w+)_VERSION|RUSTUP_(TOOLCHAIN|AUTO_INSTALL)|GOTOOLCHAIN|GOFLAGS"
    r"|CONDA_(DEFAULT_ENV|SHLVL)|COREPACK_ENABLE_\w+|UV_PROJECT_ENVIRONMENT|PYTHON(DONTWRITEBYTECODE|UNBUFFERED|UTF8)"
    # How the machine reaches its registries.
    r"|(?i:(https?|all|no)_proxy|npm_config_registry)|COREPACK_NPM_REGISTRY|GO(PROXY|SUMDB|PRIVATE)"
    r"|(UV|PIP)_((EXTRA_)?INDEX_URL|NO_INDEX)|UV_((DEFAULT_)?INDEX|NATIVE_TLS|SYSTEM_CERTS)"
)
# What comes before the host in an address. That of a proxy may lack its scheme.
_SIGN_IN = re.compile(r"(?<=://)[^/\s]*@|^[^/\s:]*:[^/\s]*@")
_AFTER_HOST = re.compile(r"""((?<!file)://[^/?\s"',|]*)([^\s"',|]*)""")
# No token is shorter, and one that is made at random is not all words and numbers.
_LONG_PART = re.compile(r"[^/?&=#]{12,}")
_WORD = re.compile(r"(?:[a-z]{0,24}|[A-Z]{1,24}|[a-z]{0,24}(?:[A-Z][a-z]{2,24})+)\d{0,8}")


def allowed_variables(
    login: Mapping[str, str], named: Collection[str], shown: Collection[str] | None
) -> dict[str, str]:
    """Those of a fixed list, those that the person has `named`, and those that say where a toolchain is.

    `shown` is what a confined job sees of the toolchains. For a job that is not confined, any folder counts.
    """
    variables = {}
    for name, value in login.items():
        if name in named:
            variables[name] = value
        elif _ALLOWED.fullmatch(name):
            variables[name] = without_sign_in(value)
        elif os.path.isabs(value) and os.path.exists(value) and (shown is None or _names_toolchain(name, value, shown)):
            variables[name] = value
    return variables


def without_sign_in(text: str) -> str:
    """A token in an address's path is replaced. Without the address, a job would ask the public registry instead."""
    return _AFTER_HOST.sub(lambda found: found[1] + _LONG_PART.sub(_unless_token, found[2]), _SIGN_IN.sub("", text))


def _unless_token(part: re.Match[str]) -> str:
    return part[0] if all(map(_WORD.fullmatch, re.split(r"%[\dA-Fa-f]{2}|[\W_]", part[0]))) else "withheld"


def _names_toolchain(name: str, path: str, shown: Collection[str]) -> bool:
    if name.upper() in CACHE_VARIABLES or name.startswith("XDG_") or name == "TMPDIR":
        return False
    path = os.path.normpath(path)
    return within(path, shown) or any(os.path.dirname(each) == path for each in shown)
