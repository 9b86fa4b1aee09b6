---
__k8s_orphans_names: "{{ query('ansible.builtin.varnames', '^k8s_orphans_(?!result$)') }}"
__k8s_orphans_variables: "{{ dict(__k8s_orphans_names | zip(query('ansible.builtin.vars', *__k8s_orphans_names))) }}"

__k8s_orphans_plan: "{{ __k8s_orphans_scan['k8s_orphans'] | default(__k8s_orphans_scan['ansible_facts']['k8s_orphans']) | default({}) }}"
__k8s_orphans_is_fleet: "{{ k8s_orphans_hosts is defined or ansible_play_hosts_all | length > 1 }}"
__k8s_orphans_predicted: "{{ __k8s_orphans_outcome['check_mode'] | default(ansible_check_mode) }}"
__k8s_orphans_error: "{{ __k8s_orphans_scan['msg'] | default(__k8s_orphans_outcome['msg']) | default('') }}"
# Ansible would take a relative path from the playbook's folder, which may be inside the collection.
__k8s_orphans_folder: "{{ k8s_orphans_report_dir | expanduser | realpath }}"
__k8s_orphans_formats: >-
  {{ k8s_orphans_report_formats.split(',') if k8s_orphans_report_formats is string else k8s_orphans_report_formats }}
