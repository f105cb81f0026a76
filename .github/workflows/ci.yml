name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup default 1.95.0
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        run: CHROMIUM=$(command -v google-chrome) .ci/run
      - if: runner.os == 'macOS'
        run: cargo test --locked

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, extras: --all }
          - { os: ubuntu-24.04-arm }
          - { os: macos-latest }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup default 1.95.0
      - run: .ci/release ${{ matrix.extras }}
      - uses: actions/upload-artifact@v4
        with:
          name: regent-${{ matrix.os }}
          path: target/dist/*
