---
- name: Check
  ansible.builtin.import_tasks: check.yml

- name: Scan
  ansible.builtin.import_tasks: scan.yml
  when: __k8s_orphans_input['scans']

- name: Delete
  ansible.builtin.import_tasks: delete.yml

- name: Publish
  ansible.builtin.import_tasks: publish.yml
