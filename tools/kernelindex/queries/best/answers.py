"""`ki best`."""

import math
from collections.abc import Sequence
from itertools import groupby

from kernelindex.model.errors import InputError
from kernelindex.model.kinds import path_of
from kernelindex.model.messages import count
from kernelindex.model.records import Operation, Run
from kernelindex.model.results import Difference
from kernelindex.queries import caveats, code
from kernelindex.queries.best.choosing import Chooser, Led, Pick
from kernelindex.queries.best.contest import run_of
from kernelindex.queries.best.question import Question
from kernelindex.queries.best.results import MATCHES, Answer, Recommendation, Usability
from kernelindex.queries.best.rivals import runner_up, sound
from kernelindex.queries.outlines import Outdated
from kernelindex.queries.resolved import ResolvedRun
from kernelindex.queries.search.facts import FactFinder
from kernelindex.queries.search.language import EXAMPLE
from kernelindex.queries.search.matching import check_limit
from kernelindex.queries.search.order import Fit
from kernelindex.queries.standings import Standings
from kernelindex.rules.evidence import LEVELS
from kernelindex.storage.view import View


def best(standings: Standings, query: str, limit: int | None) -> Recommendation:
    """The first `limit` answers; for None, or for a question about a model, all of them."""
    check_limit(limit, "answers")
    try:
        return _best(standings, query, limit)
    except Outdated:
        standings.outlines.distrust()
        return _best(standings, query, limit)


def _best(standings: Standings, query: str, limit: int | None) -> Recommendation:
    finder = FactFinder(standings)
    question = Question(finder, query)
    if not (question.terms or question.unknown):
        raise InputError("the question is empty", f"ask for example: ki best {EXAMPLE}")
    limit = None if question.models else limit
    operations, chooser = question.operations(), Chooser(finder, question)
    picks = _in_order(standings, chooser, chooser.picks(operations, limit and limit + 1), limit)
    hidden = sum(field.hidden for field in chooser.as_asked)
    doubted = sum(field.doubted for field in chooser.as_asked)
    notes = question.notes(operations)
    if picks and (led := picks[0].led):
        notes += question.respellings(term for term, size in led.setting.misses if size is None)
    if question.models and (absent := len(operations) - len({p.operation.digest for p in picks})):
        notes.append(f"Not listed, as no run can be recommended: {count(absent, 'operation')}.")
    if hidden:
        demands = " ".join(term.typed for term in question.demands)
        notes.append(f"Left out by {demands}: {count(hidden, 'ranked run')}.")
    if doubted:
        notes.append(f"Left out as flagged or disputed: {count(doubted, 'ranked run')}.")
    if not (picks or notes):
        notes.append("No ranked run of these operations can be recommended for this question.")
    return {
        "query": query,
        "understood": {
            "terms": [{"typed": term.typed, "means": term.meaning} for term in question.terms],
            "ignored": question.ignored,
        },
        "answers": [_answer(standings, pick) for pick in picks[:limit]],
        "more": limit is not None and len(picks) > limit,
        "models": question.models,
        "hidden": hidden,
        "doubted": doubted,
        "notes": notes,
    }


def overview(standings: Standings) -> list[Answer]:
    """In no order: an answer for every operation and GPU, and for each unmeasured operation."""
    finder = FactFinder(standings)
    chooser = Chooser(finder, Question(finder, ""))
    picks = chooser.picks([*map(finder.outline, standings.view.all(Operation))], None)
    return [_answer(standings, pick) for pick in picks]


def _in_order(
    standings: Standings, chooser: Chooser, picks: list[Pick], limit: int | None
) -> list[Pick]:
    """The first `limit` are in order. Of the rest, no leader is read."""

    def standing(pick: Pick) -> tuple[int, Fit, float]:
        distance = pick.led.setting.distance if pick.led and pick.match == "other" else 0
        return MATCHES.index(pick.match), chooser.ordering.fit(pick.operation), distance

    ordered: list[Pick] = []
    for _, alike in groupby(sorted(picks, key=standing), standing):
        tier = list(alike)
        ordered += _by_merit(standings, tier) if limit is None or len(ordered) < limit else tier
    return ordered


def _by_merit(standings: Standings, picks: list[Pick]) -> list[Pick]:
    """Of answers that fit equally well. It never goes by a measured value."""
    merits = {
        led.leader.run: (
            -LEVELS.index(standings.evidence(run_of(standings, led.leader))[0]),
            -led.field.implementations,
        )
        for pick in picks
        if (led := pick.led)
    }
    tied = len(set(merits.values())) < len(merits)
    published = _publication_order(standings.view, [*merits] if tied else [])

    def order(pick: Pick) -> tuple[tuple[int, int], float, list[str]]:
        place = [pick.operation.place, pick.operation.digest]
        if pick.led is None:
            return (0, 0), math.inf, place
        setting, leader, _ = pick.led
        place += [setting.hardware, setting.place, setting.group.id]
        return merits[leader.run], published.get(leader.run, math.inf), place

    return sorted(picks, key=order)


def _publication_order(view: View, runs: Sequence[str]) -> dict[str, int]:
    """For each that is published, the position of the commit that added it."""
    paths = {path_of(Run.FOLDER, run): run for run in runs}
    added = view.timeline(view.base).added(list(paths)) if view.base and runs else {}
    return {paths[path]: position for path, position in added.items()}


def _answer(standings: Standings, pick: Pick) -> Answer:
    """Outlines chose it, but all that it says of a run is read from the records."""
    if (operation := standings.view.get(Operation, pick.operation.digest)) is None:
        raise Outdated
    answer: Answer = {
        "operation": operation.digest,
        "operationName": standings.view.title(operation),
        "match": pick.match,
        "differences": [],
        "group": None,
        "hardware": None,
        "workload": None,
        "harness": None,
        "axes": {name: a.value for name, a in operation.axes.items() if a.value is not None},
        "run": None,
        "name": None,
        "project": None,
        "value": None,
        "unit": None,
        "shown": None,
        "rank": None,
        "speedOfLight": None,
        "evidence": None,
        "implementations": 0,
        "groupSize": 0,
        "leads": pick.leads,
        "runnerUp": None,
        "caveats": [],
        "license": None,
        "sourceHeld": False,
        "usable": False,
        "reasons": [],
        "url": None,
    }
    if pick.led is None:
        return answer
    return _measured(standings, answer, pick.led, operation)


def _measured(standings: Standings, answer: Answer, led: Led, operation: Operation) -> Answer:
    setting, leader, field = led
    runs = {each.run: run_of(standings, each) for each in field.down_to_runner_up(leader)}
    resolved, wanted = standings.resolve(runs[leader.run]), {each.run for each in field.sound}
    eligible = sound(each for each in standings.top(runs.values()) if each["run"] in wanted)
    if not (resolved.workload and eligible and eligible[0]["run"] == leader.run):
        raise Outdated
    entry, case = eligible[0], resolved.axes or {}
    table = resolved.group_summary()
    differences = [miss.difference([*operation.axes, *case]) for miss in setting.misses]
    suite: Difference = {"field": "workload", "values": ["one case", table["workload"]]}
    return {
        **answer,
        **usability(resolved),
        "differences": differences + [suite] * setting.mean,
        "group": table["group"],
        "hardware": table["hardware"],
        "workload": table["workload"],
        "harness": table["harness"],
        "axes": answer["axes"] | case,
        "run": entry["run"],
        "name": entry["name"],
        "project": entry["project"],
        "value": entry["value"],
        "unit": entry["unit"],
        "shown": entry["shown"],
        "rank": entry["rank"],
        "speedOfLight": entry["speedOfLight"],
        "evidence": entry["evidence"],
        "implementations": field.implementations,
        "groupSize": len(field.entrants),
        "runnerUp": runner_up(eligible),
        "caveats": caveats.of_table([resolved], eligible, whole=len(field.entrants) == 1),
    }


def usability(resolved: ResolvedRun) -> Usability:
    view, kernel = resolved.view, resolved.implementation
    licence = code.licence(view, kernel) if kernel else None
    stored = bool(kernel and code.source_is_stored(view, kernel))
    lacks = {
        "NO_PUBLIC_SOURCE": not (stored or (kernel and code.exact_address(view, kernel))),
        "LICENSE_UNKNOWN": not licence,
    }
    return {
        "license": licence,
        "sourceHeld": stored,
        "usable": not any(lacks.values()),
        "reasons": [reason for reason, holds in lacks.items() if holds],
        "url": code.address(view, kernel) if kernel else None,
    }
