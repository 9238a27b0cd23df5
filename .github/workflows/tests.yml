name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip

      # Pango is installed as woodduck's own message says, so that the advice is tested too.
      - name: Install Pango and Poppler
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 \
            fonts-dejavu-core fonts-liberation fonts-noto-cjk poppler-utils
      - name: Install Pango and Poppler
        if: runner.os == 'macOS'
        run: brew install pango poppler
      - name: Install Pango
        if: runner.os == 'Windows'
        run: C:\msys64\usr\bin\bash -lc "pacman -S --noconfirm mingw-w64-ucrt-x86_64-pango"

      - run: python -m pip install --editable ".[test]"
      - name: Publish a demo twice
        shell: bash
        run: |
          woodduck demo quadratic
          woodduck demo quadratic --force
          test -s reports/quadratic/latest/report.pdf
      - run: python -m pytest -n auto --dist loadgroup
        env:
          # The tests write their tables in the default encoding. The demo above runs without it.
          PYTHONUTF8: "1"
