version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
    - zerologlint
  settings:
    depguard:
      # Imports go one way: geometry <- objective <- tuner <- store <- daemon <- cmd.
      # Each rule covers a layer and those below it. Tests may reach upwards.
      rules:
        geometry:
          files: ["${base-path}/{geometry,internal/{atomicfile,invalid,fields,parallel,text}}/**", "!$test"]
          deny:
            - { pkg: github.com/critbatch/critbatch/objective, desc: it builds on this layer }
        objective:
          files: ["${base-path}/{geometry,objective,internal/{atomicfile,invalid,columns,fields,parallel,stats,text,sweep,theory}}/**", "!$test"]
          deny:
            - { pkg: github.com/critbatch/critbatch/tuner, desc: it builds on this layer }
            - { pkg: github.com/c-bata/goptuna, desc: searching is the tuner's job }
        tuner:
          files: ["${base-path}/{geometry,objective,tuner,internal/{atomicfile,invalid,columns,fields,parallel,stats,text,sweep,theory}}/**", "!$test"]
          deny:
            - { pkg: github.com/critbatch/critbatch/internal/store, desc: it builds on this layer }
            - { pkg: github.com/critbatch/critbatch/internal/runner, desc: it builds on this layer }
            - { pkg: github.com/critbatch/critbatch/internal/metrics, desc: it builds on this layer }
            - { pkg: github.com/critbatch/critbatch/internal/report, desc: it builds on this layer }
            - { pkg: github.com/critbatch/critbatch/internal/chart, desc: it builds on this layer }
            - { pkg: github.com/critbatch/critbatch/internal/compare, desc: it builds on this layer }
            - { pkg: gorm.io, desc: the tuner links no database driver }
            - { pkg: github.com/prometheus, desc: the tuner links no metrics }
            - { pkg: gonum.org/v1/plot, desc: the tuner links no plots }
        store:
          files: ["${base-path}/internal/store/**", "!$test"]
          deny:
            - { pkg: github.com/critbatch/critbatch/internal/runner, desc: it builds on this layer }
            - { pkg: github.com/critbatch/critbatch/internal/metrics, desc: it builds on this layer }
            - { pkg: github.com/critbatch/critbatch/internal/report, desc: it builds on this layer }
        daemon:
          files: ["${base-path}/{geometry,objective,tuner,internal}/**", "!$test"]
          deny:
            - { pkg: github.com/critbatch/critbatch/daemon, desc: it builds on this layer }
    errcheck:
      exclude-functions:
        - (*github.com/spf13/cobra.Command).RegisterFlagCompletionFunc
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test: { begin: false }
      benchmark: { begin: false }
      tb: { begin: false }
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # Grafana 12 provisions from files in the classic dashboard schema.
      - path: ^grafana/
        linters: [staticcheck]
        text: dashboardv2

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
