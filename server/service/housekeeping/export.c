#include "core/formats/measurement_json.h"
#include "server/service/history/lineage.h"
#include "server/service/housekeeping/transfer.h"
#include "server/store/benchmarks.h"
#include "server/store/measurements.h"
#include "server/store/overview.h"
#include "server/store/repository.h"
#include "server/store/transfer.h"

#include <inttypes.h>

enum { PAGE_BYTES = 8 << 20, COMMITS_AT_ONCE = 100 };

/* The commits come first, then the runs, and on the last page all else. A cursor is "c" and the
 * last commit, or "r" and the last run. */
typedef struct {
    kp_writer *out;
    const service_call *call;
    int64_t project_id;
    const char *last_commit; /* NULL once all are written. */
    int64_t last_run;
} exporter;

typedef kp_status export_step(exporter *self, lineage in, kp_error *err);

/* In a transaction and memory of its own, so that neither grows with the page. */
static kp_status take_step(exporter *self, export_step *step, kp_error *err)
{
    kp_arena scratch = {0};
    service_call call = *self->call;
    call.arena = &scratch;
    lineage in = lineage_of(NULL, &scratch, self->project_id);
    KP_TRY(service_read(&in.txn, &call, err));
    kp_status status = store_end(in.txn, step(self, in, err), err);
    kp_arena_free(&scratch);
    return status;
}

/* KP_NOT_FOUND once the step has nothing more, and KP_OK if the page is full. */
static kp_status fill_list(exporter *self, const char *key, export_step *step, kp_error *err)
{
    kp_status status = KP_OK;
    kp_write_array(self->out, key);
    while (status == KP_OK && self->out->text.size < PAGE_BYTES)
        status = take_step(self, step, err);
    kp_write_array_end(self->out);
    return status;
}

static kp_status write_commits(exporter *self, lineage in, kp_error *err)
{
    kp_strings shas = {0};
    if (self->last_commit)
        KP_TRY(store_commits_after(&shas, in.txn, in.project_id, self->last_commit, COMMITS_AT_ONCE,
                                   err));
    for (size_t i = 0; i < shas.count; i++) {
        kp_commit commit;
        const char *config;
        KP_TRY(store_commit_get(&commit, in.txn, in.project_id, shas.items[i], err));
        KP_TRY(store_commit_config(&config, in.txn, in.project_id, commit.sha, err));
        kp_write_object(self->out, NULL);
        kp_whole_commit_write(self->out, &commit);
        kp_write_optional(self->out, "config", config);
        kp_write_object_end(self->out);
    }
    self->last_commit =
        shas.count ? kp_strdup(self->call->arena, shas.items[shas.count - 1]) : NULL;
    return shas.count ? KP_OK : KP_NOT_FOUND;
}

static kp_status write_place(kp_writer *out, const char *key, lineage in, int64_t run_id,
                             kp_error *err)
{
    stored_run run;
    KP_TRY(store_run_get(&run, in.txn, run_id, err));
    kp_write_object(out, key);
    kp_write_string(out, "testbed", run.testbed);
    kp_write_int(out, "time_ms", run.time_ms);
    kp_write_int(out, "pull", run.pull);
    kp_write_optional(out, "base", run.base);
    kp_write_bool(out, "uploaded", run.uploaded);
    kp_write_bool(out, "partial", run.partial);
    kp_write_bool(out, "spared", run.spared);
    kp_write_bool(out, "force_pushed", run.force_pushed);
    kp_write_bool(out, "detached", run.detached);
    kp_write_object_end(out);
    return KP_OK;
}

static kp_status write_lone_run(kp_writer *out, lineage in, int64_t id, kp_error *err)
{
    kp_run run;
    upload_records files;
    KP_TRY(store_run_load(&run, in.txn, id, true, err));
    KP_TRY(store_uploads_of_run(&files, in.txn, id, err));
    kp_run_write(out, "run", &run);
    kp_write_array(out, "files");
    for (size_t i = 0; i < files.count; i++) {
        kp_write_object(out, NULL);
        kp_write_string(out, "hash", files.items[i].hash);
        kp_write_optional(out, "file", files.items[i].file);
        kp_write_bool(out, "apart", files.items[i].apart);
        kp_write_object_end(out);
    }
    kp_write_array_end(out);
    return write_place(out, "place", in, id, err);
}

static void write_job_facts(kp_writer *out, const job *done)
{
    kp_write_object(out, "job");
    kp_write_string(out, "origin", job_origin_names[done->origin]);
    kp_write_string(out, "kind", kp_job_kind_names[done->spec.kind]);
    kp_write_int(out, "pull", done->pull);
    kp_write_optional(out, "title", done->title);
    kp_write_optional(out, "testbed", done->testbed);
    kp_write_optional(out, "base", done->spec.base);
    kp_write_string(out, "head", done->spec.head);
    kp_write_optional(out, "base_branch", done->spec.base_branch);
    kp_write_optional(out, "head_branch", done->spec.head_branch);
    kp_write_optional(out, "fetch_ref", done->spec.fetch_ref);
    kp_write_bool(out, "merge_base", done->spec.merge_base);
    kp_write_bool(out, "untrusted", done->spec.untrusted);
    kp_write_string(out, "sparing", kp_sparing_names[done->spec.sparing]);
    kp_write_bool(out, "in_ci", done->in_ci);
    kp_write_bool(out, "replaced", done->replaced);
    kp_write_optional(out, "runner", done->runner);
    kp_write_optional(out, "conclusion", done->conclusion);
    kp_write_optional(out, "summary", done->summary);
    kp_write_int(out, "created_ms", done->created_ms);
    kp_write_int(out, "started_ms", done->started_ms);
    kp_write_int(out, "finished_ms", done->finished_ms);
    kp_write_object_end(out);
}

static kp_status write_job(kp_writer *out, lineage in, int64_t id, kp_error *err)
{
    job done;
    kp_measurement measurement;
    int64_t run_ids[KP_SIDES];
    KP_TRY(store_job_get(&done, in.txn, id, err));
    KP_TRY(store_measurement_load(&measurement, in.txn, id, true, err));
    KP_TRY(store_measurement_runs(run_ids, in.txn, id, err));
    write_job_facts(out, &done);
    kp_measurement_write(out, "measurement", &measurement);
    kp_write_object(out, "places");
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (run_ids[side])
            KP_TRY(write_place(out, kp_side_names[side], in, run_ids[side], err));
    kp_write_object_end(out);
    return KP_OK;
}

static kp_status write_run(exporter *self, lineage in, kp_error *err)
{
    int64_t job_id;
    KP_TRY(store_run_after(&self->last_run, &job_id, in.txn, in.project_id, self->last_run, err));
    kp_write_object(self->out, NULL);
    KP_TRY(job_id ? write_job(self->out, in, job_id, err)
                  : write_lone_run(self->out, in, self->last_run, err));
    kp_write_object_end(self->out);
    return KP_OK;
}

static kp_status write_pulls(kp_writer *out, lineage in, kp_error *err)
{
    store_ids numbers;
    KP_TRY(store_pull_numbers(&numbers, in.txn, in.project_id, err));
    kp_write_array(out, "pulls");
    for (size_t i = 0; i < numbers.count; i++) {
        pull_request pull;
        KP_TRY(store_pull_get(&pull, in.txn, in.project_id, numbers.items[i], err));
        kp_write_object(out, NULL);
        kp_write_int(out, "number", pull.number);
        kp_write_string(out, "head", pull.head);
        kp_write_optional(out, "title", pull.title);
        kp_write_optional(out, "branch", pull.branch);
        kp_write_optional(out, "base", pull.base);
        kp_write_optional(out, "base_branch", pull.base_branch);
        kp_write_optional(out, "fetch_ref", pull.fetch_ref);
        kp_write_optional(out, "merge_commit", pull.merge_commit);
        kp_write_bool(out, "closed", pull.closed);
        kp_write_bool(out, "fork", pull.from_fork);
        kp_write_bool(out, "wanted", pull.wanted);
        kp_write_int(out, "updated_ms", pull.updated_ms);
        kp_write_object_end(out);
    }
    kp_write_array_end(out);
    return KP_OK;
}

static void write_acknowledgement(kp_writer *out, const placed_acknowledgement *one)
{
    kp_write_object(out, NULL);
    kp_write_string(out, "scope", one->place.scope);
    kp_write_optional(out, "commit", one->place.head);
    kp_write_string(out, "cause_code", kp_causes[one->given.cause].code);
    kp_id_write(out, "name", one->given.benchmark);
    kp_write_optional(out, "testbed", one->given.testbed);
    kp_write_number(out, "change", one->given.change);
    kp_write_number(out, "head", one->given.head);
    kp_write_string(out, "by", one->given.by);
    kp_write_string(out, "reason", one->given.reason);
    kp_write_int(out, "time_ms", one->given.time_ms);
    kp_write_object_end(out);
}

static kp_status write_rest(exporter *self, lineage in, kp_error *err)
{
    kp_writer *out = self->out;
    kp_properties refs;
    benchmark_list archived;
    placed_acknowledgements accepted;
    KP_TRY(store_refs(&refs, in.txn, in.project_id, "", INT64_MAX, err));
    KP_TRY(store_benchmark_list(&archived, in.txn,
                                (benchmark_search){in.project_id, .only_archived = true},
                                (store_page){.limit = INT64_MAX}, err));
    KP_TRY(store_acknowledgements_all(&accepted, in.txn, in.project_id, err));
    kp_properties_write(out, "refs", &refs);
    kp_write_array(out, "archived");
    for (size_t i = 0; i < archived.count; i++) {
        kp_write_object(out, NULL);
        kp_id_write(out, "name", archived.items[i].identity.id);
        kp_write_object_end(out);
    }
    kp_write_array_end(out);
    kp_write_array(out, "acknowledgements");
    for (size_t i = 0; i < accepted.count; i++)
        write_acknowledgement(out, &accepted.items[i]);
    kp_write_array_end(out);
    return write_pulls(out, in, err);
}

/* Gives the next cursor, or NULL. */
static kp_status fill_page(const char **out_next, exporter *self, kp_error *err)
{
    kp_arena *arena = self->call->arena;
    kp_status status = fill_list(self, "commits", write_commits, err);
    if (status == KP_NOT_FOUND)
        status = fill_list(self, "runs", write_run, err);
    *out_next = NULL;
    if (status == KP_NOT_FOUND)
        return take_step(self, write_rest, err);
    *out_next = self->last_commit ? kp_sprintf(arena, "c%s", self->last_commit)
                                  : kp_sprintf(arena, "r%" PRId64, self->last_run);
    return status;
}

kp_status export_page(kp_writer *out, const service_call *call, int64_t project_id,
                      const char *cursor, kp_error *err)
{
    exporter self = {out, call, project_id, .last_commit = cursor ? kp_after(cursor, "c") : ""};
    if (!self.last_commit && (*cursor != 'r' || !kp_parse_int(&self.last_run, cursor + 1)))
        return kp_fail(err, KP_INVALID, "the cursor must be the last page's \"next\"");
    const char *next;
    kp_write_object(out, NULL);
    kp_write_int(out, "kernelpace_export", EXPORT_VERSION);
    KP_TRY(fill_page(&next, &self, err));
    kp_write_string(out, "next", next);
    kp_write_object_end(out);
    return KP_OK;
}
