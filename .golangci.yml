version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell # no locale: British and American spellings both pass
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, and printing to a terminal

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
