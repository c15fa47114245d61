build: make on_harness
suites:
  - {name: workloads, run: ./on_harness, device: cpu}
