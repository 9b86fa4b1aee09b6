# SPDX-License-Identifier: GPL-3.0-or-later
"""The connection's options: those of kubernetes.core, and a timeout."""

from __future__ import annotations

from .._objects.types import Json
from .declaration import DURATION, FLAG, PATH, SECRET_TEXT, TEXT, TEXTS

CONNECTION: Json = {
    "kubeconfig": {"type": "raw"},
    "context": TEXT,
    "host": TEXT,
    "api_key": SECRET_TEXT,
    "username": TEXT,
    "password": SECRET_TEXT,
    "validate_certs": {**FLAG, "aliases": ["verify_ssl"]},
    "ca_cert": {**PATH, "aliases": ["ssl_ca_cert"]},
    "client_cert": {**PATH, "aliases": ["cert_file"]},
    "client_key": {**PATH, "aliases": ["key_file"], "no_log": False},
    "proxy": TEXT,
    "no_proxy": TEXT,
    "proxy_headers": {
        "type": "dict",
        "options": {"proxy_basic_auth": SECRET_TEXT, "basic_auth": SECRET_TEXT, "user_agent": TEXT},
    },
    "persist_config": FLAG,
    "impersonate_user": TEXT,
    "impersonate_groups": TEXTS,
    "request_timeout": {**DURATION, "default": "30s"},
}
