---
minor_changes:
  - k8s_orphan_delete - watch the cluster and judge each object directly before its write. Add the ``watch`` verb to your
    Roles for a window of one second; without it they keep working, with a window of five.
  - k8s_orphan_delete - add ``time_limit``, and send the writes of one group concurrently.
  - k8s_orphan_delete - annotate a Job when suspending it, so that the next run finishes its removal.
  - k8s_orphan_delete - the journal has a line with action ``cascade`` for a planned object that garbage collection took.
  - Add the variable ``k8s_orphans_in_process``, which turns off running inside Ansible's worker.
  - A credential plugin is killed after ``request_timeout``. Raise that option for one that waits for a login.
bugfixes:
  - k8s_orphan_delete - keep what is used by a planned object that was refused or is held by a finalizer.
  - k8s_orphan_delete - keep a Job that someone else suspends or resumes, and never just restart one that Kueue manages.
  - k8s_orphan_delete - stop writing on a signal, the task's ``timeout`` or the end of Ansible, and report what was done.
  - k8s_orphan_delete - ``limit`` counts only groups that make progress.
  - k8s_orphan_delete - a webhook's refusal is an error whatever its status, and repeated refusals end the attempts early.
  - Keep a volume claim that a finished pod of another group holds.
  - One object with an absurd or malformed field no longer fails the scan.
  - Embedded keys are no longer written to named files.
