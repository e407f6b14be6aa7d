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
    runs-on: ubuntu-latest
    timeout-minutes: 50
    container:
      image: golang:1.26-bookworm
      # The tests make network namespaces and mount small disks of their own. They also trace and sample their own
      # processes, which Docker's default rules and the runner's kernel settings allow only to a privileged root.
      options: --init --privileged --shm-size 2g
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: git config --global safe.directory "$PWD" && .ci/run

  unit:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 15
    steps:
      # Tests compare files byte for byte, so Windows must not change their line endings.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # This is `make unit`, for runners that have no make.
      - run: go test -short -vet=off ./internal/transfer ./internal/... ./tests/layers
        env:
          CGO_ENABLED: "0"

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, unit]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: make dist VERSION="${GITHUB_REF_NAME#v}" SOURCE="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/latest/download"
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
