name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: .ci/run

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An older system, since a program runs only on its own glibc or a later one.
          - { target: linux, runner: ubuntu-22.04 }
          - { target: windows, runner: ubuntu-24.04 }
          - { target: macos, runner: macos-14 }
          - { target: macos, runner: macos-15-intel }
          - { target: cli, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make package-${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: unwedge-${{ matrix.target }}-${{ matrix.runner }}
          path: |
            dist/*.deb
            dist/*.tar.gz
            dist/*.zip
          if-no-files-found: error
