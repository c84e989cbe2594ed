"""Telling a file that holds secrets, by its name or by Kingfisher's rules. Nothing is sent anywhere."""

import functools
import re
import threading
from typing import TYPE_CHECKING

import platformdirs
import re2

from pando.backend.languages.code_files import code_by_suffix

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_DATA = r"(\.(json|ya?ml|toml|ini|txt|csv|cfg|conf|properties))"
_SECRET_NAME = re.compile(
    r"\.env([._-].*)?|.*\.env|\.envrc(\..*)?|\.dev\.vars(\..*)?|.*\.tfstate(\..*)?|.*\.tfvars(\.json)?"
    r"|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)|id_(rsa|dsa|ecdsa|ed25519)(_sk)?"
    r"|[._]netrc|\.pypirc|\.git-credentials|\.pgpass|\.htpasswd|\.dockercfg|\.s3cfg|\.vault[_-](token|pass\w*)|kubeconfig"
    rf"|\.?(credentials|secrets?){_DATA}?|.*[._-](credentials|secrets){_DATA}|(client_secret|service[_-]?account).*\.json",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(r"(^|[._-])(example|sample|template|dist|defaults)([._-]|$)", re.IGNORECASE)
# A private registry's token has no shape by which a scanner could know it. `${NPM_TOKEN}` is only a variable's name.
_REGISTRY_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml")
_REGISTRY_TOKEN = re.compile(rb"""(?:_auth|_authToken|_password|npmAuth\w+)"?\s*[=:]\s*["']?([^\s"'$]\S*)""")
# Loading the rules takes half a second, which a text without one long word or address is spared.
_WORTH_SCANNING = re2.compile(rb"[\w+/=.~-]{16}|://")
# The passwords of examples, and of databases for development.
_PLACEHOLDER = re.compile(
    r"(?i)(my|db_?)?pass(word)?|postgres|mysql|redis|root|admin|guest|secret|example|test|changeme"
)
# Tests of parsers are full of addresses with passwords, and of web tokens.
_TEST_CODE = re.compile(r"(^|[/._-])(tests?|specs?)[/._-]")
_ALSO_TEST_DATA = ("generic-credential-uri", "jwt")
_LOADING = threading.Lock()


def is_likely_secret(name: str) -> bool:
    return _SECRET_NAME.fullmatch(name) is not None and not _EXAMPLE.search(name)


def secrets_in(path: str, content: bytes) -> dict[str, str]:
    """Each secret, with the name of the rule that found it."""
    found = {}
    if path.rpartition("/")[2] in _REGISTRY_SETTINGS:
        found = {token.decode(errors="replace"): "a registry's token" for token in _REGISTRY_TOKEN.findall(content)}
    # Without its NULs, UTF-16 reads like ASCII.
    if _WORTH_SCANNING.search(content.replace(b"\0", b"")):
        with _LOADING:
            scanner = _scanner()
        found |= {each.secret: each.rule_id.rpartition(".")[2] for each in scanner.scan(content) if each.visible}
    found = {secret: rule for secret, rule in found.items() if not _PLACEHOLDER.fullmatch(secret)}
    if found and _TEST_CODE.search(path) and code_by_suffix(path.rpartition("/")[2]):
        return {secret: rule for secret, rule in found.items() if rule not in _ALSO_TEST_DATA}
    return found


@functools.cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(cache_dir=platformdirs.user_cache_path("pando") / "secret-rules"))
