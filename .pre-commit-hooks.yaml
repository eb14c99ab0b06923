- id: kernelindex
  name: ki validate
  description: Check the staged records' schema, digests, immutability and rankings.
  entry: ki validate --staged
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit]
