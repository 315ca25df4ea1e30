# Copy this into .github/workflows of the GitOps repository, and point the last step at your copy
# of ci-analyser. It only reads until you make the changes marked "to write".
name: ci-analyser

on:
  schedule:
    - cron: "17 7 * * *" # the daily digest; the same text is under args below
    - cron: "17 0-6,8-23 * * *"
  issue_comment:
    types: [created, edited]
  workflow_dispatch:

permissions:
  contents: read # to write: write
  pull-requests: read # to write: write
  issues: read # to write tickets: write
  statuses: read

# A group holds one running and one waiting job, and a third cancels the one that waits. Sweeps and
# commands each send one run at a time to the job's group below, so no third ever arrives there.
# A command may displace a waiting command, since each run answers them all. Any other comment displaces nothing.
concurrency: ci-analyser-${{ !github.event.comment && 'sweep' || github.event.issue.pull_request && contains(github.event.comment.body, '/ci-analy') && 'command' || github.run_id }}

jobs:
  run:
    if: ${{ !github.event.comment || github.event.issue.pull_request && contains(github.event.comment.body, '/ci-analy') }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    concurrency: ci-analyser-writing
    steps:
      # The default branch's configuration, and never a pull request's code.
      - uses: actions/checkout@v7
        with:
          sparse-checkout: ci-analyser.yaml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      # Name your own copy, and a commit of it. No repository has this commit, so the workflow fails until you do.
      - uses: YOUR-ORG/ci-analyser@0000000000000000000000000000000000000000
        with:
          # to write: --write=true
          args: >-
            ${{ github.event.comment && 'respond --timeout=10m' || 'run' }}
            ${{ github.event.schedule == '17 7 * * *' && '--digest' || '' }}
            --write=false
          aws-config: ${{ secrets.CI_ANALYSER_AWS_CONFIG }}
        env:
          GITHUB_TOKEN: ${{ secrets.CI_ANALYSER_TOKEN || github.token }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
          SLACK_BOT_TOKEN: ${{ secrets.SLACK_BOT_TOKEN }}
          JIRA_EMAIL: ${{ secrets.JIRA_EMAIL }}
          JIRA_API_TOKEN: ${{ secrets.JIRA_API_TOKEN }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          AWS_ACCESS_KEY_ID: ${{ secrets.CI_ANALYSER_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.CI_ANALYSER_AWS_SECRET_ACCESS_KEY }}
