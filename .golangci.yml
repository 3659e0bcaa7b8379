version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules:
        - mosquitto
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
