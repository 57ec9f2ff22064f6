# Runs the suite after each push to the default branch. If it is green, its baseline is committed.
name: tenure record

on: push

permissions:
  contents: write

concurrency: tenure-record-${{ github.ref }}

jobs:
  record:
    if: github.ref_type == 'branch' && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: PROJECT_FOLDER
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
GET_TENURE_AND_PACKAGES
      - name: Install the browsers
        run: npx --no-install playwright install --with-deps
      # If the Playwright config has no webServer, start the app here.
      - name: Record
        run: RUN_TENURE record
      - name: Commit the baseline
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          [ -d .tenure/baseline ] || exit 0
          git add .tenure/baseline
          git diff --cached --quiet && exit 0
          gh auth setup-git
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git commit --no-verify --message 'Record the locator baseline'
          # If the branch has moved on, its own run will record it.
          git fetch origin "$BRANCH"
          git merge-base --is-ancestor FETCH_HEAD HEAD || exit 0
          git push origin "HEAD:refs/heads/$BRANCH"
