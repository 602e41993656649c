# Copy to .github/workflows/skills.yml, replace OWNER and REF, and add the secret. See docs/ci.md.
name: Skills

on:
  # Never pull_request_target, which would hand your secrets to a fork's pull request.
  pull_request:
  merge_group:
  # Measures what the push changed. Main's cache keeps the history, and the answers that pull requests reuse.
  push:
    branches: [main]
  # GitHub drops a cache that goes unused for a week. This run renews it, and calls no model.
  schedule:
    - cron: "17 4 * * 1,4"
  # Measures every skill against no skill.
  workflow_dispatch:
    inputs:
      max-cost:
        description: The most to spend, in US dollars. If it is too little, the run says what would do.
        default: "5"

permissions: {}

concurrency:
  group: skills-${{ github.ref }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      measured: ${{ steps.skillbench.outputs.junit != '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The baseline is read from the history.
          persist-credentials: false

      # A cache cannot be overwritten, so each run saves a new one and restores the latest.
      - id: journal
        uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/skillbench-workspace/**/.skillbench
          key: skillbench-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skillbench-

      # On a fork's pull request, or with no key, this only validates.
      - id: skillbench
        uses: OWNER/skillbench@REF
        with:
          model: anthropic/claude-sonnet-4-6
          max-cost: ${{ inputs.max-cost || 5 }}
          base: ${{ github.event_name == 'schedule' && 'HEAD' || '' }}
          bubblewrap: true # The sandbox, for cases that need a shell.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

      # Also after a failure, since those calls were paid for too.
      - if: always() && steps.journal.outcome == 'success'
        uses: actions/cache/save@v6
        with:
          path: ${{ runner.temp }}/skillbench-workspace/**/.skillbench
          key: ${{ steps.journal.outputs.cache-primary-key }}

      # The reports and every answer. The journal is hidden, and so left out.
      - if: ${{ !cancelled() && steps.skillbench.outputs.junit != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: skillbench
          path: ${{ runner.temp }}/skillbench-workspace
          overwrite: true

  # Optional: set the repository variable SKILLBENCH_COMMENT to true.
  # It is a job of its own, so that the one that runs skills holds no token that can write.
  comment:
    needs: gate
    if: >-
      !cancelled() && vars.SKILLBENCH_COMMENT == 'true' &&
      github.event_name == 'pull_request' && needs.gate.outputs.measured == 'true'
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: skillbench
      # The details of many skills can exceed a comment's limit, so they stay on the job's page.
      - run: |
          { sed '/^<details>/,$d' summary.md; printf '\n[Details](%s)\n' "$RUN_PAGE"; } > comment.md
          gh pr comment "$NUMBER" --body-file comment.md --edit-last --create-if-none
        env:
          RUN_PAGE: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
