---
minor_changes:
  - k8s_orphan_facts - add the presets ``awx``, ``prefect`` and ``dagster``. The preset ``airflow`` names its main container.
  - k8s_orphan_facts - add the job sources ``awx`` and ``prefect``, with the option ``job_source.grace``.
  - k8s_orphan_facts, k8s_orphan_delete - a playbook that AWX runs never deletes its own pod. The reason is ``own_pod``.
