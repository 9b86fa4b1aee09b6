---
- name: Check
  ansible.builtin.import_tasks: check.yml
  vars:
    __k8s_orphans_entry_point: audit

- name: Scan
  ansible.builtin.import_tasks: scan.yml

- name: Publish
  ansible.builtin.import_tasks: publish.yml
