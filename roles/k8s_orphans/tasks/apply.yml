---
- name: Require a plan file
  ansible.builtin.fail:
    msg: Set k8s_orphans_plan_file to the plan that should be applied.
  when: k8s_orphans_plan_file is undefined

- name: Apply it
  ansible.builtin.import_tasks: main.yml
