---
- name: Apply a saved plan
  hosts: "{{ k8s_orphans_hosts | default('localhost') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Load and delete
      ansible.builtin.import_role:
        name: kubesweep.orphans.k8s_orphans
        tasks_from: apply
      vars:
        k8s_orphans_mode: delete
