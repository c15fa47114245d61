#include "server/service/results/acknowledgements.h"
#include "server/http/handlers/handlers.h"

#include <inttypes.h>
#include <math.h>

static kp_status read_request(acknowledgement_request *out, http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"pull",      "job",    "base",  "head",       "fingerprint",
                                        "benchmark", "name",   "suite", "instrument", "testbed",
                                        "by",        "reason", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    *out = (acknowledgement_request){.source.project_id = x->grant.project.id};
    report_source *source = &out->source;
    source->pull = kp_field_int(&fields, "pull", 0);
    source->head = kp_field_string(&fields, "head", NULL);
    source->base = kp_field_string(&fields, "base", NULL);
    source->job_id = kp_field_int(&fields, "job", 0);
    out->fingerprint = kp_field_string(&fields, "fingerprint", NULL);
    out->only.id = kp_id_read(&fields, "name");
    out->only.testbed = kp_field_string(&fields, "testbed", NULL);
    out->pattern = kp_field_string(&fields, "benchmark", "*");
    out->by =
        kp_json_at(fields.object, "by") ? kp_field_required(&fields, "by") : x->grant.token.name;
    if (x->grant.person.session.id) /* A person signs with their own name. */
        out->by = x->grant.person.session.name;
    out->reason = kp_field_required(&fields, "reason");
    if ((source->pull || source->head) == (source->job_id != 0))
        kp_fields_fail(&fields, "give either \"pull\" or \"head\" or \"job\"");
    else if (source->base && (!source->head || source->pull))
        kp_fields_fail(&fields, "\"base\" needs \"head\", and no \"pull\"");
    return fields.status;
}

kp_status handle_acknowledge(http_exchange *x, kp_error *err)
{
    acknowledgement_request request;
    kp_acknowledgements made;
    KP_TRY(read_request(&request, x, err));
    KP_TRY(acknowledge(&made, &x->call, request, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, "acknowledgements");
    for (size_t i = 0; i < made.count; i++)
        kp_acknowledgement_write(&writer, NULL, &made.items[i]);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    return http_reply_json(x, 201, &writer);
}

kp_status handle_withdraw(http_exchange *x, kp_error *err)
{
    size_t count;
    store_ids one = {&x->number, 1, 1};
    KP_TRY(acknowledgements_withdraw(&count, &x->call, x->grant.project.id, &one, err));
    if (count == 0)
        return kp_fail(err, KP_NOT_FOUND, "there is no acknowledgement %" PRId64, x->number);
    return http_reply_empty(x);
}

kp_status handle_withdraw_many(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"ids", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    store_ids ids = {0};
    KP_JSON_EACH (item, kp_field_array(&fields, "ids")) {
        double id;
        if (kp_json_as_number(&id, item) && id >= 1 && id < 0x1p53 && id == floor(id))
            *KP_PUSH(x->call.arena, &ids) = (int64_t)id;
        else
            kp_fields_fail(&fields, "each of \"ids\" must be an acknowledgement's id");
    }
    if (ids.count == 0)
        kp_fields_fail(&fields, "give \"ids\", a list of acknowledgements' ids");
    KP_TRY(fields.status);

    size_t count;
    KP_TRY(acknowledgements_withdraw(&count, &x->call, x->grant.project.id, &ids, err));
    return http_reply_count(x, "withdrawn", count);
}
