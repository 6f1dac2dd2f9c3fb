version: "2"

run:
  allow-parallel-runners: true # .ci/run lints in two of its steps, which may meet

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        # A program that only trains or predicts links neither of these.
        gonb:
          files: ["!**/hybridnet/nb/**"]
          deny:
            - pkg: github.com/janpfeifer/gonb
              desc: only package nb knows about notebooks
        plot:
          files: ["!**/hybridnet/nb/**", "!**/hybridnet/viz/**", "!**/hybridnet/internal/**", "!$test"]
          deny:
            - pkg: gonum.org/v1/plot
              desc: figures belong in package viz
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T"}]
        - name: error-naming
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
  exclusions:
    generated: strict
    presets:
      - std-error-handling # Close, Remove and printing

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hybridnet-go/lab]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
