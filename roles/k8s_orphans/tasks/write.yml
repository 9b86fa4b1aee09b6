---
- name: Write this host's reports
  ansible.builtin.copy:
    content: >-
      {{ ({'error': __k8s_orphans_scan['msg']} if 'msg' in __k8s_orphans_scan else __k8s_orphans_plan)
         | kubesweep.orphans.orphan_report(__k8s_orphans_format, __k8s_orphans_outcome, name=inventory_hostname, check_mode=__k8s_orphans_predicted)
         | string }}
    dest: "{{ __k8s_orphans_input['report_folder'] }}/{{ inventory_hostname | replace('/', '_') }}.{{ __k8s_orphans_format }}"
    mode: "0644"
  loop: "{{ __k8s_orphans_input['report_formats'] }}"
  loop_control:
    loop_var: __k8s_orphans_format
  changed_when: false

- name: Index the fleet
  when: __k8s_orphans_is_fleet | bool
  block:
    - name: Note this host's line of the index
      ansible.builtin.set_fact:
        __k8s_orphans_index_entry:
          cluster: "{{ __k8s_orphans_plan['cluster'] | default({}) }}"
          scanned_at: "{{ __k8s_orphans_plan['scanned_at'] | default('') }}"
          summary: "{{ __k8s_orphans_plan['summary'] | default({}) }}"
          result: "{{ __k8s_orphans_outcome['summary'] | default({}) }}"
          error: "{{ __k8s_orphans_error }}"

    - name: Write the index  # noqa: run-once[task]
      ansible.builtin.copy:
        content: >-
          {{ dict(ansible_play_hosts_all | zip(__k8s_orphans_entries))
             | kubesweep.orphans.orphan_index(__k8s_orphans_format, check_mode=__k8s_orphans_predicted) | string }}
        dest: "{{ __k8s_orphans_input['report_folder'] }}/index.{{ __k8s_orphans_format }}"
        mode: "0644"
      loop: [md, html]
      loop_control:
        loop_var: __k8s_orphans_format
      run_once: true
      changed_when: false
      vars:
        __k8s_orphans_entries: >-
          {{ ansible_play_hosts_all | map('extract', hostvars, '__k8s_orphans_index_entry')
             | map('default', {'error': 'The host failed before it could report; see the log of the run.'}) }}
