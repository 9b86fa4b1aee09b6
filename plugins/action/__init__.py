# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible imports this before any action plugin, and so before the code that they share."""

from ..plugin_utils._bytecode import cache_bytecode

cache_bytecode()
