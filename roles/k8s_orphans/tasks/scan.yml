---
# A failure here or in the delete is raised by publish.yml, once the table and the reports are out.
- name: Scan the cluster
  kubesweep.orphans.k8s_orphan_facts:
  module_defaults:
    kubesweep.orphans.k8s_orphan_facts: >-
      {{ {'set_fact': __k8s_orphans_set_fact | default(true)}
         | combine(__k8s_orphans_variables | kubesweep.orphans.role_options(__k8s_orphans_input['purpose'])) }}
  register: __k8s_orphans_scan
  failed_when: false
