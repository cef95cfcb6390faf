# goreleaser release --snapshot --clean
version: 2
project_name: planke

before:
  hooks:
    - go run -tags manual ./cmd/planke dist-files

builds:
  - main: ./cmd/planke
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - src: dist-files/*/*
        dst: .

nfpms:
  - formats: [deb]
    description: Makes the allow, ask and deny rules of opencode.json hold for coding agents
    maintainer: The planke authors
    license: MIT
    section: devel
    recommends: [git]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/planke/copyright }
      - { src: "*.md", dst: /usr/share/doc/planke/ }
      - { src: docs/*, dst: /usr/share/doc/planke/docs/ }
      - { src: dist-files/man/*, dst: /usr/share/man/man1/ }
      - { src: dist-files/completions/planke.bash, dst: /usr/share/bash-completion/completions/planke }
      - { src: dist-files/completions/_planke, dst: /usr/share/zsh/vendor-completions/_planke }
      - { src: dist-files/completions/planke.fish, dst: /usr/share/fish/vendor_completions.d/planke.fish }

changelog:
  disable: true
