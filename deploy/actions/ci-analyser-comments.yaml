# Answers /ci-analyser commands at once. ci-analyser.yaml explains the concurrency groups.
name: ci-analyser comments

on:
  issue_comment:
    types: [created, edited]

permissions:
  contents: read # to write: write
  pull-requests: read # to write: write
  issues: read
  statuses: read

# A command may displace a waiting command, since each run answers them all.
# Any other comment gets a group of its own, and displaces nothing.
concurrency: ci-analyser-comment-${{ github.event.issue.pull_request && contains(github.event.comment.body, '/ci-analy') && 'command' || github.run_id }}

jobs:
  respond:
    if: github.event.issue.pull_request && contains(github.event.comment.body, '/ci-analy')
    runs-on: ubuntu-latest
    timeout-minutes: 15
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
      # The scheduled workflow saves this cache.
      - uses: actions/cache/restore@v4
        with:
          path: |
            ~/.cache/ci-analyser/builds
            ~/.cache/ci-analyser/repositories
          key: ci-analyser-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ci-analyser-
      - run: ci-analyser respond --write="$WRITE" --timeout 10m
        env:
          WRITE: "false" # to write: "true"
          GITHUB_TOKEN: ${{ secrets.CI_ANALYSER_TOKEN || github.token }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          AWS_ACCESS_KEY_ID: ${{ secrets.CI_ANALYSER_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.CI_ANALYSER_AWS_SECRET_ACCESS_KEY }}
