---
minor_changes:
  - k8s_orphan_facts - consult the custom resources of Gateway API, Istio, Traefik, cert-manager, External Secrets, KEDA,
    Flux and others, PersistentVolumes and webhooks, also across namespaces. Your Roles keep working, and a warning names
    what they hide. Grant the ClusterRole in ``docs/permissions.md``, or name those kinds in ``allow_unlisted``.
  - k8s_orphan_facts - add ``skip_protections``, ``overrule_owners``, ``await_owners``, ``unread_when``, ``unread_ttl``,
    ``reused_labels``, ``driver_selectors``, ``driver_kinds`` and ``allow_unlisted``. ``references`` may target pods and Jobs.
  - k8s_orphan_facts - honour the annotation ``kubesweep/retain``.
  - New plans have format 2. Plans of format 1 still apply and render, but 0.1 cannot read format 2.
bugfixes:
  - Keep the executors' ConfigMap of an idle Spark driver, and the pod that a deferred Airflow task has yet to read.
  - Keep the pods of a TaskRun or a Workflow that has not finished, and pods and Jobs that are queued, gated or between retries.
  - Keep a Job until its ``ttlSecondsAfterFinished`` has passed. To go back, set ``skip_protections`` to ``job_ttl``.
  - Read each foreign expiry marker as its own tool does.
  - The dstack source checks that it sees the project, and confirms each run before its pod goes. An ``http`` reply that
    is one page of several is refused. The check of the ids' format covers every source, and Jobs without pods.
  - The protection ``managed`` covers what an Argo CD Application lists, and no longer what a controller made from a template.
