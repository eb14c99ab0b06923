"""The specs of the eight `kernelindex.dev/v1alpha1` kinds, shared with kernelindex.com."""

from schemagen.vocabulary import (
    choice,
    digest,
    fields,
    flag,
    listing,
    mapping,
    matching,
    needs,
    number,
    set_of,
    text,
    token,
    use,
    whole,
)

_LATENCY = fields(
    "Statistics of the samples. At least one of median and mean.",
    {
        "median?": use("nanoseconds", "The median."),
        "mean?": use("nanoseconds", "The arithmetic mean."),
        "p05?": use("nanoseconds", "The 5th percentile."),
        "p95?": use("nanoseconds", "The 95th percentile."),
        "minimum?": use("nanoseconds", "The fastest sample."),
        "maximum?": use("nanoseconds", "The slowest sample."),
        "mad?": use("nanoseconds", "The median absolute deviation."),
        "confidence95?": listing(
            "The 95% confidence interval of the primary statistic: low, high.",
            use("nanoseconds", "One end."),
            minItems=2,
            maxItems=2,
        ),
    },
    anyOf=[{"required": ["median"]}, {"required": ["mean"]}],
)

_RUN = fields(
    "One implementation, measured on one workload under one protocol in one environment.",
    {
        "implementationDigest": digest("The ImplementationRevision that ran."),
        "workloadDigest": digest("The WorkloadCase or WorkloadSuite that it ran on."),
        "protocolDigest": digest("The BenchmarkProtocol that timed it."),
        "environmentDigest": digest("The ExecutionEnvironment that it ran in."),
        "observedAt": use("instant", "When it was measured."),
        "status": choice(
            "How it ended. Only a run that passed is ranked.",
            "passed incorrect_shape incorrect_dtype incorrect_numerical compile_error "
            "runtime_error timeout resource_exceeded invalid_reference policy_violation "
            "suspected_reward_hack incomplete_evidence revoked",
        ),
        "correctness?": fields(
            "How far the output was from the reference's.",
            {
                "comparator": token("The rule that compared them."),
                "maximumAbsoluteError?": number("The largest absolute error.", minimum=0),
                "maximumRelativeError?": number("The largest relative error.", minimum=0),
                "matchedRatio?": number(
                    "The share of elements within tolerance.", minimum=0, maximum=1
                ),
            },
        ),
        "timing?": fields(
            "The latency. When present, it is the primary measurement.",
            {
                "primaryStatistic": token("The statistic that is ranked, such as median or mean."),
                "samples?": whole("How many samples were taken.", 1),
                "rawSamples?": use("artifact", "The samples themselves."),
                "latencyNs": _LATENCY,
            },
        ),
        "measurements?": listing(
            "Other figures. Without timing, the first is ranked.",
            fields(
                "One figure.",
                {
                    "metric": token("What was measured, such as throughput."),
                    "unit": token("Its unit, such as gb_s. The unit decides which way is better."),
                    "statistic": token("How the samples were reduced, such as median."),
                    "value": number("The figure."),
                    "sampleCount?": whole("How many samples are behind it.", 1),
                },
            ),
        ),
        "sourceNative?": fields(
            "Present when the result was copied from a source that published it.",
            {
                "source": use("slug", "The slug of its Source."),
                "benchmark?": text(200, "The source's name for the problem."),
                "externalId?": text(500, "The source's id for this result."),
                "metrics?": mapping("The source's own figures, unchanged.", number("A figure.")),
            },
        ),
        "evidence?": fields(
            "What backs the claim. The evidence level is derived, never typed.",
            {
                "logs?": use("artifact", "The harness's output."),
                "rawSamples?": use("artifact", "The samples."),
                "harness?": fields(
                    "The harness's code.",
                    {
                        "repository": use("url", "Its repository."),
                        "commit": use("commit", "The commit that ran."),
                    },
                ),
            },
        ),
    },
)

_DEVICE_POLICY = {
    "clocksLocked?": flag("Whether the GPU's clocks were locked."),
    "persistenceMode?": flag("Whether the driver's persistence mode was on."),
    "powerLimitWatts?": number("The GPU's power limit.", exclusiveMinimum=0),
}

_PROTOCOL = fields(
    "How a run is timed and checked. An absent field means not stated: never guess one.",
    {
        "harness": fields(
            "The program that measures.",
            {
                "name": text(200, "Its name."),
                "version?": text(100, "The version of its timing method. Quote it in YAML."),
                "repository?": use("url", "Its repository."),
                "commit?": use("commit", "Its commit."),
            },
        ),
        "measurement": fields(
            "The timing method.",
            {
                "timer": token("The clock, such as cuda_events or wall_clock."),
                "primaryStatistic": token("The statistic that runs must report, such as median."),
                "synchronization?": token("How the device is waited for."),
                "inputRegeneration?": token("When inputs are made afresh."),
                "compileIncluded?": flag("Whether compiling counts toward the time."),
                "setupIncluded?": flag("Whether set-up counts toward the time."),
                "warmupIterations?": whole("Untimed calls before the first sample."),
                "warmupDuration?": use("nanoseconds", "Time spent warming up."),
                "measuredIterations?": whole("Timed calls.", 1),
                "samples?": whole("Samples taken.", 1),
                "outlierPolicy?": text(500, "Which samples are dropped."),
            },
        ),
        "correctness?": fields(
            "How outputs are checked. Leave it out if they are not.",
            {
                "reference": text(500, "What they are checked against."),
                "comparator": token("The rule that compares them."),
            },
        ),
        "devicePolicy?": fields("What the protocol demands of the device.", _DEVICE_POLICY),
        "comparability?": fields(
            "What its results may be set beside.",
            {
                "family": token("A name for protocols of this sort."),
                "notes?": text(1000, "Limits that a reader should know."),
            },
        ),
    },
)

_ENVIRONMENT = fields(
    "The hardware and software that a run saw. Any difference makes another group.",
    {
        "hardware": fields(
            "The device.",
            {
                "vendor": token("Its maker, such as nvidia."),
                "architecture": token("Such as sm_100, gfx942 or unknown."),
                "product": text(200, "Such as NVIDIA B200."),
                "formFactor?": text(100, "Such as SXM."),
                "memoryBytes?": whole("Its memory.", 1),
                "count?": whole("How many devices were used.", 1),
                "interconnect?": text(200, "What joins them."),
            },
        ),
        "software": fields(
            "Versions. Quote them in YAML.",
            {
                "operatingSystem?": text(200, "The operating system."),
                "kernel?": text(200, "The operating system's kernel."),
                "compiler?": text(200, "The compiler."),
                "driver?": text(100, "The GPU driver."),
                "cudaToolkit?": text(100, "The CUDA toolkit."),
                "framework?": fields(
                    "The framework.",
                    {
                        "name": token("Such as pytorch."),
                        "version": text(100, "Its version."),
                    },
                ),
                "libraries?": mapping("Other libraries, by name.", text(100, "Its version.")),
            },
        ),
        "settings?": fields(
            "The device's state.",
            {
                **_DEVICE_POLICY,
                "eccEnabled?": flag("Whether ECC was on."),
                "environmentVariables?": mapping(
                    "Variables that affect speed.", text(500, "Its value."), text(200, "Its name.")
                ),
            },
        ),
        "imageDigest?": digest("The container image."),
    },
)

_ARGUMENT = fields(
    "An argument: exactly one of scalar and tensor.",
    {
        "name": token("Its name."),
        "scalar?": fields("A single value.", {"dtype": token("Such as fp32.")}),
        "tensor?": fields(
            "An array.",
            {
                "shape": listing(
                    "Its dimensions.",
                    {
                        "description": "A size, or the name of an axis.",
                        "type": ["integer", "string"],
                        "minimum": 0,
                        "if": {"type": "string"},
                        "then": {"$ref": "#/$defs/token"},
                    },
                    minItems=1,
                ),
                "dtype": token("Such as bf16."),
                "layout?": choice("Its order in memory.", "row_major col_major contiguous strided"),
            },
        ),
    },
    oneOf=[{"required": ["scalar"]}, {"required": ["tensor"]}],
)

_OPERATION = fields(
    "What a kernel computes: its signature and meaning.",
    {
        "family": use("slug", "The sort of operation, such as rmsnorm."),
        "axes": mapping(
            "Named sizes.",
            fields(
                "An axis.",
                {
                    "role": choice(
                        "Set by the workload, fixed, or computed.", "variable constant derived"
                    ),
                    "type": choice("Its type.", "integer"),
                    "value?": whole("A constant's value.", None),
                    "minimum?": whole("Its least value.", None),
                    "maximum?": whole("Its greatest value.", None),
                    "expression?": matching(
                        "an expression of axis names, whole numbers, spaces and + - * % / // ( )",
                        "[a-z0-9_+*%/() -]+",
                        200,
                    ),
                },
                allOf=[needs("role", "constant", "value"), needs("role", "derived", "expression")],
            ),
        ),
        "inputs": listing("The inputs, in call order.", _ARGUMENT, minItems=1),
        "outputs": listing("The outputs, in order.", _ARGUMENT, minItems=1),
        "semantics": fields(
            "Its meaning.",
            {
                "mutation": choice("What it writes to.", "none in_place destination"),
                "determinism": choice(
                    "Whether equal inputs give equal outputs.",
                    "deterministic nondeterministic unspecified",
                ),
                "expression?": text(2000, "The computation, in words or symbols."),
            },
        ),
        "reference?": fields(
            "The code that defines the right answer.",
            {
                "language": token("Such as python."),
                "artifact?": use("artifact", "The code. A run needs it to be rerun."),
            },
        ),
    },
)

_AXES = mapping("The size of each axis.", whole("A size.", None))
_NON_FINITE = "reject exact_match ignore"

_CASE = fields(
    "An operation at one set of sizes, with the tolerance that a result must meet.",
    {
        "operationSpecDigest": digest("The OperationSpec."),
        "axes": _AXES,
        "tensors": mapping(
            "The tensor inputs, by name.",
            fields(
                "A tensor.",
                {
                    "shape": listing("Its dimensions.", whole("A size."), minItems=1),
                    "dtype": token("Such as bf16."),
                    "strides?": listing("Its strides, in elements.", whole("A stride.", None)),
                    "alignmentBytes?": whole("The alignment of its first element.", 1),
                    "data?": fields(
                        "Where its values come from.",
                        {
                            "generator": token("Such as random or safetensors."),
                            "seed?": whole("The generator's seed."),
                            "parameters?": mapping(
                                "The generator's parameters.", number("A value.")
                            ),
                            "artifact?": use("artifact", "A file of values."),
                        },
                    ),
                },
            ),
        ),
        "scalars?": mapping(
            "The scalar inputs, by name.",
            fields(
                "A scalar.",
                {
                    "dtype": token("Such as fp32."),
                    "value": number("Its value."),
                },
            ),
        ),
        "correctness": fields(
            "What counts as a right answer.",
            {
                "comparator": token("The rule that compares outputs."),
                "maxAbsoluteError?": number("The absolute tolerance.", minimum=0),
                "maxRelativeError?": number("The relative tolerance.", minimum=0),
                "requiredMatchedRatio?": number(
                    "The share of elements that must match.", minimum=0, maximum=1
                ),
                "nanPolicy?": choice("What a NaN in the output means.", _NON_FINITE),
                "infinityPolicy?": choice("What an infinity in the output means.", _NON_FINITE),
            },
        ),
    },
)

_SUITE = fields(
    "Several cases of one operation, reported as one number.",
    {
        "operationSpecDigest": digest("The OperationSpec."),
        "cases": listing(
            "The cases, in order.",
            fields(
                "A case.",
                {
                    "externalId": text(200, "The source's id for it."),
                    "axes": _AXES,
                },
            ),
            minItems=1,
        ),
        "correctness": fields(
            "What counts as a right answer.",
            {
                "comparator": token("The rule that compares outputs."),
                "description?": text(500, "The rule, in words."),
            },
        ),
        "aggregation": fields(
            "How the cases become one number.",
            {
                "metric": token("Such as latency."),
                "statistic": token("Such as mean."),
            },
        ),
    },
)

_PROJECT = fields(
    "A library, person or vendor that makes kernels.",
    {
        "name": text(200, "Its name."),
        "kind?": choice("What it is.", "library individual vendor"),
        "repository?": use("url", "Its code."),
        "homepage?": use("url", "Its home page."),
        "host?": fields(
            "Its account on a hosting service.",
            {
                "kind": choice("The service.", "github huggingface gitlab other"),
                "id": text(200, "Its id there."),
            },
        ),
        "packages?": listing(
            "How it is distributed.",
            fields(
                "A package.",
                {
                    "ecosystem": token("Such as pypi."),
                    "name": text(200, "The package's name."),
                },
            ),
        ),
    },
)

_IMPLEMENTATION = fields(
    "One revision of one kernel. Its project's digest goes in the label `project`.",
    {
        "projectRevision": fields(
            "Which code this is.",
            {
                "repository?": use("url", "Its repository."),
                "commit?": use("commit", "Its commit."),
                "version?": text(
                    100, "With no repository or source: <project>/<provider>@<revision>."
                ),
                "treeDigest?": digest("A digest of its files."),
            },
        ),
        "operation": fields("What it computes.", {"specDigest": digest("The OperationSpec.")}),
        "callable": fields(
            "How it is called.",
            {
                "language": token("Such as triton or cuda."),
                "path?": text(500, "The file with the entry point."),
                "symbol?": text(200, "The entry point."),
                "interface?": token("The calling convention."),
            },
        ),
        "support": fields(
            "Where it is meant to work.",
            {
                "hardwareArchitectures": set_of("Architectures.", token("Such as sm_100.")),
                "dtypes": set_of("Data types.", token("Such as bf16.")),
                "productsTested?": set_of("Devices it was tried on.", text(100, "A product.")),
                "axes?": set_of("Limits on sizes.", text(200, "A limit.")),
                "layouts?": set_of("Memory layouts.", text(50, "A layout.")),
            },
        ),
        "source?": fields(
            "Its source, pinned. `ki add` also takes {file: PATH}.",
            {
                "contentDigest": digest("The SHA-256 of the source artifact."),
                "fileName?": text(200, "The file's name."),
                "sizeBytes?": whole("The file's size.", 1),
            },
        ),
        "buildVariants?": listing(
            "Ways to install it.",
            fields(
                "One way.",
                {
                    "name": use("name", "A name for it."),
                    "requirements?": mapping("What it needs.", text(200, "A version range.")),
                    "install": fields(
                        "How to get it. No command here is ever run by ki.",
                        {
                            "kind": choice("The means.", "git pip package container source"),
                            "repository?": use("url", "A repository."),
                            "commit?": use("commit", "A commit."),
                            "package?": text(200, "A package."),
                            "version?": text(100, "The package's version."),
                            "command?": text(1000, "A command for a person to run."),
                        },
                    ),
                },
            ),
        ),
        "licensing": fields(
            "Its licence. Empty means unknown.",
            {
                "declared?": text(200, "What the author says, as an SPDX expression."),
                "concluded?": text(200, "What a reader of the code concluded."),
                "evidence?": fields(
                    "The licence file.",
                    {
                        "path": text(500, "Its path."),
                        "digest?": digest("Its SHA-256."),
                    },
                ),
            },
        ),
    },
)

SPECS = {
    "BenchmarkRun": _RUN,
    "BenchmarkProtocol": _PROTOCOL,
    "ExecutionEnvironment": _ENVIRONMENT,
    "OperationSpec": _OPERATION,
    "WorkloadCase": _CASE,
    "WorkloadSuite": _SUITE,
    "SoftwareProject": _PROJECT,
    "ImplementationRevision": _IMPLEMENTATION,
}
