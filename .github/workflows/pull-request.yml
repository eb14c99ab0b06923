# A pull request runs its own copy of this file, so nothing here is trusted. Its only job is to
# finish: that starts verdict.yml, which GitHub always reads from the default branch.
name: Pull request

on:
  pull_request:
    types: [opened, reopened, synchronize, edited]

permissions: {}

concurrency:
  group: pull-request-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  request:
    name: Ask for a verdict
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - name: Say where the verdict will be
        run: echo "The verdict follows as the status kernelindex/verdict, with a comment."
