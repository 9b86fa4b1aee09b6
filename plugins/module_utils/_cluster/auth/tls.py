# SPDX-License-Identifier: GPL-3.0-or-later
"""The TLS context of a connection. A key that came as data never gets a name on disk, so no kill can leave it there."""

from __future__ import annotations

import ssl
import tempfile
import typing as t
from contextlib import ExitStack

from ..._errors import OrphansError

try:
    from urllib3.util.ssl_ import create_urllib3_context
except ImportError:
    pass  # The modules report a missing library before they connect.

Pem = str | bytes | None  # a path, or the content


def tls_context(ca_cert: Pem, client_cert: Pem, client_key: Pem, *, verify: bool) -> ssl.SSLContext:
    context = create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED if verify else ssl.CERT_NONE)
    context.check_hostname = verify
    with ExitStack() as files:

        def path(pem: Pem) -> t.Any:
            if not isinstance(pem, bytes):
                return pem
            file = files.enter_context(tempfile.TemporaryFile())
            file.write(pem)
            file.seek(0)
            return f"/dev/fd/{file.fileno()}"

        option = "ca_cert"
        try:
            if ca_cert:
                context.load_verify_locations(path(ca_cert))
            elif verify:
                context.load_default_certs()
            option = "client_cert and client_key"
            if client_cert:
                context.load_cert_chain(path(client_cert), path(client_key), password="")
        except OSError as error:
            cause = getattr(error, "reason", None) or error.strerror
            raise OrphansError(f"{option}: what the task or its kubeconfig gives is unfit for TLS ({cause}).") from None
    return context
