/* Which benchmarks launch which kernels, and in blocks of what size: as a harness, kernelpace.yml
 * or a trace of the GPU says. */
#pragma once

#include "runner/explain/inspection.h"

/* All that is said of the suite on a side. */
kp_launch_list launchers_declared(kp_arena *arena, const inspected_suite *suite,
                                  const job_side *side);
/* What only the other side declares holds here too, so that adding a declaration is no change. */
void launchers_set_block_sizes(kp_kernels *kernels, const kp_launch_list *own,
                               const kp_launch_list *others);
/* Adds the benchmarks of the suite that launch the kernel. A suite that only inspects has none, so
 * there it adds the patterns of kernelpace.yml, and the programs that hold it. */
void launchers_add(kp_changed_kernel *changed, kp_arena *arena, const inspected_suite *suite,
                   const suite_kernels *kernels, const kp_launch_list launches[KP_SIDES]);
