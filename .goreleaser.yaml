# A release is built with the newest patch of Go, and fails if no toolchain is named:
#
#   GOTOOLCHAIN=go$(go list -m -f '{{.Version}}' go@1.26) goreleaser release --snapshot --clean
version: 2
project_name: critbatch

builds:
  - main: ./cmd/critbatch
    env: [CGO_ENABLED=0, "GOTOOLCHAIN={{ .Env.GOTOOLCHAIN }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w] # the version comes from the build information that Go embeds
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, LICENSE, docs/*, examples/python/train.py]

checksum:
  name_template: checksums.txt

changelog:
  disable: true # see CHANGELOG.md

release:
  disable: true
