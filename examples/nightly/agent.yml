# Copy to .github/workflows/. It runs an agent each night, judges the run, and keeps the history
# on the branch `tenure-history`, which outlives runners and caches.
name: nightly agent

on:
  schedule:
    - cron: '17 2 * * *'
  workflow_dispatch:

permissions:
  contents: write

concurrency: tenure-history

env:
  TENURE_HISTORY: ${{ github.workspace }}/../tenure-history

jobs:
  checkout-flow:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          npm ci
          npx --no-install playwright install --with-deps chromium
          cargo install --locked --git "${TENURE_GIT_URL:?set this repository variable to the URL of tenure}" tenure
        env:
          TENURE_GIT_URL: ${{ vars.TENURE_GIT_URL }}
      - name: Fetch the history
        run: |
          if git ls-remote --exit-code origin tenure-history; then
            git fetch origin tenure-history:tenure-history
            git worktree add "$TENURE_HISTORY" tenure-history
          else
            git worktree add --orphan -b tenure-history "$TENURE_HISTORY"
          fi
      # Your agent writes its result to $QA_AGENT_RESULT, and its recording to run/.
      - name: Run the agent once, and judge it
        run: |
          jq --arg run "$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" --arg build "$GITHUB_SHA" \
            '.runId = $run | .buildId = $build' qa/gate.json > qa/tonight.json
          tenure gate --config qa/tonight.json --agent-result agent-result.json \
            --output gate-result.json --name checkout --recording run -- npm run agent
      - name: Keep the history
        if: ${{ !cancelled() }}
        run: |
          tenure status >> "$GITHUB_STEP_SUMMARY"
          tenure report
          cd "$TENURE_HISTORY"
          git add --all
          git -c user.name=tenure -c user.email=tenure@example.com commit --allow-empty --message 'Add a run'
          git push origin tenure-history
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: tenure
          path: |
            gate-result.json
            tenure-report.html
