---
- name: Show the groups
  ansible.builtin.debug:
    msg: >-
      {{ (__k8s_orphans_plan
          | kubesweep.orphans.orphan_report('text', __k8s_orphans_outcome, check_mode=__k8s_orphans_predicted)).splitlines() }}
  when: __k8s_orphans_scan['msg'] is undefined

- name: Write the reports
  ansible.builtin.include_tasks:
    file: write.yml
    apply:
      # Reports are output, not state: they are written in check mode too, and are no change.
      check_mode: false
      diff: false
      become: false
      delegate_to: localhost
  when: k8s_orphans_report_dir is defined

- name: Fail if the scan or the delete did, or if the gate finds orphans
  ansible.builtin.fail:
    msg: >-
      {{ __k8s_orphans_error or
         __k8s_orphans_plan['summary']['orphaned'] ~ ' groups are orphaned, and k8s_orphans_fail_on_orphans is set.' }}
  when: >-
    __k8s_orphans_error | length > 0 or (
      k8s_orphans_fail_on_orphans | bool and 'summary' not in __k8s_orphans_outcome
      and __k8s_orphans_plan['summary']['orphaned'] > 0
    )
