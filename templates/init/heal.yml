# After a red run on the default branch, opens a pull request with the safe repairs.
name: tenure heal

on:
  workflow_dispatch:
  workflow_run:
    workflows: [tenure record]
    types: [completed]

permissions:
  contents: write
  pull-requests: write

concurrency: tenure-heal

jobs:
  heal:
    if: github.event_name == 'workflow_dispatch' || github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: PROJECT_FOLDER
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
GET_TENURE_AND_PACKAGES
      - name: Install the browsers
        run: npx --no-install playwright install --with-deps
      # If the Playwright config has no webServer, start the app here.
      # It exits with 1 if something is left that it did not heal, which the description lists.
      - name: Heal
        run: |
          RUN_TENURE heal --write --format markdown > "$RUNNER_TEMP/heal.md" || [ $? = 1 ]
          cat "$RUNNER_TEMP/heal.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          grep --quiet '^## Heal ' <(head -n 1 "$RUNNER_TEMP/heal.md") || exit 0
          gh auth setup-git
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git add --update :/
          git add .tenure
          git commit --no-verify --message 'Heal broken locators'
          git push --force origin HEAD:refs/heads/tenure/heal
          pull_request=(--title 'Heal broken locators' --body-file "$RUNNER_TEMP/heal.md")
          if [ -n "$(gh pr list --head tenure/heal --json number --jq '.[].number')" ]; then
            gh pr edit tenure/heal "${pull_request[@]}"
          else
            gh pr create --head tenure/heal --base "$BRANCH" "${pull_request[@]}"
          fi
