name: ci-analyser
description: Build ci-analyser from this commit, and run it with its cache. docs/deploying.md has the steps.

inputs:
  args:
    description: The command and its flags, separated by spaces, as in "run --write".
    required: true
  aws-config:
    description: The text of an AWS configuration or credentials file, with the profiles that dumps names. Pass a secret.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        # With no patch number, this is the newest patch. The one in go.mod is the oldest that works.
        go-version: "1.26"
        check-latest: true
        cache: false
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        hash=$({ go version; find . -type f -not -path './.git/*' -print0 | sort -z | xargs -0 sha256sum; } | sha256sum)
        echo "hash=${hash%% *}" >> "$GITHUB_OUTPUT"
    - id: program
      uses: actions/cache@v6
      with:
        path: ${{ runner.temp }}/ci-analyser
        key: ci-analyser-program-${{ steps.source.outputs.hash }}
    - if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: CGO_ENABLED=0 go build -trimpath -tags disable_grpc_modules -o "$RUNNER_TEMP/ci-analyser" ./cmd/ci-analyser
    # These two folders hold only what anyone can read. Add no other: a pull request's
    # workflow can restore this cache.
    - id: restore
      uses: actions/cache/restore@v6
      with:
        path: |
          ~/.cache/ci-analyser/builds
          ~/.cache/ci-analyser/repositories
        key: ci-analyser-cache-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ci-analyser-cache-
    - id: run
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        AWS_CONFIG: ${{ inputs.aws-config }}
      run: |
        if [ -n "$AWS_CONFIG" ]; then
          # The SDK reads [profile NAME] from one file and [NAME] from the other, so either form works.
          file=$(mktemp -p "$RUNNER_TEMP")
          printf '%s\n' "$AWS_CONFIG" > "$file"
          export AWS_CONFIG_FILE=$file AWS_SHARED_CREDENTIALS_FILE=$file
        fi
        read -r -a args <<< "${ARGS//$'\n'/ }"
        "$RUNNER_TEMP/ci-analyser" "${args[@]}"
    # A run that could not read one job has still read the others.
    - if: ${{ !cancelled() && github.event_name != 'issue_comment' }}
      uses: actions/cache/save@v6
      with:
        path: |
          ~/.cache/ci-analyser/builds
          ~/.cache/ci-analyser/repositories
        key: ${{ steps.restore.outputs.cache-primary-key }}
