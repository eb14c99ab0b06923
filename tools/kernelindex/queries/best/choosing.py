"""Which run of which group answers a question. Values are compared only inside a group."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, product
from typing import NamedTuple

from kernelindex.model.records import Run
from kernelindex.queries.best.contest import Entrant, first
from kernelindex.queries.best.question import Question
from kernelindex.queries.best.settings import Setting, Settings
from kernelindex.queries.search import candidates
from kernelindex.queries.search.conditions import Axis, meets
from kernelindex.queries.search.facts import FactFinder
from kernelindex.queries.search.order import Ordering
from kernelindex.rules.groups import Group
from kernelindex.rules.outlines import OperationOutline


class Field(NamedTuple):
    """The ranked runs of a group."""

    entrants: list[Entrant]
    sound: list[Entrant]
    """Those that may be recommended."""
    hidden: int
    doubted: int

    @property
    def implementations(self) -> int:
        return len({each.implementation for each in self.entrants})

    def down_to_runner_up(self, leader: Entrant) -> list[Entrant]:
        """Those that are as good as the leader's nearest rival; with no rival, as the leader."""
        rivals = (each for each in self.sound if each.implementation != leader.implementation)
        last = min(rivals, default=leader)
        return [each for each in self.entrants if each.cost <= last.cost]


class Led(NamedTuple):
    setting: Setting
    leader: Entrant
    field: Field


class Pick(NamedTuple):
    operation: OperationOutline
    match: str
    led: Led | None = None
    leads: list[int] | None = None


class Chooser:
    def __init__(self, finder: FactFinder, question: Question) -> None:
        self._finder, self._question = finder, question
        self.settings = Settings(finder, question)
        self.ordering = Ordering(finder, question.subjects)
        self._fields: dict[Group, Field] = {}
        self.as_asked: list[Field] = []
        """Of the groups so far that were measured just as the question says."""
        demands = question.demands
        self._possible = demands and {g.earliest[-1] for g in candidates.groups(finder, demands)}

    def fields(self, settings: Sequence[Setting]) -> list[Field]:
        """Of one operation's settings."""
        if groups := [each.group for each in settings if each.group not in self._fields]:
            entrants = self.settings.contests(settings[0].operation).entrants(groups)
            self._fields |= zip(groups, map(self._field, groups, entrants), strict=True)
        return [self._fields[each.group] for each in settings]

    def _field(self, group: Group, entrants: list[Entrant]) -> Field:
        wanted = entrants
        if self._question.demands:
            wanted = [e for e in entrants if self._may_meet(group) and self._meets_demands(e.run)]
        sound = [each for each in wanted if not each.doubted]
        return Field(entrants, sound, len(entrants) - len(wanted), len(wanted) - len(sound))

    def _meets_demands(self, digest: str) -> bool:
        run, demands = self._finder.view.get(Run, digest), self._question.demands
        return not demands or bool(run and meets(self._finder.of_run(run), demands))

    def _may_meet(self, group: Group) -> bool:
        """The cache spares reading the groups in which no run can meet the demands."""
        return not self._question.demands or group.id in self._possible

    def _led(self, settings: Sequence[Setting]) -> list[Led]:
        """Those with a run that may be recommended."""
        possible = [each for each in settings if self._may_meet(each.group)]
        fields = zip(possible, self.fields(possible), strict=True)
        standings = self._finder.standings
        return [Led(each, first(standings, f.sound), f) for each, f in fields if f.sound]

    def picks(self, operations: Sequence[OperationOutline], enough: int | None) -> list[Pick]:
        """At least the first `enough` in the order of answers, if there are so many."""
        if self._question.models:
            found = ((each, self._fitting(each)) for each in operations)
            return [
                pick
                for operation, picks in found
                for pick in picks or self._nearest([operation], None) or self._unranked(operation)
            ]
        picks = self._by_fit(operations, self._fitting, enough)
        if any(pick.led for pick in picks):
            return picks
        return picks + self._nearest(operations, enough)

    def _by_fit(
        self,
        operations: Sequence[OperationOutline],
        choose: Callable[[OperationOutline], list[Pick]],
        enough: int | None,
    ) -> list[Pick]:
        """Operations whose names fit less are not read once enough picks are sure to precede."""
        foremost = ("exact" if self._question.axes else "any", "other")
        picks: list[Pick] = []
        for _, alike in groupby(sorted(operations, key=self.ordering.fit), self.ordering.fit):
            picks += [pick for operation in alike for pick in choose(operation)]
            if enough and sum(pick.match in foremost for pick in picks) >= enough:
                break
        return picks

    def _fitting(self, operation: OperationOutline) -> list[Pick]:
        if self.settings.certain_misses(operation):
            return []
        settings = [each for each in self.settings.of(operation) if not each.mean]
        as_asked = [each for each in settings if not each.misses]
        self.as_asked += self.fields(as_asked)
        match = "exact" if self.settings.sized(operation) else "any"
        return (
            self._among(as_asked, match)
            or list(self._neighbours(settings))
            or (self._unranked(operation) if self.settings.could_fit(operation) else [])
        )

    def _unranked(self, operation: OperationOutline) -> list[Pick]:
        groups = (each.group for each in self.settings.of(operation))
        ranked = self.settings.contests(operation).has_ranked_run(groups)
        return [] if ranked else [Pick(operation, "unmeasured")]

    def _among(self, settings: Sequence[Setting], match: str) -> list[Pick]:
        """Of one operation: each group's leader; or, with no size to go by, one for each GPU."""
        usable = self._led(settings)
        if all(self.settings.sized(s.operation) and s.has_the_axes for s, _, _ in usable):
            return [Pick(each.setting.operation, match, each) for each in usable]
        by_gpu: dict[str, list[Led]] = {}
        for each in usable:
            by_gpu.setdefault(each.setting.hardware, []).append(each)
        return [_leads_most(on_gpu, match) for on_gpu in by_gpu.values()]

    def _neighbours(self, settings: Sequence[Setting]) -> Iterator[Pick]:
        """The nearest sizes on either side, among settings that miss on that one axis alone."""
        sides: dict[tuple[str, str], dict[int, list[Setting]]] = {}
        for setting in settings:
            match setting.misses:
                case [(Axis(head=name, sign="=", sizes=[wanted]), int(size))]:
                    side = sides.setdefault((name, "below" if size < wanted else "above"), {})
                    side.setdefault(abs(size - wanted), []).append(setting)
        for (_, match), by_gap in sides.items():
            found = (self._among(by_gap[gap], match) for gap in sorted(by_gap))
            yield from next(filter(None, found), [])

    def _nearest(self, operations: Sequence[OperationOutline], enough: int | None) -> list[Pick]:
        """Those that differ in the fewest ways. A suite counts only where no single case does."""
        question = self._question
        most = len(question.settings) + len(question.axes)
        for mean, misses in product((False, True), range(most + 1)):
            able = [each for each in operations if self.settings.certain_misses(each) <= misses]
            if picks := self._by_fit(able, partial(self._closest, mean, misses), enough):
                return picks
        return []

    def _closest(self, mean: bool, misses: int, operation: OperationOutline) -> list[Pick]:
        alike = [
            s for s in self.settings.of(operation) if (s.mean, len(s.misses)) == (mean, misses)
        ]
        by_distance = groupby(sorted(alike, key=lambda s: s.distance), lambda s: s.distance)
        return next(filter(None, (self._among([*same], "other") for _, same in by_distance)), [])


def _leads_most(groups: Sequence[Led], match: str) -> Pick:
    """It is shown in the group where it beat the most rivals."""
    leads = Counter(each.leader.implementation for each in groups)
    shown = max(
        groups, key=lambda led: (leads[led.leader.implementation], led.field.implementations)
    )
    tally = [leads[shown.leader.implementation], len(groups)]
    return Pick(shown.setting.operation, match, shown, tally)
