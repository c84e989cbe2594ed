"""Every checker that Pando can run."""

from pando.backend.languages.checkers.compilers.cargo import Cargo
from pando.backend.languages.checkers.compilers.cc import Cc
from pando.backend.languages.checkers.compilers.go import Go
from pando.backend.languages.checkers.compilers.java import Gradle, Javac, Maven
from pando.backend.languages.checkers.mypy import Mypy
from pando.backend.languages.checkers.pyright import Pyright
from pando.backend.languages.checkers.svelte_check import SvelteCheck
from pando.backend.languages.checkers.tsc import NativeTsc, VueTsc
from pando.backend.languages.checkers.vue_syntax import VueSyntax

CHECKERS = (
    *(VueSyntax(), VueTsc(), SvelteCheck(), NativeTsc(), Mypy(), Pyright()),
    *(Go(), Cargo(), Maven(), Gradle(), Javac(), Cc()),
)
