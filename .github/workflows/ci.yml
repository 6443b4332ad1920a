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
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    container:
      image: nvidia/cuda:13.0.2-devel-ubuntu24.04
      # The runner's own tools, which a step deletes to make room for PyTorch.
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/share/dotnet:/unused/dotnet
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Between them, these run ./dev test --all.
        command:
          - .ci/run
          - ./dev demo
          - ./dev test --suite compilers
          - ./dev test --suite architectures
          - ./dev test --suite consumers
          - ./dev test --suite benchmarks
          - ./dev test --suite sanitizers
          - ./dev test --suite versions
    steps:
      - name: Make room on the disk
        run: rm -rf /unused/*/*
      - name: Install git, patch and Python
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates git patch python3
      - uses: actions/checkout@v4
      - name: Let git use the checkout, which belongs to another user in a container
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: ${{ matrix.command }}
