---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: The first release.
    release_date: '2026-12-25'
  0.2.0:
    changes:
      breaking_changes:
        - Connections - ``proxy-url``, ``HTTPS_PROXY``, ``HTTP_PROXY`` and ``NO_PROXY``
          now count with every Python client, by kubectl's rules. Older clients ignored
          some of them, so list a cluster that is to be reached directly in ``NO_PROXY``.
        - Connections - a credential plugin is killed after ``request_timeout``, 30
          seconds by default. Raise that for one that waits for a login. The plugin
          runs in the task's working folder, unless an argument names a file beside
          the kubeconfig.
        - Connections - as in kubectl, ``tokenFile`` outranks ``token``, and a user
          with a client certificate does not run its plugin.
        - Deleted now - ``managed`` no longer protects a finished Helm hook, nor what
          a controller made from a template. Under ``gitlab_runner``, an old job's
          Service is no longer kept because it selects a later job's pod. Mark what
          must stay with ``kubesweep/keep``.
        - Deleted now - with ``honor_expiry_markers``, each marker is read as its
          own tool reads it, so an object may go sooner or later than before. ``docs/rules.md``
          has the table.
        - Kept now - a Job until its ``ttlSecondsAfterFinished`` has passed, so ``buildkite``
          finds little by default. To go back, set ``skip_protections`` to ``job_ttl``.
        - Kept now - pods and Jobs that are queued, gated or between retries, a pod
          whose heartbeat was never renewed, and a group whose anchor pod is in another
          namespace. ``pending_ttl`` starts again when a pod gets a node.
        - Kept now - the executors' ConfigMap of a Spark driver in client mode, until
          job ids show that it is over. For seven days (``unread_ttl``), a pod that
          its Airflow task has yet to read. The pods of an unfinished TaskRun or Workflow,
          and Argo's pods that collect artifacts.
        - Kept now - the system namespaces when you set ``exclude_namespaces``, which
          adds to them and no longer replaces them. To scan them, name them in ``namespaces``
          or give an empty list.
        - Kept now - what an Argo CD Application lists, and what is used by a PersistentVolume,
          a webhook, or a custom resource of Traefik, External Secrets, KEDA, Flux
          and others, also from another namespace. See ``docs/references.md``.
        - Permissions - add ``watch`` wherever your Roles have ``list``, and on namespaces.
          A delete then notices a new user or keep marker within one second, and without
          it within five or more.
        - Permissions - a run also asks for some lists across the cluster, and does
          without those that are refused. With several namespaces it tries one of pods,
          to learn whether they can share their lists. Tell whoever watches the audit
          log for refusals.
        - Permissions - grant the ClusterRole ``orphans-evidence`` from ``docs/permissions.md``.
          Without it, a warning names the kinds that could not be consulted, and they
          keep nothing. ``allow_unlisted`` silences that warning. The same page has
          the rules for audits, notices, custom jobs, records and Events.
        - Plans - new plans have format 2, which 0.1.0 cannot read. Plans of format
          1 still apply and render, so upgrade the stage that applies before the one
          that plans.
        - Playbooks - ``apply`` keeps to ``k8s_orphans_namespaces``, and refuses other
          scan options that disagree with the plan. ``cleanup`` and ``apply`` delete
          nothing on a host whose inventory sets ``k8s_orphans_mode`` to ``report``.
        - Refused now - ``client_key`` without a certificate, ``client_cert`` without
          TLS, ``api_key`` beside ``username``, HTTP headers for a SOCKS proxy, and
          a credential plugin whose ``interactiveMode`` is ``Always``. Remove the
          setting.
        - Refused now - a reply to the ``http`` job source that looks like one page
          of several; set ``single_page`` if it is whole. A dstack token whose user
          is no member of the project. Active ids that match no group while an unfinished
          Job without pods would go; ``allow_no_active`` accepts them.
        - Refused now - a variable that looks like one of the role's, such as ``k8s_orphans_dry_run``;
          a ``k8s_orphans_hosts`` that matches no host; an ``-e`` of which Ansible
          would drop a part; and, in a run that deletes, an extra variable ``k8s_orphans_result``.
          The message says what to change.
        - Refused now - the duration ``1M``, and expressions that a slip makes true
          of everything or of nothing, such as ``metadata.labels.team == "data"``.
          ``docs/rules.md`` shows what to write.
        - Requirements - the floors for ansible-core (2.16), Python (3.10) and the
          Python client (26.1.0) are unchanged, but an older client is now refused.
          urllib3 must be 1.26 or newer. The client 36.0.0 is no longer excluded.
        - Results - ``deleted`` includes planned objects that garbage collection took,
          and the journal has a line with the action ``cascade`` for each. The console's
          layout has changed. CSV columns and metrics were only added, the columns
          at the end.
        - Results - ``limit`` counts only groups in which a write took effect, so
          a run may remove more groups than before, up to the limit. ``wait_timeout``
          counts from the last pod's delete.
        - Warned of now - a scan's duration without a unit, an option that lacks the
          one it needs, an unknown ``k8s_orphans_*`` variable, the preset ``dstack``
          without job ids, ``proxy_headers`` without a proxy, and ``ca_cert`` without
          TLS.
      bugfixes:
        - Connections - a kubeconfig's embedded keys are no longer written to named
          files.
        - Connections - give a credential plugin the cluster's CA when that is a file,
          and show its ``installHint``. Name the missing package when an ``auth-provider``
          needs one.
        - Connections - send ``as-uid`` and ``as-user-extra``, and keep impersonated
          groups apart with urllib3 1.26 and through a proxy.
        - Connections - trust an intermediate or the server's own certificate, and
          accept certificates without key identifiers on Python 3.13. Honour ``tls-server-name``
          and ``disable-compression`` with every Python client.
        - Delete - a webhook's refusal is an error whatever its status, and repeated
          refusals end the attempts early.
        - Delete - keep a Job that someone else suspends or resumes, and never just
          restart one that Kueue manages.
        - Delete - keep what is used by a planned object that was refused or is held
          by a finalizer.
        - Delete - stop writing on a signal, the task's ``timeout`` or the end of
          Ansible, and report what was done.
        - Job systems - ``active_ids`` that a command, a file or YAML has garbled
          still keep their jobs.
        - Job systems - the dstack source confirms each run before its pod goes.
        - Role - delete under ``run_once`` in a play of several hosts.
        - Scan - keep a volume claim that a finished pod of another group holds.
        - Scan - one object with an absurd or malformed field no longer fails the
          scan.
      major_changes:
        - Audit - the playbook ``kubesweep.orphans.audit`` reports orphans across
          the cluster, and suspects that no policy takes, each with a remedy. It needs
          no variables and only reads. With a report folder it writes a starter policy
          file.
        - Delete - ``k8s_orphan_delete`` watches the cluster, and judges each object
          again directly before its write.
        - Events - the Event-Driven Ansible source ``kubesweep.orphans.orphans`` and
          the rulebooks ``cleanup`` and ``cleanup_job_template`` clean up within seconds
          of a pod's end.
        - Policies - ``policies``, or ``k8s_orphans_policies`` in the role, judges
          a cluster by an ordered list of policies in one scan and one plan. Several
          presets are one policy each, and the preset ``auto`` is one for each job
          system.
      minor_changes:
        - Connections - a proxy's URL may hold a login, and SOCKS5 proxies work if
          PySocks is installed.
        - Delete - ``archive_dir`` and ``log_lines`` store each pod's verdict, manifest
          and logs before it goes. ``events`` creates a Kubernetes Event for each
          group that is announced or deleted.
        - Delete - ``time_limit`` ends a run in good order. Journal lines have ``detail``
          and ``policy``; their ``format`` is still 1.
        - Delete - a Job is annotated when it is suspended, so that the next run finishes
          its removal.
        - Job systems - a playbook that AWX runs never deletes its own pod.
        - Job systems - add the presets ``awx``, ``prefect``, ``dagster`` and ``ray``,
          and the job sources ``awx`` and ``prefect``. ``ray``, which is part of ``auto``,
          removes a finished RayJob with its running cluster.
        - Manual - add a walkthrough (``docs/walkthrough.md``), short recipes (``docs/recipes.md``),
          and pages on the audit, policies, job sources, what counts as use, records
          and events.
        - Reports - ``report_by`` adds orphans up by team, ``prices`` gives their
          monthly cost, and ``explain`` says why an object stays or goes.
        - Reports - every format names its scope and policies, and shows suspects,
          notices, what groups hold, how failed pods ended and when groups are due.
          The HTML report filters by policy and by team.
        - Reports - the filter ``orphan_report`` has the format ``brief`` for chat
          messages. Its keyword ``report``, or ``k8s_orphans_report_name`` in the
          role, tells apart several reports of one host.
        - Role - ``k8s_orphans_fail_above`` fails a run whose orphans, oldest orphan,
          devices or monthly cost are above a bound. The custom stat ``k8s_orphans``
          hands the summary to AWX workflows.
        - Role - ``k8s_orphans_in_process`` turns off running the modules inside Ansible's
          worker.
        - Role - all variables, options and folders are checked before the first write,
          in check mode too. A mistake gets one line with the nearest right spelling.
          Lists may be lines of text, and missing folders are made.
        - Rules - ``notice`` announces a group before it goes, and the delete's result
          has ``announced`` and ``withdrawn``. ``keep_last``, ``series_label``, ``evicted_ttl``
          and the annotation ``kubesweep/retain`` refine retention.
        - Rules - ``skip_protections``, ``overrule_owners``, ``await_owners``, ``unread_when``,
          ``reused_labels``, ``driver_selectors`` and ``driver_kinds`` adjust what
          is protected. ``references`` may target pods and Jobs.
        - Rules - add ``sidecar``, ``crash_loop``, ``dead_node`` and ``unused``, and
          ``job_kinds`` for custom resources that count as Jobs.
        - Scope - add ``namespace_selectors``, globs in ``namespaces``, and ``only_namespaces``
          to narrow one run.
        - Speed - a cleanup of few orphans among many running pods is faster, and
          so is writing reports. The writes of one group are sent concurrently.
      release_summary: This release adds an audit of a whole cluster, policy files,
        cleanups that react to events, and a delete that watches the cluster while
        it works. The Kubernetes Roles and saved plans of 0.1.0 keep working, and
        the new rules are off by default. Some input that 0.1.0 accepted is now refused,
        and some verdicts change. Read the next section, and run your cleanup once
        with ``--check``.
    release_date: '2026-12-29'
