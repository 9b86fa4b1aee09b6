# SPDX-License-Identifier: GPL-3.0-or-later
"""Cuts what no verdict needs from a page of built-in objects. It is most of a pod, and cutting is faster than parsing.

Each pattern begins and ends where a quote is followed by a key, which cannot happen inside a string. What is written
in any other form than the API server's is left as it is.
"""

from __future__ import annotations

import re

_MANAGED_FIELDS = re.compile(rb',"managedFields":\[[^\]]*\](?=\},"spec":|\}\},\{"kind":)')
# A variable with a literal value names no object. The last of a list stays, which keeps the commas right.
_LITERAL = rb'\{"name":"[^"]*","value":"[^"]*"\},'
_LITERALS = re.compile(rb'%s(?:%s)*(?=\{"name":)' % (_LITERAL, _LITERAL))


def trimmed(page: bytes) -> bytes:
    return _LITERALS.sub(b"", _MANAGED_FIELDS.sub(b"", page))
