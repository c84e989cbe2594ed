"""Files that were added in the sibling and that no review holds, because a rule ignores them or they look secret.

Build output is ignored too, and must not bury them. Nothing says for certain which is which. An ignored path that the
checkout lacks is output if tools go by its name, or if a job made it without naming it and the change does not use it:

    src/lib/util.js        under `lib/`, and the change imports it               omitted
    data/cases.json        from `cp /tmp/cases.json data`, or from an editor     omitted
    test/fixtures/ca.pem   looks like a secret                                   omitted
    dist/index.js          a tool's folder, beside a package.json                output
    lib/index.js           beside a package.json, and there is src/index.ts      output
    report/index.html      from `npm test`                                       output

A wrong "omitted" costs a line in a review. A wrong "output" lets `gc` delete the only copy.
"""

import itertools
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pando.backend.diff.file_changes import FileChange
from pando.backend.jobs.records import JobTable
from pando.backend.languages.packages.python_bytecode import is_left_by_python
from pando.backend.languages.packages.python_environment import is_environment
from pando.backend.model.content import is_binary
from pando.backend.model.limits import MAX_KEPT_JOBS, MAX_OMITTED_FILES
from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.model.replies.review import OmittedFile, OmittedReason
from pando.backend.model.text import printable
from pando.backend.review.change_set import Unapproved
from pando.backend.review.reviews import Reviews
from pando.backend.sibling.service import Sibling
from pando.backend.workspace.capture.build_output import is_build_output
from pando.backend.workspace.capture.pandoignore import PandoIgnore
from pando.backend.workspace.capture.secret_files import is_likely_secret
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.workspace import Workspace

OMITTED_NOTE = (
    "Approval will not write the omitted files. If the change needs one, stop .gitignore from ignoring it and commit "
    "again, or ask the person to include it."
)
# Deeper in a package these are as likely to be source, as `src/build/` is.
_OUTPUT_OF_A_PACKAGE = re.compile(r"dist|build|out|target|coverage|htmlcov|tmp|temp|logs?|_build|_site|site|vendor")
_SCRATCH = re.compile(r".+\.(log|tmp|pid|bak|orig|rej|py[co]|o|(sqlite3?|db)-(journal|wal|shm))|nohup\.out|\..*cache")
_PACKAGE_FILES = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "pom.xml", "build.gradle", "go.mod")
_SOURCE_ENDINGS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".vue", ".svelte")
_LONGEST_TEXT = 1 << 20
# The kernel stamps files from a clock that lags, and jobs' times are rounded.
_SLACK_SECONDS, _ROUNDING_SECONDS = 0.02, 0.001


def omitted_from(workspace: Workspace, changes: Collection[FileChange]) -> list[OmittedFile]:
    """For a review. What the person has approved without is named again only if it is used or was written anew."""
    last = workspace.service(Reviews).newest(1, state="approved", fork=workspace.fork)
    since = _seconds(last[0].staged.created_at) if last else 0
    found = [file for file, written in _Search(workspace, changes).files() if file.is_used or written >= since]
    return sorted(found, key=lambda file: not file.is_used)[:MAX_OMITTED_FILES]


def only_copies(workspace: Workspace) -> list[str]:
    """What `gc` must leave in a fork's folder: all that is omitted now, or that one of its reviews has named."""
    reviews = workspace.service(Reviews).newest(-1, fork=workspace.fork)
    named = {file.path for review in reviews for file in review.staged.omitted}
    return [path for path, _ in _Search(workspace, Unapproved.of(workspace).changes, named).paths()]


def files_in(root: Path, path: str) -> Iterator[str]:
    """At or below a path, less tools' own. Links are not followed."""
    location, name = root / path, posixpath.basename(path)
    if name in ("node_modules", ".git") or is_left_by_python(name) or _SCRATCH.fullmatch(name):
        return
    if location.is_symlink() or location.is_file():
        yield path
    elif os.access(location, os.R_OK | os.X_OK) and location.is_dir() and not is_environment(location):
        for child in sorted(os.listdir(location)):
            yield from files_in(root, f"{path}/{child}")


class _Search:
    def __init__(self, workspace: Workspace, changes: Collection[FileChange], named: Collection[str] = ()) -> None:
        self._workspace, self._changes, self._named = workspace, changes, named
        self._checkout = workspace.locations.checkout
        self._known = {*workspace.view().manifest.by_path, *(change.path for change in changes)}

    def files(self) -> Iterator[tuple[OmittedFile, float]]:
        """Each with the time at which it was written."""
        private = PandoIgnore(self._checkout)
        for path, written in self.paths():
            reason: OmittedReason = "secret" if is_likely_secret(posixpath.basename(path)) else "ignored"
            reason = "pandoignore" if private.lists(path) else reason
            yield OmittedFile(printable(path), reason, self._is_used(path)), written

    def paths(self) -> Iterator[tuple[str, float]]:
        """A folder of very many files stands for them."""
        if not isinstance(sibling := self._workspace.service(Drafts).layer, Sibling):
            return
        root, ignored = sibling.ignored()
        for top in sorted(ignored):
            was_named = any(is_within(path, printable(top)) for path in self._named)
            if self._is_a_tools(root, top) and not was_named:
                continue
            try:
                files = list(itertools.islice(files_in(root, top), MAX_OMITTED_FILES + 1))
                added = {path: (root / path).lstat().st_ctime for path in files if self._is_added(root, top, path)}
            except OSError:
                # A job is at work there.
                continue
            if added and (was_named or any(self._is_meant(top, *file) for file in added.items())):
                yield from [(top, max(added.values()))] if len(files) > MAX_OMITTED_FILES else added.items()

    def _is_a_tools(self, root: Path, top: str) -> bool:
        folders = [*folders_of(top), top] if (root / top).is_dir() else folders_of(top)
        return any(
            folder not in self._known
            and (
                posixpath.basename(folder).startswith(".") or _OUTPUT_OF_A_PACKAGE.fullmatch(posixpath.basename(folder))
            )
            and self._is_a_package(posixpath.dirname(folder))
            for folder in folders
        )

    def _is_a_package(self, folder: str) -> bool:
        return not folder or any(f"{folder}/{name}" in self._known for name in _PACKAGE_FILES)

    def _is_added(self, root: Path, top: str, path: str) -> bool:
        """Neither the person's, nor made from another file."""
        if os.path.lexists(self._checkout / path) or is_build_output(root / path):
            return False
        package, stem = posixpath.dirname(top), posixpath.splitext(path.removeprefix(top))[0]
        sources = (posixpath.join(package, f"src{stem}{ending}") for ending in _SOURCE_ENDINGS)
        return not (self._is_a_package(package) and any(source in self._known for source in sources))

    def _is_meant(self, top: str, path: str, written: float) -> bool:
        names = {posixpath.basename(top), posixpath.basename(path)}
        commands = [words for start, end, words in self._jobs if start <= written <= end]
        is_a_jobs_output = commands and all(names.isdisjoint(words) for words in commands)
        return not is_a_jobs_output or is_likely_secret(posixpath.basename(path)) or self._is_used(path)

    def _is_used(self, path: str) -> bool:
        """Whether a new line has its name, or its folder and its stem, as in `./lib/util` or `from lib import util`."""
        folder, name = posixpath.split(path)
        stem, parent = posixpath.splitext(name)[0], posixpath.basename(folder)
        is_entry = stem in ("index", "__init__")
        lines = self._lines_with.get(parent if is_entry else stem, set())
        return (name in self._lines_with and not is_entry) or bool(
            lines if is_entry or "." in stem else lines & self._lines_with.get(parent, set())
        )

    @cached_property
    def _lines_with(self) -> dict[str, set[int]]:
        """The change's new lines, by each word that they hold."""
        found: dict[str, set[int]] = {}
        for change in self._changes:
            text = change.new.content
            if len(text) <= _LONGEST_TEXT and not is_binary(text) and not change.path.endswith("ignore"):
                for line in set(text.splitlines()) - set(change.old.content.splitlines()):
                    for word in _words(line.decode(errors="replace")):
                        found.setdefault(word, set()).add(hash(line))
        return found

    @cached_property
    def _jobs(self) -> list[tuple[float, float, set[str]]]:
        """When each ran, and the words of its command."""
        jobs = [
            job
            for job in JobTable(self._workspace.store.database).newest(MAX_KEPT_JOBS)
            if job.fork == self._workspace.fork
        ]
        return [
            (
                _seconds(job.started_at) - _SLACK_SECONDS,
                _seconds(job.ended_at or self._workspace.now()) + _ROUNDING_SECONDS,
                _words(job.command),
            )
            for job in jobs
        ]


def _words(text: str) -> set[str]:
    """`ca.pem` is a word, and so are `ca` and `pem`."""
    return {*re.findall(r"[\w.-]+", text), *re.findall(r"[\w-]+", text)}


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()
