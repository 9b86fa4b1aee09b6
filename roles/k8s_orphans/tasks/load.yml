---
- name: Load the saved plan
  ansible.builtin.set_fact:
    __k8s_orphans_scan:
      k8s_orphans: "{{ lookup('kubesweep.orphans.orphan_plan', k8s_orphans_plan_file) }}"
