/* One run's results, with no verdict. Whatever users wrote stays text in every form. */
#pragma once

#include "core/model/result.h"

kp_str kp_results_json(kp_arena *arena, const kp_results *results);
kp_str kp_results_markdown(kp_arena *arena, const kp_results *results);
kp_str kp_results_text(kp_arena *arena, const kp_results *results);
