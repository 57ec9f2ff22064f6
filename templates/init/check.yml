name: tenure

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: TENURE_FOLDER
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
GET_TENURE
      # The checkout is a merge commit, so this stages all that the pull request changes.
      - name: Check the pull request
        run: git reset --soft HEAD^ && RUN_TENURE check --staged --format github
