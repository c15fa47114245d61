/* Finds the tick of a clock whose tool does not declare it; docs/verdicts.md has the reasons. */
#pragma once

#include "core/model/result.h"

/* Whether these times of single launches show that the GPU's events have no coarse grid. */
bool tick_is_fine(const kp_numbers *times_ns);
/* From one benchmark's times on both sides. 0 if they show no tick. */
double tick_infer_ns(const kp_numbers *base_ns, const kp_numbers *head_ns,
                     bool may_be_coarse_events);
