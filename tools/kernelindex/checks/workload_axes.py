from collections.abc import Iterator

from kernelindex.checks.context import Context, warning
from kernelindex.values.findings import Finding, pointer_to
from kernelindex.values.records import Json, Record
from kernelindex.values.words import suggestion


def check(context: Context) -> Iterator[Finding]:
    """A slip in a case's sizes would open a group that no other run can join."""
    for case in context.of_kind("WorkloadCase"):
        operation = context.view.get("operations", case.spec["operationSpecDigest"])
        if operation and operation.spec["axes"]:
            yield from _axes(case, operation.spec["axes"])
            yield from _shapes(case, operation.spec)


def _axes(case: Record, known: Json) -> Iterator[Finding]:
    for name, size in case.spec["axes"].items():
        at = pointer_to(["spec", "axes", name])
        if name not in known:
            yield warning(case, at, f"the operation has no axis {name}", suggestion(name, known))
        elif (fixed := _fixed(known).get(name, size)) != size:
            yield warning(case, at, f"the operation fixes {name} at {fixed}", "correct the size")


def _shapes(case: Record, operation: Json) -> Iterator[Finding]:
    sizes = case.spec["axes"] | _fixed(operation["axes"])
    for each in operation["inputs"]:
        given = case.spec["tensors"].get(each["name"], {}).get("shape", [])
        stated = each.get("tensor", {}).get("shape", [])
        for index, (axis, size) in enumerate(zip(stated, given, strict=False)):
            if sizes.get(axis, size) != size:
                yield warning(
                    case,
                    pointer_to(["spec", "tensors", each["name"], "shape", index]),
                    f"this dimension is {size}, but its axis {axis} is {sizes[axis]}",
                    "correct the shape or the axis",
                )


def _fixed(axes: Json) -> Json:
    return {name: axis["value"] for name, axis in axes.items() if axis["role"] == "constant"}
