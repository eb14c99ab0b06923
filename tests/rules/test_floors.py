import json

import pytest

import support
from kernelindex.model.records import manifest
from kernelindex.rules import floors
from kernelindex.rules.gpus import Gpus

B200 = Gpus().find("B200")


def work(inputs, outputs, family="other", name="op", scalars=None, **sizes):
    """`inputs` are the case's tensors, and `outputs` the operation's."""
    arguments = [{"name": key, "tensor": tensor} for key, tensor in outputs.items()]
    operation = manifest("OperationSpec", name, {"family": family, "outputs": arguments})
    case = manifest("WorkloadCase", "case", {"tensors": inputs, "scalars": scalars})
    return floors.work_of(support.record(case), support.record(operation), sizes)


def tensor(dtype, *shape, **more):
    return {"dtype": dtype, "shape": list(shape), **more}


def gemm(dtype="bf16", name="gemm", m=4096):
    inputs = {"a": tensor(dtype, m, 4096), "b": tensor(dtype, 4096, 4096)}
    return work(inputs, {"c": tensor("bf16", "m", "n")}, "gemm", name, m=m, n=4096, k=4096)


def test_bytes_in_and_out_are_moved_once():
    copied = work({"x": tensor("bf16", 1000, 1000)}, {"y": tensor("fp32", "n", 1000)}, n=1000)
    assert floors.floor(copied, B200) == (6e6 / 8000, "memory")


@pytest.mark.parametrize(
    ("dtype", "name", "tflops"),
    [
        ("bf16", "gemm", 2250),
        ("fp32", "gemm", 1125),
        ("fp8_e4m3fnuz", "gemm", 4500),
        ("float4_e2m1fn_x2", "gemm", 9000),
        ("bf16", "gemm-mxfp4-n4096", 9000),
    ],
)
def test_a_large_product_is_bound_by_the_peak_of_its_precision(dtype, name, tflops):
    assert floors.floor(gemm(dtype, name), B200) == (2 * 4096**3 / (tflops * 1e3), "compute")


@pytest.mark.parametrize("product", [gemm(m=1), gemm(name="sparse-gemm"), gemm("fp64")])
def test_a_thin_or_sparse_product_or_one_with_no_known_peak_is_bound_by_memory(product):
    assert floors.floor(product, B200).bound == "memory"


def test_a_broadcast_input_is_read_once():
    assert work({"x": tensor("fp32", 1000, 8, strides=[0, 1])}, {}).bytes_in == 32


@pytest.mark.parametrize(
    "unknown",
    [
        work({"cache": tensor("bf16", 1 << 30), "pages": tensor("int32", 4)}, {}),
        work({"cache": tensor("bf16", 1 << 30)}, {}, scalars={"n": {"dtype": "int64", "value": 4}}),
        work({"experts": tensor("bf16", 1 << 30), "logits": tensor("fp32", 256)}, {}, "moe"),
        work({"x": tensor("posit16", 64)}, {}),
        work({"x": tensor("fp32", *[2**50] * 30)}, {}),
        work({}, {"y": tensor("fp32", 64)}),
    ],
    ids=["an index", "a length", "a router", "a dtype", "an absurd size", "no shapes"],
)
def test_no_guess_where_the_inputs_do_not_say_what_is_read(unknown):
    assert unknown is None


def test_integers_that_select_nothing_are_read_whole():
    assert work({"keys": tensor("int32", 100)}, {}).bytes_in == 400
    assert work({"x": tensor("fp16", 100), "packed": tensor("int8", 100)}, {}).bytes_in == 300


def test_an_output_of_unknown_size_leaves_only_the_time_to_read():
    known = work({"x": tensor("uint8", 127 << 20)}, {"y": tensor("fp32", "found")})
    assert (floors.floor(known, B200), floors.least_reading_ns(known.bytes_in, B200)) == (
        None,
        2**20 / 8000,
    )


def test_floors_agree_with_the_sol_leaderboard_at_its_own_peaks(data):
    """It assumes a clock locked at 1.5 GHz, and adds 0.4 µs for the launch."""
    gpu = B200._replace(bandwidth_gb_s=7670, tflops={"bf16": 1811})
    problem = json.loads((data / "sol-leaderboard/kernel-4.json").read_text())["data"]
    assert len(problem["workloads"]) == 16
    for case in problem["workloads"]:
        sizes = case["axes"]
        inputs, outputs = (
            {key: tensor("bf16", *map(sizes.get, each["shape"])) for key, each in side.items()}
            for side in (problem["inputs"], problem["outputs"])
        )
        flops = 4 * sizes["batch_size"] * sizes["seq_len"] * sizes["hidden_size"] ** 2
        floor = floors.floor(work(inputs, outputs)._replace(flops=flops), gpu)
        assert floor.ns + 400 == pytest.approx(case["sol_ms"] * 1e6, abs=100, rel=0.001)
