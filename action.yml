name: edikt-git
description: Rerun the checks behind every "done" that a pull request or push claims.
branding: {icon: check-square, color: green}
inputs:
  range:
    description: The commits to judge, as A..B. By default they come from the event.
    default: ""
  signing-key:
    description: A private SSH key. On the default branch, results are signed with it and the notes are pushed.
    default: ""
  signer:
    description: The key's principal in .edikt/allowed_signers.
    default: ""
runs:
  using: composite
  steps:
    # The project's own python stays first on PATH, since the checks need it.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install edikt-git
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/edikt-git"
        "$RUNNER_TEMP/edikt-git/bin/python" -m pip install --quiet "${GITHUB_ACTION_PATH}[ast]"
    - name: Rerun the claims
      shell: bash
      env:
        EDIKT_RANGE: ${{ inputs.range }}
        EDIKT_SIGNER: ${{ inputs.signer }}
        # The checks could read the key, so only code that is already merged runs beside it.
        EDIKT_SIGNING_KEY: >-
          ${{ !startsWith(github.event_name, 'pull_request')
          && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
          && inputs.signing-key || '' }}
      run: exec "$RUNNER_TEMP/edikt-git/bin/edikt-git" hook github
