# SPDX-License-Identifier: GPL-3.0-or-later
"""The one exception that reaches the user."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class OrphansError(Exception):
    """A failure whose message is a whole sentence, fit to show without a traceback."""


@contextmanager
def reading(option: str) -> Iterator[None]:
    """Blame the option for a ValueError."""
    try:
        yield
    except ValueError as error:
        raise OrphansError(f"{option}: {error}.") from None


def shown(value: object) -> str:
    """Quote user input for a message, cut to a length that stays readable."""
    text = repr(value)
    return text if len(text) <= 120 else text[:117] + "..."
