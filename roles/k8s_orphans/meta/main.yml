---
galaxy_info:
  author: The kubesweep.orphans maintainers
  description: Report or delete what job systems leave behind on Kubernetes.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  standalone: false
dependencies: []
