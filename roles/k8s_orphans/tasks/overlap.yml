---
- name: Refuse a report name that another host has
  kubesweep.orphans.role_report_name:

- name: Note this host's cluster and scope
  ansible.builtin.set_fact:
    __k8s_orphans_scope: >-
      {{ {} if 'msg' in __k8s_orphans_scan
         else dict(__k8s_orphans_plan.items() | selectattr(0, 'in', ['cluster', 'settings', 'scope'])) }}

- name: Refuse to clean what another host cleans
  ansible.builtin.set_fact:
    __k8s_orphans_scan:
      msg: "{{ inventory_hostname }} and {{ __k8s_orphans_rival }} are one cluster with overlapping scope. Nothing was deleted."
  when: __k8s_orphans_rival | length > 0
  vars:
    __k8s_orphans_scopes: "{{ ansible_play_hosts | map('extract', hostvars, '__k8s_orphans_scope') | map('default', {}) }}"
    __k8s_orphans_rival: >-
      {{ dict(ansible_play_hosts | zip(__k8s_orphans_scopes)) | kubesweep.orphans.fleet_overlap(inventory_hostname) }}
