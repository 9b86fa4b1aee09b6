---
- name: Compare the fleet's report names and scopes
  kubesweep.orphans.role_fleet:
  register: __k8s_orphans_fleet
  when:
    - __k8s_orphans_input['deletes']
    - ansible_play_hosts_all | length > 1

- name: Delete the orphans
  kubesweep.orphans.k8s_orphan_delete:
  vars:
    __k8s_orphans_takes_the_roles_plan: true
  module_defaults:
    kubesweep.orphans.k8s_orphan_delete: >-
      {{ __k8s_orphans_variables | kubesweep.orphans.role_options('delete') | combine(__k8s_orphans_input['narrowed']) }}
  register: k8s_orphans_result
  failed_when: false
  when:
    - __k8s_orphans_input['deletes']
    - __k8s_orphans_scan['msg'] is undefined
    - __k8s_orphans_fleet['refusal'] is undefined
