"""The allow-list of ignored paths that the sibling gets: what tools install, build or generate.

A list of secret names is never complete, so whatever is not known to be a tool's output is withheld.

    dist/   .svelte-kit/   src/routeTree.gen.ts   api/ (its files say "@generated")      come in
    .envrc  data/          config/local.json      local_settings.py                      are withheld
"""

import contextlib
import itertools
import os
import re
import stat
from pathlib import Path

from pando.backend.languages.code_files import code_by_suffix
from pando.backend.workspace.folder_copies import walk

# Other people's code, whose test keys and examples would pass for secrets.
PACKAGE_FOLDERS = re.compile(
    r"node_modules|vendor|bower_components|jspm_packages|web_modules|elm-stuff|Pods|Carthage|deps|_deps|third_party"
    r"|\.yarn|\.pnp|\.pnpm-store|\.venv|\.eggs|__pypackages__"
)
_FOLDERS = re.compile(
    r"(dist|build|out|lib|cmake-build)([._-][\w.-]+)?|[\w.]+[_-](dist|build)|[._]build|\.output|target|bin|obj|classes"
    r"|es|esm|cjs|umd|types|typings|dts|bundles?|compiled|static|staticfiles|_site|storybook-static|pkg"
    r"|[._]*(generated|gen|codegen)_*|[\w.]+[._-](generated|gen)|.+\.egg-info|paraglide"
    r"|\.(next|nuxt|svelte-kit|astro|angular|react-router|docusaurus|contentlayer|velite|source|tanstack|vinxi|quasar"
    r"|wxt|expo|dart_tool|cpcache|shadow-cljs)"
)
_FILES = re.compile(
    r".+\.(d\.[cm]?ts|tsbuildinfo|map|min\.(js|css)|so(\.\d+)*|pyd|dylib|dll|a|node|wasm|jar|class|mo|pyi)"
    r"|.+[._-](gen|generated|pb|pb2|pb2_grpc|g|freezed)\.\w+|generated\.\w+|_{1,2}version(__)?\.py"
    r"|\.pnp\.(cjs|js|loader\.mjs|data\.json)|install-state\.gz|.+\.lock|.+-lock\.(json|yaml)"
)
# The endings of compiled files, with those of the source that would lie beside them.
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".coffee"),
    ".mjs": (".mts",),
    ".cjs": (".cts",),
    ".css": (".scss", ".sass", ".less", ".styl"),
    ".c": (".pyx",),
    ".cpp": (".pyx",),
}
_SAYS_GENERATED = re.compile(
    rb"@generated|auto-?generated|generated (by|from|using|with|auto)|do not (edit|modify)", re.I
)
_HEADER_BYTES = 600
_SAMPLED_FILES = 20


def is_build_output(path: Path) -> bool:
    if PACKAGE_FOLDERS.fullmatch(path.name):
        return True
    if not os.path.isdir(path):
        return _is_generated(path)
    if _FOLDERS.fullmatch(path.name):
        return True
    files = filter(os.path.isfile, itertools.islice(walk(path), 5 * _SAMPLED_FILES))
    verdicts = [_is_generated(file) for file in itertools.islice(files, _SAMPLED_FILES)]
    return 2 * sum(verdicts) > len(verdicts)


def _is_generated(file: Path) -> bool:
    sources = (file.with_suffix(ending) for ending in _COMPILED_FROM.get(file.suffix, ()))
    if _FILES.fullmatch(file.name) or any(map(os.path.exists, sources)):
        return True
    # A generated file of settings is as likely to hold secrets as any other, so only code is taken at its word.
    with contextlib.suppress(OSError):
        if code_by_suffix(file.name) and stat.S_ISREG(file.lstat().st_mode):
            with file.open("rb") as opened:
                return _SAYS_GENERATED.search(opened.read(_HEADER_BYTES)) is not None
    return False
