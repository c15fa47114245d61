/* The instruments that a suite can ask for. Result files may name others, and those are judged
 * like times. CONTRIBUTING.md says how to add one.
 *
 * TIMER(name): the suite's own tool measures it in nanoseconds, pair after pair, with the GPU held.
 * COUNTER(name, unit, better, evidence, holds_gpu, collector): it repeats exactly, so each side
 * runs once, and the threshold alone judges it. See kp_instrument, and
 * runner/instruments/collector.h.
 *
 * A file that includes this one defines both macros, and takes the columns that it needs. */
TIMER(KP_GPU_TIME)
TIMER(KP_WALL_TIME)
COUNTER("cpu_simulation", KP_CYCLES, KP_LOWER_IS_BETTER, "simulated", false, callgrind_collector)
COUNTER(KP_PEAK_MEMORY, KP_BYTES, KP_LOWER_IS_BETTER, "counted", true, peak_memory_collector)

#ifdef KERNELPACE_TEST_INSTRUMENT
KERNELPACE_TEST_INSTRUMENT
#endif
