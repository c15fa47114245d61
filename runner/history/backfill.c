#include "runner/history/backfill.h"

#include "runner/git/line.h"

/* How far from the branch's tip a range may reach. */
enum { MOST_WALKED = 200000 };

static kp_status find_place(size_t *out, repo *names, const kp_commits *line, const char *name,
                            const char *branch, kp_error *err)
{
    repo_revision found;
    KP_TRY(repo_resolve(&found, names, name, err));
    for (*out = 0; *out < line->count; ++*out)
        if (kp_equal(line->items[*out].sha, found.sha))
            return KP_OK;
    return kp_fail(err, KP_INVALID, "%s is not among the first parents of %s", name, branch);
}

static void write_commits(kp_writer *out, const kp_commits *line, size_t first, size_t end,
                          size_t every)
{
    kp_write_array(out, "commits");
    /* From the tip, so that two backfills agree on the places. */
    int64_t place_ms = INT64_MAX;
    for (size_t i = 0; i < end; i++) {
        const kp_commit *commit = &line->items[i];
        place_ms = commit->time_ms < place_ms ? commit->time_ms : place_ms - 1;
        if (i < first || (i - first) % every)
            continue;
        kp_write_object(out, NULL);
        kp_write_string(out, "commit", commit->sha);
        kp_write_string(out, "subject", commit->subject);
        kp_write_int(out, "time_ms", commit->time_ms);
        kp_write_int(out, "place_ms", place_ms);
        kp_write_object_end(out);
    }
    kp_write_array_end(out);
}

kp_status backfill_list(kp_writer *out, kp_arena *arena, const job_request *request, kp_error *err)
{
    const kp_job_spec *spec = &request->spec;
    const char *branch = spec->head_branch ? spec->head_branch : spec->head;
    repo *names;
    repo_revision tip;
    kp_commits line;
    KP_TRY(job_open_repository(&names, arena, request, err));
    if (repo_resolve(&tip, names, kp_sprintf(arena, "refs/heads/%s", branch), err) != KP_OK)
        return kp_fail(err, KP_INVALID,
                       "the repository has no branch %s; set the project's default branch", branch);
    KP_TRY(repo_line(&line, names, tip.sha, NULL, MOST_WALKED, err));

    size_t first, end = line.count, every = spec->every > 0 ? (size_t)spec->every : 1;
    KP_TRY(find_place(&first, names, &line, spec->head, branch, err));
    if (spec->base)
        KP_TRY(find_place(&end, names, &line, spec->base, branch, err));
    if (end <= first)
        return kp_fail(err, KP_INVALID, "the range is empty; give the older commit first");
    if (spec->commits > 0 && end - first > (size_t)spec->commits)
        end = first + (size_t)spec->commits;
    size_t count = (end - first + every - 1) / every;
    if (count > KP_MOST_BACKFILLED)
        return kp_fail(err, KP_INVALID,
                       "that is %zu commits to measure, and a backfill takes at most %d; give a "
                       "shorter range, or --every",
                       count, KP_MOST_BACKFILLED);
    observer_note(request->watcher, "commits listed: %zu", count);
    kp_write_object(out, NULL);
    kp_write_string(out, "tip", tip.sha);
    write_commits(out, &line, first, end, every);
    kp_write_object_end(out);
    return KP_OK;
}
