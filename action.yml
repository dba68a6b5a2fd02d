name: Wayfinder
description: Closes the sorry holes of a Lean 4 project, or mends its broken proofs. Put it after leanprover/lean-action.
branding:
  icon: compass
  color: blue

inputs:
  command:
    description: "`prove` to close holes, or `repair` to mend the proofs that Lean rejects."
    default: prove
  mode:
    description: "`report` the proofs, `suggest` them in a review, or `commit` them to the branch."
    default: report
  changed:
    description: "`auto` for the holes that this push or pull request touches, `all`, or a git revision to compare with."
    default: auto
  paths:
    description: Files and folders to work on, separated by spaces, with shell quoting. By default the whole project.
    default: ""
  budget:
    description: Seconds for the whole search.
    default: "300"
  timeout:
    description: Seconds of search for one hole. By default what wayfinder.toml says, or 10.
    default: ""
  fail-on-open:
    description: Fail the job if a hole stays open or conditional, or a file could not be worked on.
    default: "false"
  build-args:
    description: Arguments for the `lake build` that precedes a commit.
    default: ""
  lake-package-directory:
    description: The folder with the lakefile.
    default: "."
  use-github-cache:
    description: Keep the worker, the index and the results between runs.
    default: "true"
  github-token:
    description: The token that posts suggestions or pushes the commit.
    default: ${{ github.token }}

outputs:
  proved:
    description: How many holes were proved.
    value: ${{ steps.prove.outputs.proved }}
  conditional:
    description: How many have only a proof that rests on something unproved.
    value: ${{ steps.prove.outputs.conditional }}
  open:
    description: How many have no proof.
    value: ${{ steps.prove.outputs.open }}
  committed:
    description: How many proofs were committed.
    value: ${{ steps.prove.outputs.committed }}
  json:
    description: The path of the report.
    value: ${{ steps.prove.outputs.json }}
  sarif:
    description: The path of the report as SARIF.
    value: ${{ steps.prove.outputs.sarif }}
  patch:
    description: The path of a patch with the proofs.
    value: ${{ steps.prove.outputs.patch }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install Wayfinder
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/wayfinder-venv"
        python="$RUNNER_TEMP/wayfinder-venv/bin/python"
        [ -e "$python" ] || python="$RUNNER_TEMP/wayfinder-venv/Scripts/python.exe"
        "$python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: restore
      if: inputs.use-github-cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/wayfinder-cache
        key: wayfinder-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles(format('{0}/lean-toolchain', inputs.lake-package-directory)) }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: wayfinder-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles(format('{0}/lean-toolchain', inputs.lake-package-directory)) }}-

    - id: prove
      name: Prove
      shell: bash
      working-directory: ${{ inputs.lake-package-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        PYTHONUTF8: "1"
        WAYFINDER_CACHE: ${{ runner.temp }}/wayfinder-cache
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_BUILD_ARGS: ${{ inputs.build-args }}
      run: '"$PYTHON" -P -m wayfinder.integrations.action prove'

    - if: inputs.use-github-cache == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/wayfinder-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - name: Publish the proofs
      if: steps.prove.outputs.publish == 'true'
      shell: bash
      working-directory: ${{ inputs.lake-package-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        PYTHONUTF8: "1"
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: '"$PYTHON" -P -m wayfinder.integrations.action publish'

    - name: Fail if holes remain
      if: inputs.fail-on-open == 'true' && steps.prove.outputs.complete != 'true'
      shell: bash
      run: |
        echo "::error::Some holes are not proved, and fail-on-open is set."
        exit 1
