#include "core/base/clock.h"
#include "core/config/config.h"
#include "core/formats/measurement_json.h"
#include "server/service/history/lineage.h"
#include "server/service/housekeeping/transfer.h"
#include "server/store/benchmarks.h"
#include "server/store/measurements.h"
#include "server/store/repository.h"
#include "server/store/results.h"
#include "server/store/transfer.h"

#include <math.h>

enum { SHARE_MS = 50, PAUSE_MS = 2 };

typedef struct {
    lineage in;
    int64_t now_ms;
    import_counts *counts;
} importer;

typedef kp_status item_reader(const importer *self, const kp_json *item, kp_error *err);

static const char *read_sha(kp_fields *fields, const char *name)
{
    const char *sha = kp_field_string(fields, name, NULL);
    if (sha && !kp_is_sha(sha))
        kp_fields_fail(fields, "\"%s\" must be a full commit id", name);
    return sha;
}

/* A policy that cannot be read would keep each report that needs it from opening. */
static kp_status check_config(kp_arena *arena, const char *config, kp_error *err)
{
    kp_policy unused;
    return config ? kp_policy_read(&unused, arena, kp_str_of(config), err) : KP_OK;
}

static kp_status add_commit(const importer *self, const kp_json *item, kp_error *err)
{
    lineage in = self->in;
    kp_commit commit = {0};
    kp_fields fields = kp_fields_of(item, err);
    kp_commit_read(&commit, in.arena, &fields);
    const char *config = kp_field_string(&fields, "config", NULL);
    KP_TRY(fields.status);
    KP_TRY(check_config(in.arena, config, err));
    KP_TRY(store_commit_add(in.txn, in.project_id, &commit, err));
    return store_commit_set_config(in.txn, in.project_id, commit.sha, config, err);
}

static kp_status read_place(stored_run *run, const importer *self, const kp_json *place,
                            kp_error *err)
{
    kp_fields fields = kp_fields_of(place, err);
    run->testbed = kp_field_required(&fields, "testbed");
    run->time_ms = kp_field_int(&fields, "time_ms", self->now_ms);
    run->pull = kp_field_int(&fields, "pull", 0);
    run->base = read_sha(&fields, "base");
    run->uploaded = kp_field_bool(&fields, "uploaded", false);
    run->partial = kp_field_bool(&fields, "partial", false);
    run->spared = kp_field_bool(&fields, "spared", false);
    run->force_pushed = kp_field_bool(&fields, "force_pushed", false);
    run->detached = kp_field_bool(&fields, "detached", false);
    run->samples_ms = self->now_ms;
    return fields.status;
}

static kp_status add_file(store_txn *txn, int64_t run_id, const kp_json *file, kp_error *err)
{
    kp_fields fields = kp_fields_of(file, err);
    upload_record record = {.hash = kp_field_required(&fields, "hash")};
    record.file = kp_field_string(&fields, "file", NULL);
    record.apart = kp_field_bool(&fields, "apart", false);
    KP_TRY(fields.status);
    return store_upload_add(txn, run_id, record, err);
}

static kp_status add_lone_run(bool *out_known, const importer *self, const kp_json *item,
                              kp_error *err)
{
    lineage in = self->in;
    kp_run run = {0};
    KP_TRY(kp_run_read(&run, in.arena, kp_json_at(item, "run"), KP_HEAD, err));
    stored_run record = {.project_id = in.project_id,
                         .sha = run.commit.sha,
                         .branch = run.branch,
                         .error = run.error,
                         .unavailable = run.unavailable};
    KP_TRY(read_place(&record, self, kp_json_at(item, "place"), err));
    KP_TRY(store_has_run(out_known, in.txn, &record, err));
    if (*out_known)
        return KP_OK;
    KP_TRY(store_commit_add(in.txn, in.project_id, &run.commit, err));
    KP_TRY(store_run_save(&record, in.txn, &run.results.environment, err));
    KP_JSON_EACH (file, kp_json_at(item, "files"))
        KP_TRY(add_file(in.txn, record.id, file, err));
    return store_results_add(in.txn, &record, &run.results, err);
}

static kp_status read_job_facts(job *done, const importer *self, const kp_json *facts,
                                kp_error *err)
{
    kp_fields fields = kp_fields_of(facts, err);
    done->origin = kp_field_choice(&fields, "origin", job_origin_names, ORIGIN_API);
    done->spec.kind = kp_field_choice(&fields, "kind", kp_job_kind_names, KP_JOB_PAIR);
    done->pull = kp_field_int(&fields, "pull", 0);
    done->title = kp_field_string(&fields, "title", NULL);
    done->testbed = kp_field_string(&fields, "testbed", NULL);
    done->spec.base = kp_field_string(&fields, "base", NULL);
    done->spec.head = kp_field_required(&fields, "head");
    done->spec.base_branch = kp_field_string(&fields, "base_branch", NULL);
    done->spec.head_branch = kp_field_string(&fields, "head_branch", NULL);
    done->spec.fetch_ref = kp_field_string(&fields, "fetch_ref", NULL);
    done->spec.merge_base = kp_field_bool(&fields, "merge_base", false);
    done->spec.untrusted = kp_field_bool(&fields, "untrusted", true);
    done->spec.sparing = kp_field_choice(&fields, "sparing", kp_sparing_names, KP_SPARE_NOTHING);
    done->in_ci = kp_field_bool(&fields, "in_ci", false);
    done->replaced = kp_field_bool(&fields, "replaced", false);
    done->runner = kp_field_string(&fields, "runner", NULL);
    int conclusion = kp_field_choice(&fields, "conclusion", kp_conclusion_names, -1);
    done->conclusion = conclusion < 0 ? NULL : kp_conclusion_names[conclusion];
    done->summary = kp_field_string(&fields, "summary", NULL);
    done->created_ms = kp_field_int(&fields, "created_ms", self->now_ms);
    done->started_ms = kp_field_int(&fields, "started_ms", done->created_ms);
    done->finished_ms = kp_field_int(&fields, "finished_ms", done->started_ms);
    if (!kp_job_has_measurement(&done->spec))
        kp_fields_fail(&fields, "a job of that kind has no results");
    return fields.status;
}

static kp_status place_side(const importer *self, int64_t run_id, const kp_run *side,
                            const kp_json *place, kp_error *err)
{
    stored_run record;
    KP_TRY(store_run_get(&record, self->in.txn, run_id, err));
    KP_TRY(read_place(&record, self, place, err));
    record.uploaded = false;
    return store_run_save(&record, self->in.txn, &side->results.environment, err);
}

static kp_status add_job(bool *out_known, const importer *self, const kp_json *item, kp_error *err)
{
    lineage in = self->in;
    job done = {.project_id = in.project_id};
    kp_measurement measurement;
    KP_TRY(read_job_facts(&done, self, kp_json_at(item, "job"), err));
    KP_TRY(kp_measurement_read(&measurement, in.arena, kp_json_at(item, "measurement"), err));
    KP_TRY(check_config(in.arena, measurement.config, err));
    KP_TRY(store_has_job(out_known, in.txn, &done, measurement.testbed, err));
    if (*out_known)
        return KP_OK;
    int64_t run_ids[KP_SIDES];
    done.spec.filter = measurement.filter;
    KP_TRY(store_job_add_done(&done, in.txn, err));
    KP_TRY(store_measurement_add(in.txn, &done, &measurement, self->now_ms, err));
    KP_TRY(store_measurement_runs(run_ids, in.txn, done.id, err));
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (run_ids[side])
            KP_TRY(place_side(self, run_ids[side], &measurement.runs[side],
                              kp_json_at(kp_json_at(item, "places"), kp_side_names[side]), err));
    return KP_OK;
}

static kp_status add_run(const importer *self, const kp_json *item, kp_error *err)
{
    bool known = false;
    KP_TRY((kp_json_at(item, "job") ? add_job : add_lone_run)(&known, self, item, err));
    ++*(known ? &self->counts->skipped : &self->counts->added);
    return KP_OK;
}

static kp_status add_ref(const importer *self, const kp_json *item, kp_error *err)
{
    const char *known, *name = kp_json_name(item), *sha = kp_json_as_string(item);
    if (!name || !sha || !kp_is_sha(sha))
        return kp_fail(err, KP_INVALID, "it must be a name with a full commit id");
    KP_TRY(store_ref_get(&known, self->in.txn, self->in.project_id, name, err));
    return known ? KP_OK : store_ref_set(self->in.txn, self->in.project_id, name, sha, err);
}

static kp_status archive(const importer *self, const kp_json *item, kp_error *err)
{
    lineage in = self->in;
    int64_t id;
    size_t count;
    kp_fields fields = kp_fields_of(item, err);
    KP_TRY(store_benchmark_find(&id, in.txn, in.project_id, kp_id_read(&fields, "name"), err));
    return id ? store_benchmark_archive(&count, in.txn, in.project_id, NULL, id, true, err) : KP_OK;
}

static kp_status add_acknowledgement(const importer *self, const kp_json *item, kp_error *err)
{
    lineage in = self->in;
    kp_fields fields = kp_fields_of(item, err);
    placed_acknowledgement one = {.place.scope = kp_field_required(&fields, "scope")};
    one.place.head = read_sha(&fields, "commit");
    one.given.cause = kp_cause_named(kp_field_required(&fields, "cause_code"));
    one.given.benchmark = kp_id_read(&fields, "name");
    one.given.testbed = kp_field_string(&fields, "testbed", NULL);
    one.given.change = kp_field_number(&fields, "change", NAN);
    one.given.head = kp_field_number(&fields, "head", NAN);
    one.given.by = kp_field_required(&fields, "by");
    one.given.reason = kp_field_required(&fields, "reason");
    one.given.time_ms = kp_field_int(&fields, "time_ms", 0);
    if (one.given.cause == KP_CAUSE_NONE)
        kp_fields_fail(&fields, "its cause is not known");
    KP_TRY(fields.status);
    int64_t benchmark_id;
    KP_TRY(store_benchmark_find(&benchmark_id, in.txn, in.project_id, one.given.benchmark, err));
    bool known;
    KP_TRY(store_has_acknowledgement(&known, in.txn, in.project_id, &one, err));
    /* Without its benchmark it would stand for the whole report. */
    if (known || (one.given.benchmark.name && !benchmark_id))
        return KP_OK;
    return store_acknowledgement_add(&one.given, in.txn, in.project_id, one.place, err);
}

/* A fork's approval is not carried over. */
static kp_status add_pull(const importer *self, const kp_json *item, kp_error *err)
{
    pull_request pull;
    kp_fields fields = kp_fields_of(item, err);
    kp_status status = store_pull_get(&pull, self->in.txn, self->in.project_id,
                                      kp_field_int(&fields, "number", 0), err);
    if (status != KP_NOT_FOUND)
        return status;
    fields = kp_fields_of(item, err);
    pull.head = read_sha(&fields, "head");
    pull.title = kp_field_string(&fields, "title", NULL);
    pull.branch = kp_field_string(&fields, "branch", NULL);
    pull.base = read_sha(&fields, "base");
    pull.base_branch = kp_field_string(&fields, "base_branch", NULL);
    pull.fetch_ref = kp_field_string(&fields, "fetch_ref", NULL);
    pull.merge_commit = read_sha(&fields, "merge_commit");
    pull.closed = kp_field_bool(&fields, "closed", true);
    pull.from_fork = kp_field_bool(&fields, "fork", true);
    pull.wanted = kp_field_bool(&fields, "wanted", false);
    pull.head_ms = pull.updated_ms = kp_field_int(&fields, "updated_ms", 0);
    if (pull.number < 1 || !pull.head)
        kp_fields_fail(&fields, "it needs its number and its head");
    KP_TRY(fields.status);
    KP_TRY(store_pull_save(self->in.txn, &pull, err));
    return store_pull_find_job(self->in.txn, &pull, err);
}

/* Takes items for a moment, and leaves `*item` at the next. */
static kp_status add_some(const importer *self, const kp_json **item, item_reader *add,
                          kp_error *err)
{
    int64_t end_ms = kp_monotonic_ms() + SHARE_MS;
    do {
        KP_TRY(add(self, *item, err));
        *item = kp_json_next(*item);
    } while (*item && kp_monotonic_ms() < end_ms);
    return KP_OK;
}

kp_status import_page(import_counts *out, const service_call *call, int64_t project_id,
                      const kp_json *page, kp_error *err)
{
    static const struct {
        const char *key;
        item_reader *add;
    } parts[] = {{"commits", add_commit},
                 {"runs", add_run},
                 {"refs", add_ref},
                 {"archived", archive},
                 {"acknowledgements", add_acknowledgement},
                 {"pulls", add_pull}};
    double version = 0;
    if (!kp_json_as_number(&version, kp_json_at(page, "kernelpace_export")))
        return kp_fail(err, KP_INVALID,
                       "that is no export of a project; upload a result file instead");
    if (version != EXPORT_VERSION)
        return kp_fail(err, KP_INVALID, "a newer kernelpace wrote that export; upgrade this one");

    *out = (import_counts){0};
    service_call apart = *call;
    apart.arena = kp_arena_nested(call->arena);
    importer self = {lineage_of(NULL, apart.arena, project_id), call->now_ms, out};
    for (size_t i = 0; i < KP_COUNT(parts); i++)
        for (const kp_json *item = kp_json_first(kp_json_at(page, parts[i].key)); item;) {
            KP_TRY(service_write(&self.in.txn, &apart, err));
            kp_status status =
                store_end(self.in.txn, add_some(&self, &item, parts[i].add, err), err);
            if (status != KP_OK)
                return kp_context(err, status, "an item of \"%s\"", parts[i].key);
            kp_arena_free(apart.arena);
            kp_sleep_ms(PAUSE_MS);
        }
    return KP_OK;
}
