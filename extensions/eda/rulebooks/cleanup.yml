---
- name: Delete orphans as they appear
  hosts: localhost
  sources:
    - kubesweep.orphans.orphans:
        # Jinja has no other way to name all variables, and one that is misspelt has to be seen in order to be refused.
        role_variables: &variables >-
          {% set found = {} %}{% for name, value in self._TemplateReference__context.items()
          if 'orphan' in name.lower() or 'dry' in name.lower() %}{% set _ = found.update({name: value}) %}{% endfor %}{{ found }}
  rules:
    - name: Clean the namespaces that have any
      condition: event.orphans is defined
      action:
        run_playbook:
          name: kubesweep.orphans.cleanup
          extra_vars:
            __k8s_orphans_forwarded: *variables
            k8s_orphans_only_namespaces: "{{ event.orphans.namespaces }}"
            k8s_orphans_in_process: "{{ k8s_orphans_in_process | default(true) }}"
