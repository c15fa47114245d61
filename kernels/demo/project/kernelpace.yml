build: make -j
suites:
  - name: kernels
    run: build/bench
    tool: kernelpace
