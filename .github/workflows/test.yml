name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: bash .ci/run

  install:
    strategy:
      matrix:
        qt: [pyqt5, pyqt6]
    runs-on: ubuntu-22.04 # later images forbid the user namespace that takes the network away
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: scripts/check-install ${{ matrix.qt }}

  other:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      QT: pyqt6
      PYTHON: python
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Windows runners have no OpenGL of their own.
      - uses: pyvista/setup-headless-display-action@v3
        if: runner.os == 'Windows'
      - run: scripts/test
        shell: bash
