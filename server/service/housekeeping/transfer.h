/* A project's results as JSON that another server can take, in pages of a few megabytes. It has no
 * setting, token, log or other secret. docs/operations.md describes it. */
#pragma once

#include "core/base/json_read.h"
#include "server/service/service.h"

enum { EXPORT_VERSION = 1 };

/* `cursor` is NULL for the first page, and else the last one's `next`. */
KP_CHECKED kp_status export_page(kp_writer *out, const service_call *call, int64_t project_id,
                                 const char *cursor, kp_error *err);

/* Uploads and jobs. */
typedef struct {
    size_t added, skipped;
} import_counts;

/* Leaves alone what the project has already, so it can be repeated. */
KP_CHECKED kp_status import_page(import_counts *out, const service_call *call, int64_t project_id,
                                 const kp_json *page, kp_error *err);
