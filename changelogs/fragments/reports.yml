---
minor_changes:
  - Every report names its scope and policies, and shows teams, what groups hold, storage, cost, how failed pods ended and
    when groups are due. The new CSV columns follow the old ones, and the new metrics have names of their own.
  - The HTML report filters by policy and by team, and leaves out figures that are zero. A fleet's index shows storage and
    cost.
  - The filter ``orphan_report`` has the format ``brief`` for chat messages, and the keyword ``report``, which tells apart
    several reports of one host in titles and metrics.
