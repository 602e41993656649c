# Copy to .github/workflows/skills.yml, replace OWNER and REF, and add the secret. See docs/ci.md.
name: Skills

on:
  # Never pull_request_target, which would hand your secrets to a fork's pull request.
  pull_request:
  # A pull request can read main's cache, so this run is what lets it pay for one arm only.
  push:
    branches: [main]
  workflow_dispatch:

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
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The baseline is read from the history.
          persist-credentials: false

      # A cache cannot be overwritten, so each run saves a new one and restores the latest.
      - id: journal
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/skillbench-workspace/**/.skillbench
          key: skillbench-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skillbench-

      # On a fork's pull request, or with no key, this only validates.
      - id: skillbench
        uses: OWNER/skillbench@REF
        with:
          path: skills
          model: anthropic/claude-sonnet-4-6
          max-cost: 5
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

      # Also after a failure, since those calls were paid for too.
      - if: always() && steps.journal.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/skillbench-workspace/**/.skillbench
          key: ${{ steps.journal.outputs.cache-primary-key }}

      # The reports and every answer. The journal is hidden, and so left out.
      - if: ${{ !cancelled() && steps.skillbench.outputs.junit != '' }}
        uses: actions/upload-artifact@v4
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
      - uses: actions/download-artifact@v5
        with:
          name: skillbench
      - run: gh pr comment "$NUMBER" --body-file summary.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
