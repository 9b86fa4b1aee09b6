---
requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - k8s_orphan_facts
    - k8s_orphan_delete
plugin_routing:
  modules:
    k8s_orphan_delete:
      action_plugin: kubesweep.orphans.k8s_orphan_facts
