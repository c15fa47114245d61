#include "runner/job/base.h"

#include "runner/git/line.h"
#include "runner/job/configs.h"
#include "runner/job/measure.h"
#include "runner/measure/same_way.h"

/* The first few ancestors are tried in turn, and the rest at doubling distances. */
enum { TRIED_IN_TURN = 4, MOST_ANCESTORS = 256 };

typedef struct {
    built_job *built;
    kp_measurement *out;
    kp_arena *arena;
    const job_request *request;
    job_source *source;
    size_t other_warnings; /* How many the measurement had before any base's. */
} base_builder;

static kp_status build_side(const base_builder *b, job_side *side, kp_error *err)
{
    kp_run *run = &b->out->runs[KP_BASE];
    run->error = NULL;
    run->unavailable = false;
    return side_build(side, run, b->arena, b->request, b->source, err);
}

/* For a base whose own files the overlay changes. */
static kp_status build_with_overlay(const base_builder *b, kp_error *err)
{
    const kp_run *run = &b->out->runs[KP_BASE];
    job_side *base = &b->built->sides[KP_BASE], own = *base;
    const char *text;
    own.tree = b->source->trees[KP_BASE];
    KP_TRY(configs_read_file(&own.config, &text, b->arena, b->source, own.tree, err));
    observer_note(b->request->watcher,
                  "the head changes its overlay, so the base is built with its "
                  "own files first, to list its benchmarks");
    KP_TRY(build_side(b, &own, err));
    bool builds_on_its_own = !run->error;
    KP_TRY(change_find(&b->built->change, b->out, b->source, b->request->spec.sparing, err));
    job_side reached = own;
    change_leave_out_suites(&b->built->change, &reached, NULL, b->arena);
    if (builds_on_its_own)
        KP_TRY(
            measure_survey(&b->built->before_overlay, b->arena, b->request, &reached, b->out, err));
    KP_TRY(build_side(b, base, err));
    if (!run->error || run->unavailable || !builds_on_its_own)
        return KP_OK;
    kp_warn(&b->out->warnings, b->arena, "overlay_unused",
            "The base does not build with the head's overlay, so it ran its own benchmarks: %s",
            run->error);
    *base = own;
    return build_side(b, base, err);
}

/* Builds the commit that the measurement has as its base. */
static kp_status build_present(const base_builder *b, kp_error *err)
{
    const kp_run *run = &b->out->runs[KP_BASE];
    job_side *base = &b->built->sides[KP_BASE];
    b->out->warnings.count = b->other_warnings;
    b->built->before_overlay = (kp_results){0};
    KP_TRY(configs_read_base(b->built->sides, b->out, b->arena, b->source, err));
    if (!run->commit.sha || run->error)
        return KP_OK;
    bool overlay_replaces_files = run->config && !kp_equal(base->tree, b->source->trees[KP_BASE]);
    if (overlay_replaces_files && b->request->spec.kind == KP_JOB_PAIR)
        return build_with_overlay(b, err);
    return build_side(b, base, err);
}

/* An ancestor with no kernelpace.yml would be judged by the head's policy, so it does not count. */
static kp_status try_commit(bool *out_builds, const base_builder *b, const char *sha, kp_error *err)
{
    KP_TRY(source_move_base(b->source, b->out, b->arena, b->request, sha, err));
    *out_builds = configs_exist_in(b->source, b->source->trees[KP_BASE]);
    if (*out_builds)
        KP_TRY(build_present(b, err));
    *out_builds = *out_builds && !b->out->runs[KP_BASE].error;
    return KP_OK;
}

/* Gives the place in `line` of an ancestor that builds, and whose child does not; else 0. That one
 * is left built. */
static kp_status find_ancestor(size_t *out, const base_builder *b, const kp_commits *line,
                               kp_error *err)
{
    size_t broken = 0, good = 0;
    bool builds = false;
    while (good ? good > broken + 1 : broken + 1 < line->count) {
        size_t next = broken < TRIED_IN_TURN ? broken + 1 : 2 * broken;
        if (good)
            next = (broken + good) / 2;
        else if (next >= line->count)
            next = line->count - 1;
        KP_TRY(try_commit(&builds, b, line->items[next].sha, err));
        *(builds ? &good : &broken) = next;
    }
    if (good && !builds)
        KP_TRY(try_commit(&builds, b, line->items[good].sha, err));
    *out = builds ? good : 0;
    return KP_OK;
}

static kp_status fall_back(const base_builder *b, kp_error *err)
{
    kp_run *run = &b->out->runs[KP_BASE];
    const kp_run wanted = *run;
    kp_commits line;
    size_t found;
    KP_TRY(repo_line(&line, b->source->names, wanted.commit.sha, NULL, MOST_ANCESTORS + 1, err));
    KP_TRY(find_ancestor(&found, b, &line, err));
    if (found) {
        kp_warning *warning =
            kp_warn(&b->out->warnings, b->arena, "base_fallback",
                    "The base %.7s does not build, so its ancestor %.7s was used. The report may "
                    "show changes that came between the two.\n%s",
                    wanted.commit.sha, run->commit.sha, wanted.error);
        warning->wanted = wanted.commit.sha;
        warning->used = run->commit.sha;
        return KP_OK;
    }
    KP_TRY(source_move_base(b->source, b->out, b->arena, b->request, wanted.commit.sha, err));
    b->out->warnings.count = b->other_warnings;
    KP_TRY(configs_read_base(b->built->sides, b->out, b->arena, b->source, err));
    run->error = wanted.error;
    run->unavailable = wanted.unavailable;
    return KP_OK;
}

kp_status base_build(built_job *built, kp_measurement *out, kp_arena *arena,
                     const job_request *request, job_source *source, kp_error *err)
{
    base_builder b = {built, out, arena, request, source, out->warnings.count};
    kp_run *run = &out->runs[KP_BASE];
    job_side *base = &built->sides[KP_BASE];
    KP_TRY(build_present(&b, err));

    /* What the machine lacked for this commit, it would lack for the others. A bisection skips,
     * and two environments are to be compared on the commits that were named. */
    bool ran_its_build = base->checkout != NULL;
    bool may_go_on = request->spec.kind == KP_JOB_PAIR && !(ran_its_build && run->unavailable) &&
                     !request_has_setups(request);
    if (run->error && may_go_on && configs_exist_in(source, source->trees[KP_BASE])) {
        bool builds = false;
        if (ran_its_build) {
            observer_note(request->watcher, "trying once more, in case that was by chance");
            KP_TRY(try_commit(&builds, &b, run->commit.sha, err));
        }
        if (!builds)
            KP_TRY(fall_back(&b, err));
    }
    if (run->commit.sha && !run->error)
        same_way_share_env(built->sides, arena, request);
    return change_find(&built->change, out, source, request->spec.sparing, err);
}

void base_restore_removed(const built_job *built, kp_measurement *out, kp_arena *arena)
{
    if (built->before_overlay.benchmarks.count == 0)
        return;
    kp_results *base = &out->runs[KP_BASE].results, added = {0};
    kp_id_map of_base = kp_results_by_id(arena, base);
    kp_id_map of_head = kp_results_by_id(arena, &out->runs[KP_HEAD].results);
    for (size_t i = 0; i < built->before_overlay.benchmarks.count; i++) {
        const kp_result *result = &built->before_overlay.benchmarks.items[i];
        kp_benchmark_id id = result->id;
        const kp_result *in_head = kp_id_map_get(&of_head, id);
        kp_result *in_base = kp_id_map_get(&of_base, id);
        bool base_has_it = result->status == KP_RESULT_OK || kp_result_is_out_of_budget(result);
        if (!base_has_it ||
            (in_head && (in_head->status != KP_RESULT_SKIPPED || in_head->unaffected)))
            continue;
        if (!in_base)
            *KP_PUSH(arena, &added.benchmarks) = *result;
        else if (in_base->status == KP_RESULT_SKIPPED)
            *in_base = *result;
    }
    for (size_t i = 0; i < added.benchmarks.count; i++)
        *KP_PUSH(arena, &base->benchmarks) = added.benchmarks.items[i];
}
