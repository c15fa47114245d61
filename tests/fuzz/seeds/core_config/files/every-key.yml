build: cmake -B build && cmake --build build
build_timeout: 60m
env: {OMP_NUM_THREADS: "1"}
overlay: [bench/]
threshold: 2%
unpaired_threshold: 10%
budget: 15m
suites:
  - name: filters
    run: build/bench
    tool: kernelpace
    device: auto
    instruments: [gpu_time]
    timeout: 5m
    pin: true
    inspect: [build/libfilters.so]
  - each: build/bin/bench_*
benchmarks:
  "variance*": {threshold: 5%, unpaired_threshold: 20%}
  "io_*": {ignore: true}
  "blur*": {kernels: ["*blur_tile*"], block_size: 256}
