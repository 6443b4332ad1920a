name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    # There is no GPU here, so device code runs on the emulator.
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.2-devel-ubuntu24.04
    timeout-minutes: 60
    steps:
      - name: Install git and Python
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates git python3
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # A test builds against the released headers.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: .ci/run
