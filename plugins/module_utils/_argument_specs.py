# SPDX-License-Identifier: GPL-3.0-or-later
"""The modules' argument specs. Ansible converts types here; the model checks the values."""

from __future__ import annotations

from ._job_sources.registry import JOB_SOURCES
from ._model.objects import Json
from ._model.policy import WAIT_FOR, Policy
from ._model.presets import PRESETS
from ._model.settings import RULE_NAMES, STATES, Settings

_TEXT: Json = {"type": "str"}
_SECRET: Json = {"type": "str", "no_log": True}
_PATH: Json = {"type": "path"}
_FLAG: Json = {"type": "bool"}
_COUNT: Json = {"type": "int"}
_TEXTS: Json = {"type": "list", "elements": "str"}
_IDS: Json = {"type": "list", "elements": "raw"}
_DURATION: Json = {"type": "raw"}

CONNECTION: Json = {
    "kubeconfig": {"type": "raw"},
    "context": _TEXT,
    "host": _TEXT,
    "api_key": _SECRET,
    "username": _TEXT,
    "password": _SECRET,
    "validate_certs": {**_FLAG, "aliases": ["verify_ssl"]},
    "ca_cert": {**_PATH, "aliases": ["ssl_ca_cert"]},
    "client_cert": {**_PATH, "aliases": ["cert_file"]},
    "client_key": {**_PATH, "aliases": ["key_file"], "no_log": False},
    "proxy": _TEXT,
    "no_proxy": _TEXT,
    "proxy_headers": {
        "type": "dict",
        "options": {"proxy_basic_auth": _SECRET, "basic_auth": _SECRET, "user_agent": _TEXT},
    },
    "persist_config": _FLAG,
    "impersonate_user": _TEXT,
    "impersonate_groups": _TEXTS,
    "request_timeout": {**_DURATION, "default": "30s"},
}

# What a preset can set has no default here, or the default would replace the preset's value.
SCAN: Json = {
    "preset": {**_TEXT, "choices": list(PRESETS)},
    "label_selectors": _TEXTS,
    "namespaces": {**_TEXTS, "aliases": ["namespace"]},
    "all_namespaces": {**_FLAG, "default": Settings.all_namespaces},
    "exclude_namespaces": _TEXTS,
    "group_by": _TEXTS,
    "kinds": _TEXTS,
    "companion_names": {"type": "dict"},
    "states": {**_TEXTS, "choices": list(STATES)},
    "set_fact": {**_FLAG, "default": True},
    "page_size": {**_COUNT, "default": Settings.page_size},
    "max_pages": {**_COUNT, "default": Settings.max_pages},
    "skip_rules": {**_TEXTS, "choices": list(RULE_NAMES)},
    "succeeded_ttl": _DURATION,
    "failed_ttl": _DURATION,
    "finished_when": _TEXT,
    "min_age": _DURATION,
    "max_finished": _COUNT,
    "queue_label": _TEXT,
    "delete_on_finish": _TEXTS,
    "job_id_label": _TEXT,
    "active_ids": _IDS,
    "allow_no_active": {**_FLAG, "default": Settings.allow_no_active},
    "cancelled_ids": _IDS,
    "job_source": {
        "type": "dict",
        "options": {
            "type": {**_TEXT, "required": True, "choices": list(JOB_SOURCES)},
            "url": _TEXT,
            "token": _SECRET,
            "ca_cert": _PATH,
            "timeout": _DURATION,
            "project": _TEXT,
            "stack_key": {**_TEXT, "no_log": False},
            "active_query": _TEXT,
            "cancelled_query": _TEXT,
        },
    },
    "pending_ttl": _DURATION,
    "image_error_ttl": _DURATION,
    "anchor_pod_label": _TEXT,
    "heartbeat_annotation": _TEXT,
    "abandoned_ttl": _DURATION,
    "honor_expiry_markers": _FLAG,
    "orphan_when": _TEXT,
    "release_claims": _FLAG,
    "keep_when": _TEXT,
    "usage_checks": _TEXTS,
    "references": {
        "type": "list",
        "elements": "dict",
        "options": {name: {**_TEXT, "required": True} for name in ("kind", "target_kind", "query")},
    },
    "ignore_owners": _TEXTS,
}

DELETE: Json = {
    "plan": {"type": "dict", "required": True},
    "max_plan_age": {**_DURATION, "default": str(Policy.max_plan_age)},
    "max_ids_age": {**_DURATION, "default": str(Policy.max_ids_age)},
    "groups": _TEXTS,
    "limit": _COUNT,
    "max_groups": {**_COUNT, "default": Policy.max_groups},
    "max_percent": {"type": "float"},
    "wait_for": {**_TEXT, "choices": list(WAIT_FOR), "default": Policy.wait_for},
    "wait_timeout": {**_DURATION, "default": str(Policy.wait_timeout)},
    "on_blocked": {**_TEXT, "choices": ["fail", "warn"], "default": Policy.on_blocked},
    "grace_period": _DURATION,
    "evict": {**_FLAG, "default": Policy.evict},
    "concurrency": {**_COUNT, "default": Policy.concurrency},
    "backup_dir": _PATH,
    "backup_secrets": {**_FLAG, "default": Policy.backup_secrets},
    "journal": _PATH,
    "progress_file": _PATH,
}
