import pytest

import support


@pytest.mark.parametrize(
    ("axes", "said"),
    [
        ({"rows": 8}, []),
        ({"rows": 8, "cols": 64}, []),
        ({"row": 8}, ["the operation has no axis row"]),
        ({"rows": 16}, ["this dimension is 8, but its axis rows is 16"]),
        ({"rows": 8, "cols": 32}, ["the operation fixes cols at 64"]),
    ],
)
def test_a_case_is_held_to_its_operation(ledger, axes, said):
    operation = support.operation()
    operation["spec"]["axes"]["cols"] = {"role": "constant", "type": "integer", "value": 64}
    case = support.workload(of=operation)
    case["spec"]["axes"] = axes
    ledger.put(operation, case)
    assert [found["message"] for found in ledger.json("validate")["findings"]] == said
