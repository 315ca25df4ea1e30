version: 2
project_name: ci-analyser

builds:
  - main: ./cmd/ci-analyser
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [disable_grpc_modules] # the storage library's gRPC half is a third of the binary
    ldflags: ["-s -w -X main.version={{.Version}}"]

archives:
  - files: [LICENSE, README.md, CHANGELOG.md]

release:
  github:
    owner: ci-analyser
    name: ci-analyser

changelog:
  disable: true # CHANGELOG.md is written for users
