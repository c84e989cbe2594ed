"""What every receipt says of a candidate."""

from pando.backend.edits.candidate import Candidate
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import SemanticStatus
from pando.backend.model.text import printable
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.missing_children import missing_receipt

# The code of a warning that passes on a checker's opinion.
ADVICE = "advice"
_MAX_ADVICE = 5


def receipt_of(candidate: Candidate, status: SemanticStatus, *, previewed: bool = False) -> Json:
    """It names the head until the candidate is given a snapshot."""
    base, view = candidate.base, candidate.view
    paths = list(dict.fromkeys(entry.path for old, new in candidate.changes if (entry := new or old)))
    languages = languages_concerned(base, view)
    receipt: Json = {
        "status": "previewed" if previewed else "applied",
        "snapshotId": str(base.snapshot_id),
        "previousSnapshotId": str(base.snapshot_id),
        "semanticStatus": status,
        "changedFileCount": len(paths),
        "changedPaths": [printable(path) for path in paths[:PAGE_SIZE]],
        "exactCompilerVersions": [name for language in languages for name in language.compilers()],
        **missing_receipt(view),
        **candidate.receipt,
    }
    if cautions := list(dict.fromkeys(candidate.cautions)):
        advice = [each for each in cautions if each.code == ADVICE]
        shown = [*(each for each in cautions if each.code != ADVICE), *advice[:_MAX_ADVICE]]
        receipt |= {"warnings": [caution.to_wire() for caution in shown[:PAGE_SIZE]], "warningCount": len(cautions)}
    return receipt
