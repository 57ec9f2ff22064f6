# Both read the index themselves, and must also run when a commit only deletes files of the app.
- id: tenure-check
  name: tenure check
  description: Finds broken and brittle Playwright locators. Builds tenure with cargo.
  entry: tenure check --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
- id: tenure-check-system
  name: tenure check
  description: The same, with the tenure that is on PATH.
  entry: tenure check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
