---
- name: Show the groups
  ansible.builtin.debug:
    msg: "{{ __k8s_orphans_text if __k8s_orphans_prints_yaml | bool else __k8s_orphans_text.splitlines() }}"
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
  when: __k8s_orphans_input['report_folder'] is defined

- name: Fail if the scan or the delete did, or if the gate finds orphans
  ansible.builtin.fail:
    msg: >-
      {{ __k8s_orphans_error or
         __k8s_orphans_plan['summary']['orphaned'] ~ ' groups are orphaned, and k8s_orphans_fail_on_orphans is set.' }}
  when: >-
    __k8s_orphans_error | length > 0 or (
      __k8s_orphans_input['fail_on_orphans'] and 'summary' not in __k8s_orphans_outcome
      and __k8s_orphans_plan['summary']['orphaned'] > 0
    )
