---
- name: Report orphans, and delete nothing
  hosts: "{{ k8s_orphans_hosts | default('localhost') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Scan and report
      ansible.builtin.import_role:
        name: kubesweep.orphans.k8s_orphans
        tasks_from: report
