# A whole result, written by hand. The figures are placeholders that show the form: put in your own.
# Try it with: ki add examples/manifest/run.yaml --dry-run
- kind: SoftwareProject
  metadata: {name: my-kernels}
  spec: {name: My kernels, kind: library}

- kind: OperationSpec
  metadata: {name: my-softmax, title: Row-wise softmax}
  spec:
    family: softmax
    axes:
      rows: {role: variable, type: integer}
      cols: {role: constant, type: integer, value: 4096}
    inputs: [{name: x, tensor: {shape: [rows, cols], dtype: bf16}}]
    outputs: [{name: y, tensor: {shape: [rows, cols], dtype: bf16}}]
    semantics: {mutation: none, determinism: deterministic, expression: "y = softmax(x, dim=-1)"}

- kind: WorkloadCase
  metadata: {name: my-softmax-1024}
  spec:
    operationSpecDigest: my-softmax # a name: ki works out the digest
    axes: {rows: 1024}
    tensors:
      x: {shape: [1024, 4096], dtype: bf16, data: {generator: random}}
    correctness: {comparator: allclose, maxAbsoluteError: 0.01}

- kind: ImplementationRevision
  metadata:
    name: my-softmax-triton
    labels: {project: my-kernels}
  spec:
    projectRevision: {version: my-kernels/triton@1.0}
    operation: {specDigest: my-softmax}
    callable: {language: triton}
    support: {hardwareArchitectures: [sm_90, sm_100], dtypes: [bf16]}
    licensing: {declared: Apache-2.0}
    # source: {file: softmax.py}

- protocol:
    metadata: {name: my-do-bench}
    spec:
      harness: {name: triton.testing.do_bench, version: "3.4.0"}
      measurement: {timer: cuda_events, primaryStatistic: median, warmupDuration: 25 ms}
      correctness: {reference: torch.softmax, comparator: allclose}
  environment:
    metadata: {name: my-b200}
    spec:
      hardware: {vendor: nvidia, product: NVIDIA B200, architecture: sm_100}
      software: {cudaToolkit: "12.8", framework: {name: pytorch, version: "2.8.0"}}
  run:
    metadata: {name: my-softmax-run}
    spec:
      implementationDigest: my-softmax-triton
      workloadDigest: my-softmax-1024
      observedAt: 2026-01-15
      status: passed
      timing:
        primaryStatistic: median
        latencyNs: {median: 0.008 ms, p05: 7.9 us, p95: 8.3 us}
        # rawSamples: {file: samples.json}
