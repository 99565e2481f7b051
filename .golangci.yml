version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    # docs/architecture.md describes the layers. Each rule keeps one from being imported by those above it.
    depguard:
      rules:
        basics:
          files: ["**/pkg/apis/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/agent}, {pkg: github.com/wattpack/wattpack/pkg/chart}, {pkg: github.com/wattpack/wattpack/pkg/objects}, {pkg: github.com/wattpack/wattpack/pkg/regression}, {pkg: github.com/wattpack/wattpack/pkg/reload}, {pkg: github.com/wattpack/wattpack/pkg/table}]
        models:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table}/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/energy}, {pkg: github.com/wattpack/wattpack/pkg/qps}]
        fleet:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps}/**", "!**/pkg/qps/record/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/fleet}]
        plugins:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps,fleet}/**", "!**/pkg/qps/record/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/plugins}]
        scheduler:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps,fleet,plugins}/**", "!**/pkg/qps/record/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/scheduler}]
        placement:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps,fleet,plugins,scheduler}/**", "!**/pkg/qps/record/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/placement}]
        planners:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps,fleet,plugins,scheduler,placement}/**", "!**/pkg/qps/record/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/autoscale}, {pkg: github.com/wattpack/wattpack/pkg/learn}, {pkg: github.com/wattpack/wattpack/pkg/power}]
        views:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps,fleet,plugins,scheduler,placement,autoscale,learn,power}/**", "!**/pkg/qps/record/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/live}, {pkg: github.com/wattpack/wattpack/pkg/simulate}]
        tools:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps,fleet,plugins,scheduler,placement,autoscale,learn,power,live,simulate}/**", "!**/pkg/qps/record/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/doctor}, {pkg: github.com/wattpack/wattpack/pkg/qps/record}, {pkg: github.com/wattpack/wattpack/pkg/uninstall}]
        commands:
          files: ["**/pkg/{apis,agent,chart,objects,regression,reload,table,energy,qps,fleet,plugins,scheduler,placement,autoscale,learn,power,live,simulate,doctor,uninstall}/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/pkg/cli}, {pkg: github.com/wattpack/wattpack/pkg/controller}]
        shipped:
          files: ["**/{cmd,manifests,pkg}/**", "!$test"]
          deny: [{pkg: github.com/wattpack/wattpack/hack}, {pkg: github.com/wattpack/wattpack/test}]
        pure:
          files: ["**/pkg/{autoscale,energy,power,regression}/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - gonum.org/v1/gonum
            - k8s.io/api/
            - k8s.io/apimachinery/
            - k8s.io/component-helpers/
            - github.com/wattpack/wattpack/pkg/apis
            - github.com/wattpack/wattpack/pkg/energy
            - github.com/wattpack/wattpack/pkg/regression
            - github.com/wattpack/wattpack/pkg/table
          deny: [{pkg: net/http}]
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    revive:
      rules:
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-declaration
  exclusions:
    rules:
      # errcheck can exclude a method only type by type.
      - linters: [errcheck]
        text: Error return value of `(.*\.)?Close` is not checked

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
