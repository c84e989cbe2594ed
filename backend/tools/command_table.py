"""The commands that a job's shell adds to bash. Its functions, the tools of its socket and `help` all come from here.

Each is the command of the same name on Pando's command line, a module of `app/commands/`.
"""

from dataclasses import dataclass

from pando.backend.jobs.restricted_path import ALWAYS_WITHHELD, NETWORKING
from pando.backend.model.replies.jobs import Right


@dataclass(frozen=True)
class JobCommand:
    """`tools` are all that it calls. It does not work without the right that it `needs`.

    A command whose name bash already knows has a `body`: the bash function that chooses between the two meanings.
    There `__pando` is Pando's command line.
    """

    name: str
    operands: str
    summary: str
    tools: tuple[str, ...]
    needs: Right | None = None
    body: str | None = None

    @property
    def is_program(self) -> bool:
        """Whether `xargs` and scripts find it. A script that says `build` or `commit` never means the change loop."""
        return not self.body and "change" not in self.tools


_DIFF = """\
  local word
  for word; do
    case $word in
      --base | --json | --help | -h) __pando diff "$@"; return ;;
      --) break ;;
      -?*) command diff "$@"; return ;;
    esac
  done
  if [[ $# == 2 && ($1 == - || -e $1 && ! -d $1) && ($2 == - || -e $2 && ! -d $2) ]]; then
    command diff -u -- "$@"
  else
    __pando diff "$@"
  fi"""

_WITHHELD = " ".join((*ALWAYS_WITHHELD, *NETWORKING))
# Whoever throws the answer away only asks whether a command exists, and must not be told of a symbol instead.
_TYPE = f"""\
  local word found status=0
  for word; do
    case $word in --json | --help | -h) __pando type "$@"; return ;; esac
  done
  if [[ ${{1-}} == -* || /dev/stdout -ef /dev/null ]]; then
    (unset -f type; builtin type "$@")
    return
  fi
  for word; do
    if [[ " {_WITHHELD} " == *" $word "* ]] || builtin type -- "$word" &> /dev/null; then
      (unset -f type; builtin type -- "$word") || status=1
    elif found=$(__pando type -- "$word" 2>&1); then
      printf '%s\\n' "$found"
    else
      printf 'bash: type: %s: not found\\n%s\\n' "$word" "$found" >&2
      status=1
    fi
  done
  return $status"""

_GRAPH_TOOLS = ("graph-types", "graph-count", "graph-node", "graph-neighbors", "graph-path")

_HELP = """\
  if [[ $# == 0 || $1 == --* ]] || declare -F -- "$1" >/dev/null; then __pando help "$@"; else builtin help "$@"; fi"""

JOB_COMMANDS = (
    JobCommand("help", "[COMMAND]", "Print this, or all about one command.", ("shell-help",), body=_HELP),
    JobCommand("status", "[PATH]...", "List what has changed, and who changed it.", ("change",)),
    JobCommand("diff", "[PATH]...", "Print the changes as a patch, or compare two files.", ("change",), body=_DIFF),
    JobCommand("build", "[PATH]...", "Compile what has changed.", ("change",)),
    JobCommand("keep", "[PATH]...", "Turn drafts into a snapshot.", ("change",)),
    JobCommand("commit", "-m MESSAGE [PATH]...", "Hand the changes over for review.", ("change",), needs="changes"),
    JobCommand("revert", "PATH... | --all", "Take changes back.", ("change",)),
    JobCommand("drafts", "[show COPY | restore COPY [PATH]...]", "Get back drafts that were lost.", ("change",)),
    JobCommand(
        "tasks",
        "add TEXT [-c CATEGORY] | list | done N | delete N | clear --done",
        "Your to-do list, which the person sees. Write the steps down first, and mark each as you go.",
        ("todo",),
    ),
    JobCommand("graph", "types | count | node ID | neighbors ID | path A B", "Read the code graph.", _GRAPH_TOOLS),
    JobCommand("query", "'CHAIN' | --methods", "Walk the graph, over several hops.", ("graph-query", "graph-types")),
    JobCommand(
        "type", "NAME | scope:[NAME]", "Document a symbol, or a scope that stored code runs in.", ("type",), body=_TYPE
    ),
    JobCommand("uid", "[-n N] | KIND NAME", "Give fresh IDs, or the one that a thing has.", ("uid", "uid-fresh")),
    JobCommand(
        "run",
        "script NAME | task NAME | migration NAME | endpoint /ROUTE|FILE#EXPORT [--body JSON] | reindex | list",
        "Run code that the workspace has, as a job of its own. With --detach it does not wait.",
        ("run-start", "run-work", "runs"),
        needs="changes",
    ),
    JobCommand("extract", "FILE|ID [--text] [-o PATH]", "Read a PDF, DOCX, XLSX, PPTX or HTML file.", ("extract",)),
    JobCommand("file-stats", "FILE [--json]", "Give a file's size and lines, and describe a CSV's columns.", ()),
    JobCommand("pano", "ACTION ...", "Read and write docs on the board. Also `pando pano`.", ("pano",)),
)

JOB_TOOLS = tuple(dict.fromkeys(tool for command in JOB_COMMANDS for tool in command.tools))
