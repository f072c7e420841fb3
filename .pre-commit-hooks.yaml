# always_run: a commit that only deletes files has no names to pass. verbose: warnings show on success.
- id: edikt
  name: edikt-git
  description: Refuse a "done" that no fresh verify run backs, and hold the change to the project's rules.
  entry: edikt-git hook pre-commit --framework
  language: python
  stages: [pre-commit, manual]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: edikt-run
  name: edikt-git (run)
  description: Run the checks named in args, in place of a test hook, and keep the result as evidence.
  entry: edikt-git hook pre-commit --framework run
  language: python
  stages: [pre-commit, manual]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
- id: edikt-message
  name: edikt-git (message)
  description: Check the Edikt-Witness trailers of the commit message.
  entry: edikt-git hook commit-msg --framework
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: edikt-record
  name: edikt-git (record)
  description: Keep the commit's verdict as a git note.
  entry: edikt-git hook post-commit --framework
  language: python
  stages: [post-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: edikt-push
  name: edikt-git (push)
  description: Refuse to push an unproven claim, and push the notes.
  entry: edikt-git hook pre-push --framework
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
