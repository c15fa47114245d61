#include "runner/explain/regressions.h"

#include "core/base/clock.h"
#include "core/binaries/names.h"
#include "core/files/kernel_files.h"
#include "runner/instruments/callgrind.h"
#include "runner/trace/tracer.h"
#include "runner/trace/untimed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OUT_OF_TIME "explaining gets at most a tenth of the budget, and that had ended"
enum { LONGEST_TROUBLE_BYTES = 300 };
/* Two processes of one program can differ in speed by about this much. */
static const double noise_between_runs = 0.2;

typedef struct {
    suite_ledger *suite;
    const ledger_entry *entry;
    kp_profile *profiles[KP_SIDES]; /* In the job's results. */
    double growth;                  /* Of its cost, by its pairs: 0.1 is 10% more. */
    bool is_taken;
} regression;

typedef KP_LIST(regression) regression_list;
typedef KP_LIST(regression *) regression_batch;

typedef struct {
    scheduler *scheduler;
    kp_arena *scratch;
    observer watcher;
} explainer;

static int worst_first(const void *first, const void *second)
{
    const regression *a = first, *b = second;
    return (a->growth < b->growth) - (a->growth > b->growth);
}

static bool is_on_gpu(const regression *slower)
{
    return slower->suite->targets[KP_HEAD].may_use_gpu &&
           !kp_equal(slower->entry->sides[KP_HEAD].device, "cpu");
}

static bool needs_device(const regression *slower)
{
    return kp_equal(slower->entry->sides[KP_HEAD].id.instrument, KP_GPU_TIME) ||
           is_on_gpu(slower) || slower->suite->tools[KP_HEAD]->is_on_python_harness;
}

static regression_list find_regressions(const explainer *self, bool with_device)
{
    const scheduler *s = self->scheduler;
    kp_id_map results[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++)
        results[side] = kp_results_by_id(self->scratch, &s->measurement->runs[side].results);
    regression_list found = {0};
    for (suite_ledger *suite = s->suites.items; suite && suite < s->suites.items + s->suites.count;
         suite++) {
        for (size_t i = 0; i < suite->entries.count; i++) {
            ledger_entry *entry = suite->entries.items[i];
            if (!entry_is_paired(entry) || !kp_result_is_time(&entry->sides[KP_HEAD]))
                continue;
            kp_verdict verdict = scheduler_judge(s, entry);
            regression slower = {suite, entry, .growth = expm1(verdict.estimate)};
            if ((verdict.finding != KP_WORSE && verdict.finding != KP_SUSPECT) ||
                needs_device(&slower) != with_device)
                continue;
            for (kp_side side = 0; side < KP_SIDES; side++)
                slower.profiles[side] =
                    &((kp_result *)kp_id_map_get(&results[side], entry->sides[side].id))->profile;
            *KP_PUSH(self->scratch, &found) = slower;
        }
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, worst_first);
    return found;
}

static void note_trouble(const explainer *self, kp_profile *profile, const char *what,
                         const char *why)
{
    size_t size = strcspn(why, "\n");
    kp_str line = {why, size < LONGEST_TROUBLE_BYTES ? size : LONGEST_TROUBLE_BYTES};
    kp_arena *arena = self->scheduler->arena;
    if (!profile->trouble)
        profile->trouble = kp_sprintf(arena, "%s%s", what, kp_printable(arena, line, false));
}

/* Whatever went wrong, the verdict stands. */
static kp_status excuse(const explainer *self, kp_profile *profile, kp_status status, kp_error *err)
{
    note_trouble(self, profile, "", status == KP_CANCELLED ? OUT_OF_TIME : err->message);
    return observer_check(self->scheduler->request->watcher, err);
}

static void keep_costs(kp_profile *kept, kp_arena *arena, const kp_profile *made, const char *unit,
                       double total)
{
    kept->functions = kp_costs_copy(arena, &made->functions);
    kept->calls = kp_costs_copy(arena, &made->calls);
    kept->unit = unit;
    kept->total = total;
}

static void keep_activity(const explainer *self, regression *slower, kp_side side,
                          const kp_gpu_trace *trace, kp_trace_window loop)
{
    kp_arena *arena = self->scheduler->arena;
    kp_gpu_activity activity = kp_gpu_trace_sum(arena, trace, loop);
    if (trace->records.count == 0) {
        note_trouble(
            self, slower->profiles[side], "the GPU's trace is unavailable: ",
            "CUPTI gave no record, as when PyTorch's profiler or flashinfer takes it over");
        return;
    }
    for (size_t i = 0; i < activity.operations.count; i++) {
        kp_gpu_operation *each = &activity.operations.items[i];
        const char *name =
            kp_demangle(self->scratch, kp_symbol_normalise(self->scratch, each->name));
        each->name =
            kp_printable(arena, (kp_str){name, strnlen(name, KP_LONGEST_KERNEL_BYTES)}, false);
        /* Occupancy leaves out dynamic shared memory, and would be wrong for a launch with some. */
        bool tells_occupancy =
            !each->dynamic_shared_bytes && each->block_size <= KP_MOST_BLOCK_THREADS;
        if (each->grid)
            *KP_PUSH(arena, &slower->suite->launches[side]) =
                (kp_launch){.benchmarks = slower->entry->sides[side].id.name,
                            .kernels = each->name,
                            .block_size = tells_occupancy ? each->block_size : 0};
    }
    slower->profiles[side]->gpu = activity;
}

static kp_status trace_side(const explainer *self, const regression_batch *batch, kp_side side,
                            kp_error *err)
{
    const suite_ledger *suite = batch->items[0]->suite;
    tool_target target = suite->targets[side];
    target.watcher = &self->watcher;
    target.purpose = FOR_PROFILING;
    untimed_part *parts = KP_NEW(self->scratch, untimed_part, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        parts[i].benchmark = &batch->items[i]->entry->sides[side];
    const char *folder = NULL;
    KP_TRY(observer_check(&self->watcher, err));
    if (is_on_gpu(batch->items[0]))
        KP_TRY(tracer_attach(&folder, &target, self->scratch, err));
    KP_TRY(untimed_run(parts, batch->count, self->scratch, suite->tools[side], &target, err));
    kp_gpu_trace trace;
    kp_status traced = folder ? tracer_read(&trace, self->scratch, folder, err) : KP_NOT_FOUND;
    for (size_t i = 0; i < batch->count; i++) {
        kp_profile *profile = batch->items[i]->profiles[side];
        if (parts[i].failure)
            note_trouble(self, profile, "its untimed run failed: ", parts[i].failure);
        else if (traced == KP_OK)
            keep_activity(self, batch->items[i], side, &trace, parts[i].loop);
        else if (folder)
            note_trouble(self, profile, "the GPU's trace is unavailable: ", err->message);
        if (!parts[i].failure && parts[i].profile.unit)
            keep_costs(profile, self->scheduler->arena, &parts[i].profile, KP_NS,
                       parts[i].profile.total);
    }
    return KP_OK;
}

static void scale_costs(kp_profile *profile, double total)
{
    kp_costs *lists[] = {&profile->functions, &profile->calls};
    for (size_t i = 0; i < KP_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            lists[i]->items[j].amount = round(lists[i]->items[j].amount * total / profile->total);
    profile->total = total;
}

/* The pairs know each side's time better than one profiled run does, so the profile gives only the
 * shares. That is unless it plainly did not see the slowdown. */
static void fit_to_times(const regression *slower)
{
    kp_profile *base = slower->profiles[KP_BASE], *head = slower->profiles[KP_HEAD];
    const kp_result *timed = &slower->entry->sides[KP_BASE];
    if (!(base->total > 0 && head->total > 0) || !kp_equal(timed->id.instrument, KP_WALL_TIME))
        return;
    /* The profiler's own cost dilutes a large factor, so a doubling always counts as seen. */
    double least_seen = fmin(1, slower->growth / 4);
    if (slower->growth > noise_between_runs && head->total / base->total - 1 < least_seen)
        return;
    scale_costs(base, timed->figures.value);
    scale_costs(head, timed->figures.value * (1 + slower->growth));
}

/* The first, and as many of its suite as one process of each side has time for. */
static regression_batch take_batch(const explainer *self, regression *first, const regression *end)
{
    regression_batch batch = {0};
    double left_ms = (double)(self->watcher.deadline_ms - kp_monotonic_ms()) -
                     KP_SIDES * ledger_start_up_ms(first->suite) - first->entry->pair_ms;
    *KP_PUSH(self->scratch, &batch) = first;
    for (regression *each = first + 1; each < end; each++) {
        if (each->suite != first->suite)
            continue;
        left_ms -= each->entry->pair_ms;
        if (left_ms < 0 || !tool_can_be_live(first->suite->tools[KP_HEAD]))
            break;
        each->is_taken = true;
        *KP_PUSH(self->scratch, &batch) = each;
    }
    return batch;
}

static kp_status trace_all(explainer *self, kp_error *err)
{
    regression_list all = find_regressions(self, true);
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].is_taken)
            continue;
        kp_arena brief = {0};
        explainer one = {self->scheduler, &brief, self->watcher};
        regression_batch batch = take_batch(self, &all.items[i], all.items + all.count);
        observer_phase(&self->watcher, 1, "explaining %s",
                       all.items[i].entry->sides[KP_HEAD].id.name);
        kp_status status = trace_side(&one, &batch, KP_HEAD, err);
        status = status == KP_OK ? trace_side(&one, &batch, KP_BASE, err) : status;
        kp_arena_free(&brief);
        for (size_t j = 0; j < batch.count; j++) {
            fit_to_times(batch.items[j]);
            if (status != KP_OK)
                KP_TRY(excuse(self, batch.items[j]->profiles[KP_HEAD], status, err));
        }
    }
    return KP_OK;
}

/* Callgrind would show a script only as its interpreter. */
static bool runs_native_code(const suite_ledger *suite)
{
    const tool *driver = suite->tools[KP_HEAD];
    bool is_native = driver->speaks_protocol || driver->list;
    for (size_t i = 0; i < suite->binaries[KP_HEAD].count; i++)
        is_native |= kp_file_can_hold_kernels(suite->binaries[KP_HEAD].items[i]);
    return is_native;
}

static kp_status simulate_side(const explainer *self, const regression *slower, kp_side side,
                               kp_error *err)
{
    const kp_result *timed = &slower->entry->sides[side];
    const tool *driver = slower->suite->tools[side];
    tool_target target = slower->suite->targets[side];
    target.watcher = &self->watcher;
    target.core_from_last = CHILD_FIRST_CORE; /* Another job may be timing meanwhile. */
    kp_result simulated = kp_result_named(timed->id.name);
    simulated.group = timed->group;
    simulated.params = timed->params;
    simulated.id.instrument = driver->speaks_protocol ? "cpu_simulation" : timed->id.instrument;
    kp_arena brief = {0};
    kp_status status = observer_check(&self->watcher, err);
    if (status == KP_OK)
        status = callgrind_run(&simulated, &brief, driver, &target, err);
    if (status == KP_OK && simulated.status != KP_RESULT_OK)
        status = kp_fail(err, KP_FAILED, "%s", simulated.reason);
    if (status == KP_OK)
        keep_costs(slower->profiles[side], self->scheduler->arena, &simulated.profile, KP_CYCLES,
                   simulated.figures.value);
    kp_arena_free(&brief);
    return status;
}

static kp_status simulate_all(explainer *self, kp_error *err)
{
    regression_list all = find_regressions(self, false);
    for (size_t i = 0; i < all.count; i++) {
        const regression *slower = &all.items[i];
        observer_phase(&self->watcher, 1, "explaining %s", slower->entry->sides[KP_HEAD].id.name);
        kp_status status =
            runs_native_code(slower->suite)
                ? simulate_side(self, slower, KP_HEAD, err)
                : kp_fail(err, KP_FAILED,
                          "its command is no program of the build, so it was not profiled");
        status = status == KP_OK ? simulate_side(self, slower, KP_BASE, err) : status;
        if (status != KP_OK)
            KP_TRY(excuse(self, slower->profiles[KP_HEAD], status, err));
    }
    return KP_OK;
}

static kp_status explain(scheduler *s, int64_t deadline_ms,
                         kp_status (*steps)(explainer *, kp_error *), kp_error *err)
{
    kp_arena scratch = {0};
    explainer self = {s, &scratch, observer_until(s->request->watcher, deadline_ms)};
    kp_status status = steps(&self, err);
    kp_arena_free(&scratch);
    return status;
}

kp_status regressions_trace(scheduler *s, int64_t deadline_ms, kp_error *err)
{
    return explain(s, deadline_ms, trace_all, err);
}

kp_status regressions_simulate(scheduler *s, int64_t deadline_ms, kp_error *err)
{
    return explain(s, deadline_ms, simulate_all, err);
}
