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
        - Permissions - a run also asks for some lists across the cluster, and does
          without those that are refused. With several namespaces it tries one of
          pods, to learn whether they can share their lists. Tell whoever watches
          the audit log for refusals.
        - Permissions - add ``watch`` wherever your Roles have ``list``, and on namespaces.
          A delete then notices a new user or keep marker within one second, and without
          it within five or more.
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
  0.3.0:
    changes:
      breaking_changes:
        - Audit - it lists every served kind, and calls nothing unused while a custom
          kind in its namespace is refused. Apply the rights that the playbook ``manifests``
          writes, or set ``allow_unlisted=all``.
        - Check mode - it asks the server whether each write would be allowed, and
          fails as the real delete would. To see what would go with an account that
          may only read, run the playbook ``report``.
        - Console - the tasks ``Show the groups`` and ``Say what it holds`` are gone.
          Under a JSON callback, the text is ``table`` in the result of ``Write the
          reports and the stats``, and ``summary`` in that of ``Write the file``.
        - Delete - a volume claim that a planned object has come to own since the
          scan keeps its group. Scan again to take both.
        - Events - an activation in Automation Platform cannot see a misspelt variable,
          since the rulebooks now name those that they pass on. Keep the policy in
          the job template's variables too, where a misspelt one is refused.
        - Events - the rulebooks give each delete a ``limit`` as high as ``max_groups``
          and a ``time_limit`` of 10m, so that a large backlog shrinks and is no longer
          refused. To have it refused, set ``max_percent`` in ``k8s_orphans_delete_options``.
        - Evidence - ``allow_unlisted`` now means "delete without seeing these kinds",
          where it only silenced a warning. Take out any kind that you do want to
          be seen.
        - 'Evidence - what a refused list could have kept now stays as ``unverified``,
          unless a pod or job of its group owns it or a known job system made it.
          A refused Namespace, owner or volume claim keeps even those. Apply the rights
          that the playbook ``manifests`` writes, or go back with ``allow_unlisted:
          [all]``.'
        - Fleets - a delete on several hosts is refused under ``serial``, or a strategy
          other than ``linear``, since their scopes could not be compared. Use a linear
          play with ``--forks``.
        - 'Job sources - an unfinished job that dstack, AWX or Prefect has never heard
          of now stays. To go back, set ``delete_unknown: true`` in ``job_source``.'
        - 'Job systems - Armada''s unreported pods and Argo''s unlabelled ones now
          go after ``unread_ttl`` (7d). To keep them for good, set ``unread_ttl: never``.'
        - 'Job systems - the presets ``dstack`` and ``armada`` now heed every kind
          of consumer. To go back, set ``usage_checks: [Pod]``.'
        - 'Job systems - what a known system still needs stays under every policy,
          and not only under its preset. To go back, set ``skip_protections: [job_system]``
          on policies other than that preset''s.'
        - 'Options - ``keep_last`` now counts the groups that are in no series, as
          one series in each namespace, and likewise podless groups and each unused
          kind. To go back, give those a policy with ``keep_last: 0``.'
        - 'Options - a retention or an age without a unit is refused, 0 aside. To
          keep the meaning of ``failed_ttl: 7``, write ``7s``.'
        - Options - one that would keep something and cannot is refused, where it
          warned. That covers ``series_label``, ``unread_ttl``, ``driver_selectors``,
          ``references`` to a kind that is not served, a misspelt ``exclude_namespaces``,
          and a longer retention in a policy that gets no job. Mend the option as
          the message says, or remove it.
        - Plans - ``objects_to_delete``, its metric and ``reclaimable`` count what
          garbage collection takes along, so they can be larger than before. Such
          objects are all in the plan with the action ``cascade``, and their group
          is listed whatever ``states`` says.
        - Plans - a YAML plan of more than 3,000,000 values, or any plan nested more
          than 40 levels deep, is refused. Save a large plan as JSON.
        - Plans - a plan file, kubeconfig or token file that is a pipe must end within
          5 seconds. Write a slower one to a file first.
        - Plans - a plan has ``format`` 3, which 0.2.0 refuses. Plans of formats 1
          and 2 still apply and render.
        - 'Presets - ``auto`` no longer takes running pods or volume claims. To go
          back, put ``{preset: ray}`` and ``{preset: jenkins}`` before it in ``policies``.'
        - 'Protections - ``in_use`` now keeps Roles, RoleBindings, NetworkPolicies,
          disruption budgets and PodGroups that serve a pod or a workload, what an
          unfinished custom job names, and what a Service or a claim in any namespace
          names. To count only pods, set ``usage_checks: [Pod]``.'
        - 'Protections - ``managed`` now keeps what Terraform, Pulumi, Crossplane,
          kapp and other such tools would make again. To go back, set ``skip_protections:
          [managed]``, which also drops it for Helm, Argo CD and Flux.'
        - Protections - a Secret, Service, Role, RoleBinding, NetworkPolicy or disruption
          budget that a pod or Job owns is now checked even if it is not in ``kinds``,
          as is what it owns through a custom resource. It keeps its owner if it is
          marked, in use or running. To let the owner go, remove the marker or the
          use.
        - Results - what garbage collection takes along is in ``deleted``, or in ``terminating``
          while it is still there, with the reason ``cascade``. It is in the diff
          and the journal too. Unless ``wait_for`` is ``none``, the delete waits for
          garbage collection, and for Kubernetes' own finalizers on claims and load
          balancers, until nothing has gone for 3 seconds.
        - Role - a run that deletes refuses a ``k8s_orphans_*`` variable that the
          role does not read. Give your own variables another prefix.
        - Role - a run that deletes refuses a later ``-e`` that drops keys or selectors
          which an ``@FILE`` has set. Repeat them in the later ``-e``.
        - Role - a run that deletes refuses, in any playbook, a mapping or selectors
          that another variable follows within one ``-e``. Give that variable a ``-e``
          of its own.
        - Role - beside a saved plan, the short name of a custom kind is refused.
          It was matched by a guess, which could pass a plan for another kind. Write
          ``kinds=VirtualService`` or ``kinds=virtualservices`` for ``kinds=vs``.
        - Rules - ``sidecar_ttl`` knows the main containers of each job system under
          any policy, so it finds more of their pods. To keep a pod for another container,
          name that in ``main_containers``.
        - Rules - ``sidecar`` leaves unfinished custom jobs alone, and ``stuck`` a
          pod whose main container runs. To say which containers count, set ``main_containers``;
          to take such a group all the same, set ``orphan_when``.
        - 'Rules - a RayJob whose work may go on stays, as does one that its ``deletionStrategy``
          retains, and a TrainJob that its JobSet retains. For the wishes, go back
          with ``skip_protections: [job_ttl]``; for the first, the audit gives the
          command.'
        - 'Volumes - whatever owns a volume claim now stays as ``volume``, but for
          a pod''s ephemeral volume. To go back, add the claim to the kinds, as in
          ``kinds: [Service, Secret, PersistentVolumeClaim]``, and allow the account
          to delete claims.'
        - 'k8s_orphan_facts - ``unused_kinds`` lists every custom kind in its namespaces,
          since any of them may name an object. Grant ``list`` on them, or set ``allow_unlisted:
          [all]``.'
      bugfixes:
        - Backups - a name with a comma, an equals sign or a backslash, as a RoleBinding
          may have, no longer fails the run.
        - Console - a delete's progress lines no longer spoil the output of a JSON
          callback.
        - Console - a run no longer hangs when its reader leaves, as ``| head`` does.
        - Delete - it looks for consumers in all of the scan's scope, and not only
          in the namespaces that have something to delete.
        - Events - the steps for Automation Platform name the project, the decision
          environment and the credentials, and a job template without a survey.
        - Groups - two kinds of one name, such as Volcano's Job and Kubernetes' own,
          no longer share a group.
        - Input - a plan, a kubeconfig or a variable with endless YAML aliases or
          very deep nesting, or a file that never ends, gets one line instead of a
          hang or a traceback.
        - Job sources - an AWX that counts all of its jobs in a filtered reply no
          longer fails the task.
        - Messages - control characters in cluster text no longer reach the terminal
          through a warning or an error.
        - Messages - nouns and verbs agree with their number, as in ``1 pod is blocked``.
        - Permissions - the manual's Roles lacked ConfigMaps and Ingresses, which
          ``spark`` and ``armada`` delete. Those that ``manifests`` writes have them.
        - Plans - a valid name that is long, or holds control characters or asterisks,
          as a Role's may, no longer makes the delete refuse the plan.
        - Plans - an object with a second owner that stays is no longer shown as ``cascade``.
        - Reports - a failed pod's exit code no longer reads as that of another pod
          in its group.
        - Reports - what a pod holds includes its ``overhead``.
        - Restarts - a 403 from an API server that is still starting no longer fails
          a run, or passes for a missing permission.
        - Restarts - a kind counts as not installed only if the API server was ready
          when it said so. A delete that connected just after a restart could miss
          custom kinds, and remove a Secret that a Certificate needs.
        - Results - two cleanups at once seldom report the same companion as deleted.
          One that goes while its owner is still there is ``absent``, and one whose
          owner someone else has just removed is left to them for 2 seconds.
        - Rules - a RayJob in ValidationFailed counts as failed.
        - Rules - a mesh that runs as an init container no longer makes a pod's first
          container count as its only main one.
        - Rules - kube-janitor's ``deployment-time`` restarts the lifetime of ``janitor/ttl``.
        - Throttling - ``Retry-After`` in the answer to a watch now holds lists and
          writes back.
      major_changes:
        - Audit - a name in a flag, a variable, a Role or a custom resource clears
          a suspect, and holds against the rule ``unused``. What a workload beside
          it may read through the API is counted as ``not_accused``.
        - Role - the new playbook and entry point ``teardown`` removes all that a
          finished pipeline has left, and fails if something stays for any reason
          but a marker.
        - Schedules - the playbook ``manifests`` writes a ServiceAccount with exactly
          the Roles that a policy needs, and with an ``image`` also a CronJob. ``Containerfile``
          and ``execution-environment.yml`` describe images for it.
        - k8s_orphan_facts - with ``whole_namespaces``, a namespace is one group.
          It goes once its pull request is over, after ``idle_ttl`` without a deployment,
          or when its expiry marker has passed.
      minor_changes:
        - Audit - it finds piles of ``retries``, ``dangling`` objects, and stuck objects
          of any kind. Suspects carry the labels of ``report_by``.
        - Audit - remedies use ``k8s_orphans_remove``, which judges a suspect again,
          backs up what is unused, and gives a volume claim seven days' notice.
        - Audit - the new suspect ``volume`` shows a finished job that only its volume
          claims keep.
        - Audit - the remedy for ``namespace_expired`` is now a cleanup, which judges
          the namespace again, in place of ``kubectl delete``.
        - Audit - the starter policy file has all options of the audit, so it takes
          exactly what the audit called reclaimable.
        - Console - a failed delete's message is in the report and in the role's last
          task, and no longer in the delete's task too.
        - Console - the playbooks and the role print plain lines under Ansible's default
          callback, so ``ANSIBLE_CALLBACK_RESULT_FORMAT=yaml`` is not needed. The
          lines fit ``COLUMNS``, the terminal, or else 120 columns. Ids and commands
          are never cut.
        - Delete - ``freed`` in the result says what really went, with its monthly
          cost and each team's share.
        - Dumps - ``from_file`` and ``k8s_orphans_from_file`` scan what ``kubectl
          get`` wrote, with no cluster. The plan then has the key ``dump``, and a
          delete refuses it.
        - Dumps - ``k8s_orphans_from_file=kubesweep-sample.json`` names a dump of
          the sandbox that comes with the collection.
        - Events - the rulebooks no longer read Jinja's private context. The source's
          ``check_vars`` refuses a misspelt variable.
        - Job sources - add ``github``, ``gitlab`` and ``gitea``, which say whether
          the pull request of a namespace is over, and their option ``repository``.
        - Job sources - requests carry the User-Agent ``kubesweep.orphans``.
        - Job sources - under the preset ``gitlab_runner``, ``gitlab`` finds the running
          pods of jobs that have ended.
        - Journal - each line has the group's ``labels``, and ``holds`` and ``monthly_cost``
          that add up to ``freed``. An object that holds resources and goes some time
          after its delete gets a second line, with the action ``gone``.
        - Permissions - a tenant with Kubernetes' own ``edit`` role cleans up after
          a known job system with no option and no warning.
        - Policies - ``meta/policy.schema.json`` describes a policy file to editors.
        - Policies - the playbook ``validate`` lists every mistake in the role's variables,
          with no cluster and no secrets.
        - Reports - ``orphan_report(format, only=...)`` gives one team's report, with
          its own totals and nobody else's names.
        - Reports - ``text`` and ``md`` say why a companion stays when its group goes.
        - Reports - except in ``csv`` and ``prom``, the scope names only the policies
          that found an orphan, and counts the others. The scope of a teardown no
          longer says ``preset none``.
        - Reports - the HTML page leads with what will go, or what went and what did
          not, and with what is new. Groups come costliest first, or else largest
          first. Remedies are folded, and a chart of one bar is left out.
        - Reports - they show what a delete freed, and the ``currency`` (``k8s_orphans_currency``)
          beside each cost.
        - Restarts - scans and deletes now read ``/readyz``, which every account may
          by default. They fail if the server is not ready within about a minute.
          Where ``/readyz`` is hidden, they wait two seconds instead.
        - Role - a failed scan or delete is now a failed task, which the role rescues.
          The host still fails after its reports.
        - Role - lists have their types in the argument spec.
        - Role - the plan goes from task to task in a private temporary file, so Ansible
          no longer copies it.
        - Rules - ``job_kinds`` takes Deployment, StatefulSet, DaemonSet and CronJob,
          which only ``ended``, ``expired`` and ``inactive`` select.
        - Rules - the new rule ``ended`` takes the jobs in ``ended_ids``, whatever
          their phase, age or retention.
        - Scan - ``compare_to`` (``k8s_orphans_compare_to``) names an earlier plan.
          The plan gains ``changes``, and the reports say what is new.
        - k8s_orphan_delete - ``max_namespaces`` (10) refuses a plan that deletes
          more namespaces.
        - k8s_orphan_delete - an account with only RoleBindings works through many
          namespaces in batches. The window stays 1 s for changes in an object's own
          namespace, and the requests for each namespace no longer grow with their
          number.
        - k8s_orphan_delete - the result names the ``backup`` of each object, and
          the role prints how to restore it.
        - k8s_orphan_facts - add ``max_retries_kept``, ``dangling_kinds`` and ``remove``.
          ``unused_kinds`` takes PersistentVolume.
      release_summary: "This release keeps whatever it cannot vouch for. It adds the\
        \ teardown of pipelines, preview namespaces, an audit that\nleaves real platforms\
        \ alone, generated Roles and CronJobs, and reports of what was freed and what\
        \ is new.\n\nTo upgrade, do these five things. ``policies.yml`` stands for\
        \ your variables.\n\n1. Find the options that are now refused, such as an\
        \ age without a unit::\n\n     ansible-playbook kubesweep.orphans.validate\
        \ -e @policies.yml\n\n2. Renew the account's rights, since what a refused\
        \ list could have kept now stays. This writes them for a ServiceAccount\n\
        \   ``kubesweep``; to keep your own account, change the subjects in the file::\n\
        \n     ansible-playbook kubesweep.orphans.manifests -e @policies.yml -e k8s_orphans_manifests=file=kubesweep.yml,mode=delete\n\
        \n3. If volume claims should still go with their jobs, add them to the policy's\
        \ kinds::\n\n     kinds: [Service, Secret, PersistentVolumeClaim]\n\n4. If\
        \ no other dstack, AWX or Prefect server starts jobs in your scope, and jobs\
        \ that yours has forgotten should still go,\n   add this to ``job_source``::\n\
        \n     delete_unknown: true\n\n5. Upgrade the stage that applies plans before\
        \ the one that makes them, since 0.2.0 refuses new plans. Then read one dry\
        \ run,\n   with the account that deletes::\n\n     ansible-playbook kubesweep.orphans.cleanup\
        \ -e @policies.yml --check\n\nThe next section has every change in behaviour,\
        \ and the way back from each.\n"
      removed_features:
        - Role - the filters ``role_options`` and ``fleet_overlap`` and the modules
          ``role_input``, ``role_fleet`` and ``role_output`` are gone. They were parts
          of the role; include the role instead.
      security_fixes:
        - Records - ``record.json`` omits commands, arguments, the headers of probes
          and hooks, and copies of those. Records that were written before may hold
          credentials.
    fragments:
      - fair-audit.yml
      - forge-sources.yml
      - from-file.yml
      - html-page.yml
      - keep-what-is-unsure.yml
      - manifests.yml
      - normal-role.yml
      - plain-lines.yml
      - release.yml
      - saved-and-changed.yml
      - teardown-and-previews.yml
      - validate.yml
    release_date: '2026-12-31'
