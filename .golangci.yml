version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    revive:
      rules:
        - name: atomic
        - name: constant-logical-expr
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: duplicated-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: identical-branches
        - name: indent-error-flow
        - name: modifies-value-receiver
        - name: receiver-naming
        - name: superfluous-else
        - name: unconditional-recursion
        - name: unreachable-code
        - name: waitgroup-by-value
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
