---
- name: Apply the saved plan
  ansible.builtin.import_tasks: main.yml
  vars:
    __k8s_orphans_entry_point: apply
