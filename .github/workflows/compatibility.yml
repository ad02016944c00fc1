name: Check new library releases and other systems

# Scheduled, and separate from pages.yml, so that a failure here never blocks publication.
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  latest-libraries:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Pin the latest releases
        run: make pins && git diff constraints.txt
      - run: make verify

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, aebook: .venv/bin/aebook }
          - { os: windows-latest, aebook: .venv/Scripts/aebook }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python scripts/install.py
      - run: ${{ matrix.aebook }} verify
        shell: bash
