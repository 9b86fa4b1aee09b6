# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: orphan_index
short_description: Render the index of a fleet's reports
version_added: 0.1.0
description:
  - Renders one page over many clusters, with the failed hosts first and then the others by their number of orphans.
  - Each host links to C(NAME.FORMAT) in the same folder, where a C(/) in the name becomes C(_).
    P(kubesweep.orphans.orphan_report#filter) renders those files.
author:
  - The kubesweep.orphans maintainers (!UNKNOWN)
positional: format
options:
  _input:
    description:
      - A mapping from the name of each inventory host to the C(cluster), C(scanned_at) and C(summary) of its plan.
      - A host may also have C(result), the C(summary) of its delete, and C(error), the message of its failure.
      - With the C(settings) of its plan, the index names its scope and policies.
      - With C(report_name), its link uses that name in place of the host's.
      - A host whose scan failed needs only C(error).
    type: dict
    required: true
  format:
    description: The format.
    type: str
    choices:
      md: Markdown for a CI job summary. Long lists are cut.
      html: One self-contained page.
    default: md
  check_mode:
    description: Whether the results come from check mode. The index then calls them a prediction.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Write an index of one cluster that answered and one that did not
  ansible.builtin.copy:
    content: "{{ clusters | kubesweep.orphans.orphan_index('html') }}"
    dest: index.html
    mode: "0644"
  vars:
    clusters:
      east:
        cluster: "{{ ansible_facts['k8s_orphans']['cluster'] }}"
        scanned_at: "{{ ansible_facts['k8s_orphans']['scanned_at'] }}"
        summary: "{{ ansible_facts['k8s_orphans']['summary'] }}"
      west:
        error: Connection refused
"""

RETURN = r"""
_value:
  description: The index, ending in a newline.
  type: str
"""

import typing as t


def orphan_index(hosts: object, format: str = "md", *, check_mode: object = False) -> str:
    # Ansible loads all of a collection's filters in each worker that uses one.
    from ..plugin_utils._reports.formats import INDEX_FORMATS  # noqa: PLC0415
    from ..plugin_utils._reports.inputs import choose, read_fleet  # noqa: PLC0415

    return choose(INDEX_FORMATS, format)(read_fleet(hosts, check_mode))


class FilterModule:
    def filters(self) -> dict[str, t.Any]:
        return {"orphan_index": orphan_index}
