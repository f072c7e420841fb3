git:
  rules:
    - id: few-start-programs
      paths: ["edikt_git/**/*.py", "!edikt_git/{git,runner}/**", "!edikt_git/evidence/signatures.py"]
      forbid: 'import subprocess|from subprocess'
      message: Only edikt_git/git runs git, and only edikt_git/runner a project's programs.
    - id: git-commands-in-git
      paths: ["edikt_git/**/*.py", "!edikt_git/git/**"]
      forbid: '(repo|checkout)\.(git|run|text|stream)\('
      message: Only edikt_git/git knows a git command line. Add a function there.
    - id: kinds-in-the-table
      paths: ["edikt_git/{gate,evidence,hooks,commands}/**/*.py", "!edikt_git/commands/edikt/reports.py"]
      forbid: 'check\.kind\b'
      message: Ask the table in kinds.py.
    - id: modes-in-the-table
      paths: ["edikt_git/**/*.py", "!edikt_git/gate/scope.py", "!edikt_git/mode.py"]
      forbid: '\bMode\('
      message: Use a mode of gate/scope.py, or add one there.
    - id: gate-is-generic
      paths: ["edikt_git/gate/**/*.py"]
      forbid: '(?i)contract|evaluator|preflight|[._"]judge\b|\bjudge_|spec-kit|openspec|kiro|bmad|backlog|gsd|edikt-(plan|prd|spec)'
      message: The gate names no contract, judge or tracker format. Ask the policy, or the table in kinds.py.
    - id: names-are-the-users
      paths: ["edikt_git/**/*.py"]
      forbid: '(need|check|\bc)(\.id|\["id"\])( [!=]= "| (not )?in \("|\.startswith\()'
      message: A user may give a check any name. Ask its kind or its origin.
    - id: demands-are-final
      paths: ["edikt_git/**/*.py", "!edikt_git/gate/{claims,rules}.py", "!edikt_git/model.py"]
      forbid: '\b(Demand|Subject)\(|\.demands\.(append|extend|insert)'
      message: Only gate/claims.py and gate/rules.py make a subject and its demands.
    - id: demands-are-not-replaced
      paths: ["edikt_git/**/*.py"]
      forbid: 'replace\((\w+\.)*(demand|subject|d)[,)]'
      message: A subject and its demands are final. Complete the requirement before the subject is made.
    - id: plain-arguments
      paths: ["edikt_git/**/*.py", "!edikt_git/cli/**"]
      forbid: '\bNamespace\b'
      message: A command takes plain arguments.
    - id: processes-in-runner
      paths: ["edikt_git/**/*.py", "!edikt_git/runner/**"]
      forbid: '"bash",|bash -c|killpg|pass_fds|/proc\b'
      message: Only edikt_git/runner knows the shell and the platform's processes.
    - id: errors-name-their-file
      paths: ["edikt_git/**/*.py", "!edikt_git/files.py", "!edikt_git/runner/copies.py"]
      forbid: '(import|from) tempfile|^\s*print\(|shutil\.copy|\.write_(text|bytes)\(|with open\([^)]*, "[wax]'
      message: Write through files.py or report/terminal.py, so that an error names the file.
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
    - id: hunks-by-unidiff
      paths: ["edikt_git/**/*.py", "!edikt_git/git/diffs.py"]
      forbid: '@@|(import|from) unidiff'
      message: Read hunks with hunks() in git/diffs.py, which uses unidiff.
