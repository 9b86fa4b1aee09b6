---
- name: Have Automation Platform delete orphans as they appear
  hosts: localhost
  sources:
    - kubesweep.orphans.orphans:
        # Jinja has no other way to name all variables, and one that is misspelt has to be seen in order to be refused.
        role_variables: >-
          {% set found = {} %}{% for name, value in self._TemplateReference__context.items()
          if 'orphan' in name.lower() or 'dry' in name.lower() %}{% set _ = found.update({name: value}) %}{% endfor %}{{ found }}
  rules:
    - name: Launch the job template for the namespaces that have any
      condition: event.orphans is defined
      action:
        run_job_template:
          name: "{{ job_template }}"
          organization: "{{ organization | default('Default') }}"
          include_events: false
          job_args:
            # The template has its own variables and credentials. What is passed here is shown with the job.
            extra_vars:
              k8s_orphans_only_namespaces: "{{ event.orphans.namespaces }}"
