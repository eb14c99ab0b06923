"""One line of a workload file: sizes, where the inputs come from, and the tolerance."""

from dataclasses import dataclass
from typing import Any

from kernelindex.problems import expressions
from kernelindex.problems.definitions import Definition
from kernelindex.problems.forms import Place, check
from kernelindex.values.records import Json, stated
from kernelindex.values.words import quoted, suggestion

DEFAULT_TOLERANCE: Json = {
    "max_atol": 0.01,
    "max_rtol": 0.01,
    "required_matched_ratio": 0.99,
    "max_error_cap": None,
    "allow_negative_inf": False,
}
"""What SOL-ExecBench applies where a line says nothing."""


@dataclass(frozen=True)
class Workload:
    uuid: str | None
    axes: dict[str, int]
    """The line's own."""
    sizes: dict[str, int]
    """Every axis, worked out."""
    inputs: dict[str, Json]
    tolerance: Json
    """As far as the line gives it."""
    place: Place

    @property
    def applied_tolerance(self) -> Json:
        return {key: self.tolerance.get(key, usual) for key, usual in DEFAULT_TOLERANCE.items()}

    def shape(self, argument: Json) -> list[int] | None:
        """An input's or output's dimensions. None for a Python scalar, [] for a 0-d tensor."""
        if argument["shape"] is None:
            return None
        return [self.sizes[size] if size in self.sizes else int(size) for size in argument["shape"]]


def parse_workload(value: Any, definition: Definition, place: Place) -> Workload:
    """Read a SOL-ExecBench line, or anything that holds one under `workload`, as a trace does."""
    if isinstance(value, dict) and "workload" in value:
        value, place = value["workload"], place._replace(pointer=place.pointer + "/workload")
    check("workload", value, place)
    axes = {name: int(size) for name, size in value["axes"].items()}
    inputs = value.get("inputs") or {}
    for key, given, known in (
        ("axes", axes, definition.axes),
        ("inputs", inputs, definition.inputs),
    ):
        for name in given:
            if name not in known:
                message = f"{quoted(name)} is not among the {key} of {definition.name}"
                raise place.fault((key, name), message, suggestion(name, known))
    sizes = _sizes(definition, axes, place)
    tolerance = stated(value.get("tolerance") or {})
    return Workload(value.get("uuid") or None, axes, sizes, inputs, tolerance, place)


def _sizes(definition: Definition, axes: dict[str, int], place: Place) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, axis in definition.axes.items():
        if axis["type"] == "expr":
            try:
                sizes[name] = expressions.evaluate(axis["expression"], sizes)
            except ValueError as error:
                message = f"{name} = {axis['expression']} cannot be worked out: {error}"
                raise place.fault(("axes",), message, "mend the sizes or the expression") from None
        elif name in axes or axis["type"] == "const":
            sizes[name] = axes[name] if name in axes else axis["value"]
        else:
            raise place.fault(("axes",), f"the axis {name} has no value", f'add "{name}" to axes')
    return sizes
