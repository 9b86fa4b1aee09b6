# SPDX-License-Identifier: GPL-3.0-or-later
"""How JSON APIs say that a reply is only one page."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._objects.types import Json

# Keys are compared in lower case, with nothing but their letters.
_POINTS_ON = re.compile(
    r"(odata)?next(page)?(link|url|uri|token|cursor|offset|marker|key)?|continue|continuation(token)?"
    r"|has(more|next)(page|pages|results|items)?|more|(is)?truncated|incomplete(results)?"
)
_ENDS = re.compile(r"(is)?last(page)?")
_COUNTS_ALL = re.compile(r"(odata)?count|total(count|entries|items|results|size|elements|records)?")
_COUNTS_PAGES = re.compile(r"(total|num)?pages|pagecount|lastpage")


def sign_of_more(document: object) -> str | None:
    """The key by which the reply says that there is more. What is inside lists describes jobs, and does not count."""
    fields = [field for mapping in _envelopes(document) for field in mapping.items()]
    longest = max((len(value) for _key, value in fields if isinstance(value, list)), default=0)
    for key, value in fields:
        word = re.sub(r"[^a-z]", "", key.lower())
        links = value if word == "links" and isinstance(value, list) else ()
        if (
            (_POINTS_ON.fullmatch(word) and value)
            or (_ENDS.fullmatch(word) and value is False)
            or (type(value) is int and _COUNTS_ALL.fullmatch(word) and value > longest)
            or (type(value) is int and _COUNTS_PAGES.fullmatch(word) and value > 1)
            or any(isinstance(link, dict) and link.get("rel") == "next" for link in links)
        ):
            return key
    return None


def _envelopes(node: object) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
        for child in node.values():
            yield from _envelopes(child)
