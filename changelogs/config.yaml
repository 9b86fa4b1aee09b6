---
title: kubesweep.orphans
changes_file: changelog.yaml
changes_format: combined
changelog_nice_yaml: true
notesdir: fragments
keep_fragments: false
mention_ancestor: false
ignore_other_fragment_extensions: true
sanitize_changelog: true
use_fqcn: true
output:
  - {file: CHANGELOG.rst, format: rst}
prelude_section_name: release_summary
prelude_section_title: Summary
trivial_section_name: trivial
sections:
  - [breaking_changes, Before you upgrade]
  - [removed_features, Removed]
  - [deprecated_features, Deprecated]
  - [security_fixes, Security fixes]
  - [major_changes, Main additions]
  - [minor_changes, Other additions]
  - [bugfixes, Fixes]
  - [known_issues, Known issues]
