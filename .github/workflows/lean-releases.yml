# The worker uses parts of Lean that shift between releases. This finds out before a user does.
name: Lean releases

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  releases:
    runs-on: ubuntu-latest
    outputs:
      tags: ${{ steps.list.outputs.tags }}
    steps:
      - id: list
        name: The last four releases, and the newest release candidate
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tags=$(gh api 'repos/leanprover/lean4/releases?per_page=60' --jq '
            map(.tag_name) | map(select(test("^v[0-9.]+$")))[:4] + map(select(test("-rc[0-9]+$")))[:1] | tojson')
          echo "tags=$tags" >> "$GITHUB_OUTPUT"

  test:
    needs: releases
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        tag: ${{ fromJSON(needs.releases.outputs.tags) }}
        backends: [server worker]
        whole: [true]
        # Older releases, at each of which something shifted. The tests' own Lean files are too new for them.
        include:
          - { tag: v4.18.0, backends: server, whole: false }
          - { tag: v4.21.0, backends: server, whole: false }
          - { tag: v4.22.0, backends: server, whole: false }
          - { tag: v4.24.0, backends: server worker, whole: false }
          - { tag: v4.25.0, backends: server worker, whole: false }
          - { tag: v4.26.0, backends: server worker, whole: false }
          - { tag: v4.27.0, backends: server worker, whole: false }
          - { tag: v4.29.0, backends: server worker, whole: false }
    env:
      WAYFINDER_TEST_LEAN: leanprover/lean4:${{ matrix.tag }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Lean
        run: |
          curl -sSf https://elan.lean-lang.org/elan-init.sh | sh -s -- -y --default-toolchain "$WAYFINDER_TEST_LEAN"
          echo "$HOME/.elan/bin" >> "$GITHUB_PATH"
      - run: pip install --editable '.[dev]'
      - name: A hole in a Lake project is proved
        env:
          BACKENDS: ${{ matrix.backends }}
        run: |
          mkdir -p "$RUNNER_TEMP/p/P" && cd "$RUNNER_TEMP/p"
          printf 'name = "p"\n[[lean_lib]]\nname = "P"\n' > lakefile.toml
          echo 'def triple (n : Nat) := n + n + n' > P/Basic.lean
          printf 'import P.Basic\ntheorem t (n : Nat) : triple n = 3 * n := sorry\n' > P.lean
          for backend in $BACKENDS; do wayfinder prove --backend "$backend" --timeout 60; done
      - name: The language-server backend, which must work on every release
        if: ${{ !cancelled() && matrix.whole }}
        run: pytest tests/runtime/lean/test_server.py tests/runtime/lean/test_plain_check.py
      - name: All else that reaches Lean
        if: ${{ !cancelled() && matrix.whole }}
        run: pytest --ignore tests/train --ignore tests/export
