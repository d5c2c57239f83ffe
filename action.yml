name: offscope
description: Gate a release of native libraries or wheels against the one before it

inputs:
  old:
    description: The baseline, such as pypi:NAME, a snapshot or a folder. Without it, the new side is only checked.
    default: ""
  new:
    description: What was built
    default: wheelhouse
  only:
    description: A glob on the packages' file names, for a job that builds one platform
    default: ""
  arguments:
    description: More flags for offscope, separated by white space
    default: ""
  index-url:
    description: "The package index for pypi:, if it is not PyPI"
    default: ""
  comment:
    description: Whether to keep a comment on the pull request up to date
    default: "true"
  token:
    description: The token that writes the comment
    default: ${{ github.token }}

outputs:
  status:
    description: 0 if it passed, 1 if it failed, 2 if it is incomplete
    value: ${{ steps.gate.outputs.status }}
  reports:
    description: A folder with report.md, report.html and report.json
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false # The job's own Python stays as it is.

    - id: install
      name: Install offscope
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/offscope.XXXXXX")
        "$PYTHON" -I -m venv "$home"
        scripts="$home/bin"
        if [ -d "$home/Scripts" ]; then scripts="$home/Scripts"; fi
        "$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "offscope=$scripts/offscope" >> "$GITHUB_OUTPUT"

    - id: gate
      name: Run the gate
      shell: bash
      env:
        OFFSCOPE: ${{ steps.install.outputs.offscope }}
        OLD: ${{ inputs.old }}
        NEW: ${{ inputs.new }}
        ONLY: ${{ inputs.only }}
        ARGUMENTS: ${{ inputs.arguments }}
        INDEX_URL: ${{ inputs.index-url }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/offscope-reports.XXXXXX")
        words=(check "$NEW")
        if [ -n "$OLD" ]; then words=(diff "$OLD" "$NEW"); fi
        if [ -n "$ONLY" ]; then words+=(--only "$ONLY"); fi
        if [ -n "$INDEX_URL" ]; then export PIP_INDEX_URL="$INDEX_URL"; fi
        set -f # A flag's glob is for offscope, not for the shell.
        for word in $ARGUMENTS; do words+=("$word"); done
        status=0
        "$OFFSCOPE" "${words[@]}" --report "markdown=$reports/report.md" \
          --report "html=$reports/report.html" --report "json=$reports/report.json" || status=$?
        # Without this, the comment of an earlier run would go on saying that all is well.
        if [ ! -s "$reports/report.md" ]; then
          printf "## offscope: INCOMPLETE\nNo report was written. The job's log says why.\n" > "$reports/report.md"
        fi
        cat "$reports/report.md" >> "$GITHUB_STEP_SUMMARY"
        printf 'status=%s\nreports=%s\n' "$status" "$reports" >> "$GITHUB_OUTPUT"

    - id: comment
      name: Keep the comment up to date
      if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        REPORTS: ${{ steps.gate.outputs.reports }}
        SUBJECT: ${{ github.workflow }} ${{ github.job }} ${{ inputs.new }} ${{ inputs.only }}
      run: |
        # Each job of a matrix has a comment of its own, which it knows by the first line.
        MARKER="<!-- offscope $(printf %s "$SUBJECT" | cksum | cut -d ' ' -f 1) -->"
        # A workflow's own token has no user, and writes as a bot.
        AUTHOR=$(gh api user --jq .login 2> /dev/null) || AUTHOR=""
        export MARKER AUTHOR
        { echo "$MARKER"; cat "$REPORTS/report.md"; } > "$REPORTS/comment.md"
        issues="repos/$GITHUB_REPOSITORY/issues"
        ours='.[] | select(.body | startswith(env.MARKER))
          | select(if env.AUTHOR == "" then .user.type == "Bot" else .user.login == env.AUTHOR end) | .id'
        write() {
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours") || return
          method=POST place="$issues/$NUMBER/comments"
          if [ -n "$ids" ]; then method=PATCH place="$issues/comments/${ids%%$'\n'*}"; fi
          gh api --silent --method "$method" "$place" --field "body=@$REPORTS/comment.md"
        }
        write || echo "::notice::offscope could not write its comment, which is usual for a fork. The job's summary has the report."

    - id: verdict
      name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.gate.outputs.status }}
      run: exit "$STATUS"
