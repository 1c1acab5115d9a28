name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  nox:
    name: Python ${{ matrix.python }}, Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    # Debian, because Ubuntu's `chromium` package only points to a snap.
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", node: "20" }
          - { python: "3.13", node: "26" }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      # The container's user does not own the checkout, and the packaging tests ask git for its files.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
