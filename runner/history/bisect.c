#include "runner/history/bisect.h"

#include "core/report/wording.h"
#include "runner/git/line.h"

#include <math.h>
#include <string.h>

typedef struct {
    bisection *found;
    kp_arena *arena;
    job_request step_request;
    const observer *watcher;
    observer of_a_step; /* Shows one step's progress as a part of the whole. */
} bisector;

static void on_log(void *context, kp_str bytes)
{
    const observer *watcher = ((const bisector *)context)->watcher;
    watcher->log(watcher->context, bytes);
}

static void on_progress(void *context, const kp_progress *progress)
{
    const bisector *self = context;
    size_t done = self->found->outcome.steps.count;
    double expected = ceil(log2((double)self->found->line.count - 1)) + 2;
    observer_phase(self->watcher,
                   ((double)done + progress->fraction) / fmax(expected, (double)done + 1),
                   "step %zu: %s", done + 1, progress->phase);
}

static bool is_cancelled(void *context)
{
    const observer *watcher = ((const bisector *)context)->watcher;
    return watcher->cancelled(watcher->context);
}

/* The benchmark's row, or NULL. Once there is one, the later steps keep to just that. */
static kp_status find_row(const kp_row **out, bisector *self, const kp_report *report,
                          kp_error *err)
{
    kp_job_spec *spec = &self->step_request.spec;
    kp_buf fitting = {.arena = self->arena};
    size_t count = 0;
    *out = NULL;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_result *named = report->rows.items[i].benchmark;
        if (!kp_id_fits((kp_benchmark_id){NULL, spec->only.name, spec->only.instrument}, named->id))
            continue;
        *out = &report->rows.items[i];
        kp_buf_printf(&fitting, "%s suite \"%s\" with instrument \"%s\"", count++ ? "," : "",
                      named->id.suite, named->id.instrument);
    }
    if (count > 1)
        return kp_fail(err, KP_INVALID, "\"%s\" fits several, so give the suite or instrument:%s",
                       spec->only.name, kp_buf_text(&fitting));
    if (*out)
        spec->only = self->found->id = kp_id_copy(self->arena, (*out)->benchmark->id);
    return KP_OK;
}

/* NULL if the row has a change. `row` may be NULL. */
static const char *why_no_change(kp_arena *arena, const kp_report *report, const kp_row *row)
{
    const kp_run *runs = report->measurement->runs;
    for (int side = KP_HEAD; side >= KP_BASE; side--)
        if (runs[side].error)
            return kp_sprintf(arena, "%.7s does not build: %s", runs[side].commit.sha,
                              runs[side].error);
    if (!row && report->rows.count && report->rows.items[0].reason)
        return kp_strdup(arena, report->rows.items[0].reason);
    if (!row)
        return "neither commit has a benchmark of exactly that name, suite and instrument";
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        const kp_result *result = row->sides[side];
        if (!result)
            return kp_sprintf(arena, "%.7s lacks the benchmark", runs[side].commit.sha);
        if (result->status != KP_RESULT_OK)
            return kp_sprintf(arena, "%s at %.7s: %s", kp_result_status_names[result->status],
                              runs[side].commit.sha, result->reason);
    }
    if (isfinite(row->change))
        return NULL;
    return kp_strdup(arena, row->reason ? row->reason : kp_row_status_names[row->status]);
}

static kp_status measure(bisect_step *step, bisector *self, kp_arena *scratch, kp_error *err)
{
    kp_measurement measurement;
    kp_report report;
    const kp_row *row;
    KP_TRY(job_run(&measurement, scratch, &self->step_request, err));
    kp_report_make(&report, scratch, &measurement);
    KP_TRY(find_row(&row, self, &report, err));
    const char *why = why_no_change(scratch, &report, row);
    if (!row || why) {
        const kp_run *runs = measurement.runs;
        bool broken = runs[KP_BASE].error || runs[KP_HEAD].error || report.counts[KP_ROW_FAILED];
        return kp_fail(err, broken && step->purpose == BISECT_ENDS ? KP_FAILED : KP_INVALID, "%s",
                       why);
    }
    self->found->unit = kp_strdup(self->arena, kp_row_unit(row, KP_HEAD));
    step->reading = (bisect_reading){.change = row->change,
                                     .low = kp_row_is_exact(row) ? row->change : row->low,
                                     .high = kp_row_is_exact(row) ? row->change : row->high,
                                     .pairs = row->pairs,
                                     .flagged = row->status == KP_ROW_REGRESSION ||
                                                row->status == KP_ROW_IMPROVEMENT,
                                     .firm = !row->cut_short};
    return KP_OK;
}

static kp_status probe(void *context, bisect_step *step, kp_error *err)
{
    bisector *self = context;
    kp_job_spec *spec = &self->step_request.spec;
    size_t number = self->found->outcome.steps.count + 1;
    spec->base = self->found->line.items[step->base].sha;
    spec->head = self->found->line.items[step->head].sha;
    observer_note(self->watcher, "step %zu: %.7s against %.7s", number, spec->head, spec->base);

    kp_arena scratch = {0};
    kp_status status = measure(step, self, &scratch, err);
    kp_arena_free(&scratch);
    if (status != KP_OK && step->purpose == BISECT_ENDS)
        return kp_context(err, status, "cannot bisect \"%s\"", spec->only.name);
    /* The commit's own fault. The machine's, or a cancellation, ends the search. */
    if (status == KP_INVALID) {
        const char *why =
            kp_str_copy(self->arena, (kp_str){err->message, strcspn(err->message, "\n")});
        step->reading = (bisect_reading){why, .change = NAN, .low = NAN, .high = NAN};
        observer_note(self->watcher, "step %zu is skipped: %s", number, why);
        return KP_OK;
    }
    KP_TRY(status);
    observer_note(self->watcher, "step %zu: %s", number,
                  kp_change_text(self->arena, step->reading.change, self->found->unit));
    return KP_OK;
}

static kp_status find_line(kp_commits *out, kp_arena *arena, const job_request *request,
                           kp_error *err)
{
    repo *names;
    repo_revision good, bad;
    kp_commits newest_first;
    KP_TRY(job_open_repository(&names, arena, request, err));
    KP_TRY(repo_resolve(&good, names, request->spec.base, err));
    KP_TRY(repo_resolve(&bad, names, request->spec.head, err));
    if (kp_equal(good.sha, bad.sha))
        return kp_fail(err, KP_INVALID, "both ends are the same commit, %.7s", bad.sha);
    KP_TRY(repo_line(&newest_first, names, bad.sha, good.sha, SIZE_MAX, err));
    for (size_t i = newest_first.count; i-- > 0;)
        *KP_PUSH(arena, out) = newest_first.items[i];
    return KP_OK;
}

kp_status bisect_run(bisection *out, kp_arena *arena, const job_request *request, kp_error *err)
{
    *out = (bisection){.id.name = request->spec.only.name};
    if (!request->spec.base || !request->spec.only.name)
        return kp_fail(err, KP_INVALID, "a bisection needs a good commit and a benchmark");
    KP_TRY(find_line(&out->line, arena, request, err));
    observer_note(request->watcher, "commits to search: %zu", out->line.count - 1);

    bisector self = {
        out, arena, *request, request->watcher,
        .of_a_step = {on_log, on_progress, is_cancelled, &self, request->watcher->deadline_ms}};
    self.step_request.watcher = &self.of_a_step;
    self.step_request.mirrored = true;
    /* As a pattern a name fits itself, so tools and builds can narrow their work by it. */
    self.step_request.skips_causes = true;
    self.step_request.spec.filter = request->spec.only.name;
    bisect_line line = {out->line.count, probe, &self};
    KP_TRY(bisect_search(&out->outcome, arena, &line, err));
    out->summary = bisect_summary(arena, out);
    return KP_OK;
}
