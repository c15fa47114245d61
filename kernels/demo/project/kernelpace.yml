build: make -s -j
suites:
  - name: kernels
    run: build/bench
    tool: kernelpace
