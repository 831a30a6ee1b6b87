version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - forbidigo
    - gocritic
    - misspell # no locale: British and American spellings both pass
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    forbidigo:
      forbid:
        - pattern: ^[tbf]\.Skip(f|Now)?$
          msg: use testenv.Missing, which fails under CI
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, and printing to a terminal

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
