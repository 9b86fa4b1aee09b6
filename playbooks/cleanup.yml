---
- name: Delete orphans
  hosts: "{{ k8s_orphans_hosts | default('localhost') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Scan and delete
      ansible.builtin.import_role:
        name: kubesweep.orphans.k8s_orphans
      vars:
        k8s_orphans_mode: delete
        # The fact would describe what is about to be deleted, and slow every later task.
        __k8s_orphans_set_fact: false
