import pytest

from kernelindex.problems import spelling
from kernelindex.rules.units import nanoseconds


def test_words():
    assert spelling.slug("002_Fused  add|RMS!") == "002-fused-add-rms"
    assert spelling.name("核").startswith("unnamed-")
    assert spelling.token("Flash-Infer.py") == "flash_infer_py"
    assert [spelling.dtype(d) for d in ("bfloat16", "half", "int32")] == ["bf16", "fp16", "int32"]
    assert spelling.language("cuda_cpp") == "cuda"
    assert nanoseconds(0.03628849983215332, "ms") == 36288
    assert nanoseconds(0.0000025, "ms") == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NVIDIA_B200", ("nvidia", "NVIDIA B200", "sm_100")),
        ("NVIDIA B200", ("nvidia", "NVIDIA B200", "unknown")),
        ("A800_80GB", ("nvidia", "A800 80GB", "unknown")),
        ("AMD Radeon Graphics", ("amd", "AMD Radeon Graphics", "unknown")),
    ],
)
def test_hardware(text, expected):
    assert tuple(spelling.hardware(text).values()) == expected
