/* What pytest prints around the tables of pytest-benchmark: the environment, and the tests that
 * failed. A test that raises has no row, and one that fails after its timing has a healthy one. */
#pragma once

#include "core/formats/text/reader.h"

typedef struct {
    const char *id; /* "test_a.py::test_blur[3]", or its last part. */
    kp_result_status status;
    const char *reason;
} kp_pytest_outcome;

typedef struct {
    KP_LIST(kp_pytest_outcome) outcomes;
    bool in_failures;  /* Under "= FAILURES =" or "= ERRORS =". */
    bool in_traceback; /* The last outcome is still to be given its reason. */
    bool in_versions;  /* Under "main deps:". */
    bool names_failure;
} kp_pytest_log;

/* Reads the present line, which is not part of a table. */
KP_CHECKED kp_status kp_pytest_log_line(kp_pytest_log *log, kp_reader *in);
/* Ends the results that failed, and adds the tests that have none. */
KP_CHECKED kp_status kp_pytest_log_apply(const kp_pytest_log *log, kp_reader *in);
