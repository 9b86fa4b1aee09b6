---
extensions:
  - args:
      ext_dir: eda/plugins/event_source
