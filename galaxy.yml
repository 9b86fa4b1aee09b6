---
# Add `repository` before publishing: Galaxy requires it.
namespace: kubesweep
name: orphans
version: 0.3.0
readme: README.md
authors:
  - The kubesweep.orphans maintainers
description: Find and safely delete the pods, Services, Secrets and device claims that job systems leave on Kubernetes.
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - infrastructure
  - kubernetes
  - cleanup
dependencies: {}
build_ignore:
  - ".*"
  - "*/.*"
  - "*/__pycache__"
  - "*.tar.gz"
  - "*venv*"
  - Containerfile
  - Makefile
  - ansible_collections
  - build
  - changelogs/config.yaml
  - changelogs/fragments
  - context
  - execution-environment.yml
  - pyproject.toml
  - reports
  - requirements-dev.txt
  - tests
