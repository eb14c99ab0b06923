# Checks every push to main against the tip before it, so nothing published changes unnoticed.
name: Published

on:
  push:
    branches: [main]

permissions: {}

# A group for each push: one that was cancelled would leave its commits unchecked.
concurrency:
  group: published-${{ github.event.before }}-${{ github.sha }}

jobs:
  validate:
    name: Validate and audit
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # the ledger and its history
    env:
      PREVIOUS: ${{ github.event.before }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install ki
        run: pip install -r .github/requirements.txt
      - name: Validate what was pushed
        run: ki validate --strict --base "$PREVIOUS" --format github
      - name: Check that history was only extended
        if: ${{ !cancelled() }}
        run: ki audit --since "$PREVIOUS"
