#include "core/formats/measurement_json.h"

#include "core/base/date.h"
#include "core/formats/native.h"

#include <string.h>

void kp_whole_commit_write(kp_writer *writer, const kp_commit *commit)
{
    kp_commit_write(writer, commit);
    kp_write_strings(writer, "parents", &commit->parents);
}

void kp_commits_write(kp_writer *writer, const char *key, const kp_commits *commits)
{
    kp_write_array(writer, key);
    for (size_t i = 0; i < commits->count; i++) {
        kp_write_object(writer, NULL);
        kp_whole_commit_write(writer, &commits->items[i]);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

void kp_run_write(kp_writer *writer, const char *key, const kp_run *run)
{
    kp_write_object(writer, key);
    kp_whole_commit_write(writer, &run->commit);
    kp_write_string(writer, "branch", run->branch);
    kp_write_string(writer, "config", run->config);
    kp_write_string(writer, "error", run->error);
    kp_write_bool(writer, "unavailable", run->unavailable);
    kp_native_write(writer, "results", &run->results);
    kp_write_object_end(writer);
}

void kp_measurement_thin(kp_measurement *measurement)
{
    enum { MOST_SAMPLES = 2000000 };
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const kp_results *results = &measurement->runs[side].results;
        for (size_t i = 0; i < results->benchmarks.count; i++)
            kp_numbers_thin(&results->benchmarks.items[i].figures.samples,
                            MOST_SAMPLES / KP_SIDES / results->benchmarks.count);
    }
}

void kp_measurement_write(kp_writer *writer, const char *key, const kp_measurement *measurement)
{
    kp_write_object(writer, key);
    kp_write_string(writer, "testbed", measurement->testbed);
    kp_write_string(writer, "config", measurement->config);
    kp_write_string(writer, "filter", measurement->filter);
    kp_write_int(writer, "measuring_ms", measurement->measuring_ms);
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_run_write(writer, kp_side_names[side], &measurement->runs[side]);
    kp_commits_write(writer, "commits", &measurement->commits);
    kp_commits_write(writer, "ancestry", &measurement->ancestry);
    kp_warnings_write(writer, "warnings", &measurement->warnings);
    kp_kernel_findings_write(writer, "kernels", &measurement->kernels);
    kp_write_object_end(writer);
}

static const char *checked_sha(kp_fields *fields, const char *sha)
{
    if (!sha || !kp_is_sha(sha))
        kp_fields_fail(fields, "a commit must be given as its full id");
    return sha;
}

void kp_commit_read(kp_commit *out, kp_arena *arena, kp_fields *fields)
{
    if (!out->sha)
        out->sha = checked_sha(fields, kp_field_string(fields, "commit", NULL));
    const char *message = kp_field_string(fields, "message", NULL);
    message = kp_field_string(fields, "subject", message);
    out->subject = message ? kp_str_copy(arena, (kp_str){message, strcspn(message, "\n")}) : NULL;
    out->author = kp_field_string(fields, "author", NULL);
    const char *time = kp_json_as_text(arena, kp_json_at(fields->object, "time"));
    if (time && !kp_parse_time(&out->time_ms, time))
        kp_fields_fail(fields,
                       "\"time\" must be as in 2026-01-31T12:00:00Z, or seconds since 1970");
    KP_JSON_EACH (parent, kp_field_array(fields, "parents"))
        *KP_PUSH(arena, &out->parents) = checked_sha(fields, kp_json_as_string(parent));
}

kp_status kp_commits_read(kp_commits *out, kp_arena *arena, const kp_json *array, kp_error *err)
{
    KP_JSON_EACH (item, array) {
        kp_fields fields = kp_fields_of(item, err);
        kp_commit_read(KP_PUSH(arena, out), arena, &fields);
        if (fields.status != KP_OK)
            return kp_context(err, fields.status, "item %zu of \"%s\"", out->count,
                              kp_json_name(array));
    }
    return KP_OK;
}

/* `benchmarks` is the array that the results were read from. */
static void read_unaffected(kp_results *results, const kp_json *benchmarks)
{
    kp_result *result = results->benchmarks.items;
    KP_JSON_EACH (item, benchmarks) {
        const char *word = kp_json_as_string(kp_json_at(item, "unaffected"));
        if (result->status == KP_RESULT_SKIPPED)
            result->unaffected = kp_unaffected_named(word);
        result++;
    }
}

/* What only one side calls unaffected is skipped like any other result. */
static void drop_one_sided_claims(kp_measurement *measurement, kp_arena *arena)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const kp_results *results = &measurement->runs[side].results;
        kp_id_map others = kp_results_by_id(arena, &measurement->runs[kp_other(side)].results);
        for (size_t i = 0; i < results->benchmarks.count; i++) {
            kp_result *result = &results->benchmarks.items[i];
            const kp_result *other = kp_id_map_get(&others, result->id);
            if (!other || !other->unaffected)
                result->unaffected = KP_AFFECTED;
        }
    }
}

kp_status kp_run_read(kp_run *run, kp_arena *arena, const kp_json *object, kp_side side,
                      kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    if (side == KP_HEAD || kp_json_at(object, "commit"))
        kp_commit_read(&run->commit, arena, &fields);
    run->config = kp_field_string(&fields, "config", NULL);
    run->branch = kp_field_string(&fields, "branch", NULL);
    run->error = kp_field_string(&fields, "error", NULL);
    run->unavailable = kp_field_bool(&fields, "unavailable", false);
    KP_TRY(fields.status);
    KP_TRY(kp_native_read(&run->results, arena, kp_json_at(object, "results"), err));
    read_unaffected(&run->results, kp_json_at(kp_json_at(object, "results"), "benchmarks"));
    for (size_t i = 0; i < run->results.benchmarks.count; i++)
        kp_result_summarise(&run->results.benchmarks.items[i]);
    return KP_OK;
}

static kp_status read_warning(kp_warning *warning, const kp_json *object, kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    warning->code = kp_field_required(&fields, "code");
    warning->message = kp_field_required(&fields, "message");
    warning->wanted = kp_field_string(&fields, "wanted", NULL);
    warning->used = kp_field_string(&fields, "used", NULL);
    return fields.status == KP_OK ? KP_OK : kp_context(err, fields.status, "warnings");
}

kp_status kp_measurement_read(kp_measurement *out, kp_arena *arena, const kp_json *object,
                              kp_error *err)
{
    *out = (kp_measurement){0};
    kp_fields fields = kp_fields_of(object, err);
    out->testbed = kp_field_required(&fields, "testbed");
    out->config = kp_field_string(&fields, "config", "");
    out->filter = kp_field_string(&fields, "filter", NULL);
    out->measuring_ms = kp_field_int(&fields, "measuring_ms", 0);
    const kp_json *warnings = kp_field_array(&fields, "warnings");
    KP_TRY(fields.status);

    KP_TRY(kp_commits_read(&out->commits, arena, kp_json_at(object, "commits"), err));
    KP_TRY(kp_commits_read(&out->ancestry, arena, kp_json_at(object, "ancestry"), err));
    KP_TRY(kp_kernel_findings_read(&out->kernels, arena, kp_json_at(object, "kernels"), err));
    KP_JSON_EACH (item, warnings)
        KP_TRY(read_warning(KP_PUSH(arena, &out->warnings), item, err));
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const char *name = kp_side_names[side];
        kp_status status =
            kp_run_read(&out->runs[side], arena, kp_json_at(object, name), side, err);
        if (status != KP_OK)
            return kp_context(err, status, "%s", name);
    }
    drop_one_sided_claims(out, arena);
    return KP_OK;
}
