/* What a suite opened and measured in an earlier job. If all of that is the same on both sides of
 * this one, they would do the same again, and the suite need not run at all. */
#pragma once

#include "runner/reach/inputs.h"

/* Keeps the head's, if its code is trusted and what it opened is all part of its build. It cannot
 * fail: with no record, a later job only runs the suite once. */
void record_save(job_builds *builds, const job_request *request, const kp_suite *suite,
                 const suite_inputs *inputs, const kp_results *results);

/* True if a record fits both sides. It then gives the suite's results, with no figures, and how
 * many files it reads. */
bool record_find(kp_results *out, size_t *out_files, job_builds *builds, const job_request *request,
                 const kp_suite *suite);
