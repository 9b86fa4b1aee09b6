---
- name: Scan
  ansible.builtin.import_tasks: scan.yml
  when: k8s_orphans_plan_file is undefined
  vars:
    __k8s_orphans_purpose: "{{ 'cleanup' if k8s_orphans_mode == 'delete' else 'report' }}"

- name: Load
  ansible.builtin.import_tasks: load.yml
  when: k8s_orphans_plan_file is defined

- name: Delete
  ansible.builtin.import_tasks: delete.yml

- name: Publish
  ansible.builtin.import_tasks: publish.yml
  vars:
    __k8s_orphans_outcome: "{{ k8s_orphans_result }}"
