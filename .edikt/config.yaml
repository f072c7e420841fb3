git:
  rules:
    - id: one-git-layer
      paths: ["edikt_git/**/*.py", "!edikt_git/git/**"]
      forbid: '[\[(]"git",\s*[*"]'
      message: Only edikt_git/git runs git.
    - id: no-shell
      paths: ["edikt_git/**/*.py"]
      forbid: 'shell=True|os\.system\('
      message: Pass a list of arguments, so that users' text stays text.
    - id: real-git
      paths: ["tests/**/*.py"]
      forbid: 'unittest\.mock|import mock'
      message: Test on a real repository.
    - id: config-documented
      paths: [edikt_git/policy/config.py]
      also_change: [docs/configuration.md, docs/config.schema.json]
      posture: warn
