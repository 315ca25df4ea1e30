# Copy this and ci-analyser-comments.yaml into .github/workflows of the GitOps repository.
# Both only read until you make the changes marked "to write".
name: ci-analyser

on:
  schedule:
    - cron: "17 7 * * *" # the daily digest; the same text is under DIGEST below
    - cron: "17 0-6,8-23 * * *"
  workflow_dispatch:

permissions:
  contents: read # to write: write
  pull-requests: read # to write: write
  issues: read
  statuses: read

# A group holds one running and one waiting job, and a third cancels the one that
# waits. Each workflow sends one run at a time to the shared group below, so no
# third ever arrives there.
concurrency: ci-analyser-schedule

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    concurrency: ci-analyser-writing
    steps:
      # The default branch's configuration, and never a pull request's code.
      - uses: actions/checkout@v5
        with:
          sparse-checkout: ci-analyser.yaml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      # Point this at your copy of ci-analyser, and pin ref to a commit.
      - uses: actions/checkout@v5
        with:
          repository: ci-analyser/ci-analyser
          ref: main
          path: .ci-analyser
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: .ci-analyser/go.mod
          cache-dependency-path: .ci-analyser/go.sum
      - run: go install -C .ci-analyser -trimpath -tags disable_grpc_modules ./cmd/ci-analyser
        env:
          CGO_ENABLED: "0"
      # These two folders hold only what anyone can read. Add no other: a pull request's
      # workflow can restore this cache.
      - uses: actions/cache/restore@v4
        with:
          path: |
            ~/.cache/ci-analyser/builds
            ~/.cache/ci-analyser/repositories
          key: ci-analyser-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ci-analyser-
      - run: ci-analyser run --write="$WRITE" --digest="$DIGEST"
        env:
          WRITE: "false" # to write: "true"
          DIGEST: ${{ github.event.schedule == '17 7 * * *' }}
          GITHUB_TOKEN: ${{ secrets.CI_ANALYSER_TOKEN || github.token }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          AWS_ACCESS_KEY_ID: ${{ secrets.CI_ANALYSER_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.CI_ANALYSER_AWS_SECRET_ACCESS_KEY }}
      # A run that could not read one job has still read the others.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: |
            ~/.cache/ci-analyser/builds
            ~/.cache/ci-analyser/repositories
          key: ci-analyser-${{ github.run_id }}-${{ github.run_attempt }}
