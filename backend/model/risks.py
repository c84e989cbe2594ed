"""Risks: places where a refactoring may change what the program does, and nothing can prove that it does not.

    rename `status` → `code`, beside `"status" in error` where `error` is `unknown`
    -> refused as may-change-behaviour, with the risk `untied-mention` at that string; `accept` applies it

A planner reports a `Risk` among its warnings. It must point at the code that would go wrong, so that a reader can
judge it there. What would read the same on a harmless edit is no risk.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import EditWarning, Refusal, invalid
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.receipts import ReportedPlace, ReportedRisk
from pando.backend.model.text import counted

MAY_CHANGE_BEHAVIOUR = "may-change-behaviour"

# By code, what goes wrong.
RISKS = {
    "untied-mention": "Code spells the name and may mean it, but no type ties the two, so it stays as it is.",
    "computed-key": "A member is reached by a name that is only known at run time.",
    "reflected-name": "The program reads the name, or the list of names, at run time.",
    "found-by-name": "A framework or a tool finds this by its name or its place.",
    "outside-data": "The name is also a key of data that comes from outside the program, or leaves it.",
    "indirect-call": "It may be called where no call of it is written, with the old arguments.",
    "unchecked-flow": "A value that holds it was not followed to the end.",
    "unseen-code": "Code that the compiler does not read as it stands spells the name: a macro, or another build's.",
    "unmanaged-mention": "Code that Pando does not analyse spells the name.",
    "load-order": "Code with effects would run in another order, or at another moment.",
    "computed-specifier": "A module or a file is found by a path that is worked out at run time.",
    "path-mention": "A script or a setting still names the old path.",
    "mocked-module": "A mock of the old module would no longer cover it.",
    "file-mismatch": "The same code means something else in the new file.",
}


@dataclass(frozen=True, slots=True)
class Risk(EditWarning):
    """It refuses an edit until the caller accepts its `code`."""

    def __post_init__(self) -> None:
        assert self.code in RISKS, self.code


def check_codes(accept: Iterable[str]) -> None:
    if unknown := [code for code in accept if code not in RISKS]:
        raise invalid(f"`accept` has {unknown[0][:60]!r}, which is no risk.", f"The risks are: {', '.join(RISKS)}.")


def refuse_unaccepted(warnings: Iterable[EditWarning], accepted: Collection[str]) -> None:
    risks = [risk for risk in dict.fromkeys(warnings) if isinstance(risk, Risk) and risk.code not in accepted]
    if not risks:
        return
    reported, first = reported_risks(risks), risks[0].place
    codes = ", ".join(f'"{risk.code}"' for risk in reported)
    raise Refusal(
        MAY_CHANGE_BEHAVIOUR,
        f"It may change what the program does, in {counted(len(risks), 'place')}. {first}: {first.message}.",
        f"Read each place. Repeat the edit with accept: [{codes}] if they are harmless, or if you will mend them.",
        places=[first],
        details={"risks": [to_wire(risk) for risk in reported]},
    )


def reported_risks(risks: Iterable[Risk]) -> list[ReportedRisk]:
    """One for each code. Together they show about a page of places."""
    by_code: dict[str, list[ReportedPlace]] = {}
    for risk in risks:
        by_code.setdefault(risk.code, []).append(ReportedPlace(**risk.place.to_wire()))
    shown = max(PAGE_SIZE // max(len(by_code), 1), 3)
    return [ReportedRisk(code, RISKS[code], places[:shown], len(places)) for code, places in by_code.items()]
