name: tenure

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/cache@v4
        id: installed
        with:
          path: ~/.cargo/bin/tenure
          key: tenure-${{ runner.os }}-${{ hashFiles('.github/workflows/tenure.yml') }}
      - name: Install tenure
        if: steps.installed.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$TENURE_GIT_URL" tenure
        env:
          TENURE_GIT_URL: ${{ vars.TENURE_GIT_URL }}
      # The checkout is a merge commit, so this stages all that the pull request changes.
      - name: Check the pull request
        run: git reset --soft HEAD^ && tenure check --staged --format github
