#include "server/service/queue/backfill.h"
#include "server/http/handlers/handlers.h"

enum { DEFAULT_COMMITS = 50 };

static int64_t read_count(kp_fields *fields, const char *key, int64_t fallback)
{
    int64_t count = kp_field_int(fields, key, fallback);
    if (count < 1 && kp_json_at(fields->object, key))
        kp_fields_fail(fields, "%s must be at least 1", key);
    return count;
}

kp_status handle_backfill_start(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"base", "head", "commits", "every", "testbed", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    job list = {.project_id = x->grant.project.id};
    list.testbed = kp_field_string(&fields, "testbed", NULL);
    list.spec.base = kp_field_string(&fields, "base", NULL);
    list.spec.head = kp_field_string(&fields, "head", NULL);
    list.spec.commits = read_count(&fields, "commits", list.spec.base ? 0 : DEFAULT_COMMITS);
    list.spec.every = read_count(&fields, "every", 1);
    KP_TRY(fields.status);
    if (!x->grant.project.repository)
        return kp_fail(err, KP_INVALID, "the project has no repository to fetch; set one");
    KP_TRY(backfill_start(&list, &x->call, err));
    return http_reply_job(x, 202, &list);
}

kp_status handle_backfill_cancel(http_exchange *x, kp_error *err)
{
    size_t count;
    KP_TRY(backfill_cancel(&count, &x->call, x->grant.project.id, err));
    return http_reply_count(x, "cancelled", count);
}
