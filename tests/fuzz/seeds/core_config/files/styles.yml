---
build: |
  make
  make bench
suites:
- {name: "a", run: './a', instruments: [cpu_simulation]}
- name: b
  run: >-
    ./b
    --fast # "\u00e9"
