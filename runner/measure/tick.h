/* Finds the tick of a clock whose tool does not declare it; docs/verdicts.md has the reasons. */
#pragma once

#include "core/model/result.h"

/* From one benchmark's times on both sides. 0 if they show no tick. */
double tick_infer_ns(const kp_numbers *base_ns, const kp_numbers *head_ns, bool on_gpu);
