---
- name: Scan
  ansible.builtin.import_tasks: scan.yml
  vars:
    __k8s_orphans_purpose: report

- name: Publish
  ansible.builtin.import_tasks: publish.yml
  vars:
    __k8s_orphans_outcome: {}
