#include "runner/workspace/source.h"

#include "runner/git/clones.h"
#include "runner/workspace/submodules.h"
#include "runner/workspace/trust.h"

enum { MOST_COMMITS = 250, MOST_ANCESTORS = 200 };

/* The credentials are read for each job, so that a token can be replaced while the runner runs. */
static kp_status fetch(remote *out, kp_arena *arena, const job_request *request, const char *mirror,
                       kp_error *err)
{
    observer_phase(request->watcher, 0, "fetching");
    credentials *known = KP_NEW(arena, credentials, 1);
    *out = (remote){.arena = arena, .known = known, .watcher = request->watcher};
    if (request->credentials_file)
        KP_TRY(credentials_read(known, arena, request->credentials_file, err));
    if (address_parse(&out->place, arena, request->remote, err) != KP_OK)
        return kp_context(err, KP_INVALID, "cannot fetch the project's repository");
    if (request->mirrored)
        return KP_OK;
    observer_note(request->watcher, "fetching %s", out->place.text);

    const kp_job_spec *spec = &request->spec;
    kp_strings wanted = {0};
    if (spec->fetch_ref)
        *KP_PUSH(arena, &wanted) = spec->fetch_ref;
    if (kp_is_sha(spec->head))
        *KP_PUSH(arena, &wanted) = spec->head;
    if (spec->base && kp_is_sha(spec->base))
        *KP_PUSH(arena, &wanted) = spec->base;
    return remote_mirror(out, mirror, &wanted, err);
}

kp_status source_open_mirror(repo **out, kp_arena *arena, const job_request *request,
                             const char *work_dir, kp_error *err)
{
    const char *path = kp_sprintf(arena, "%s/mirror.git", work_dir);
    remote project;
    KP_TRY(fetch(&project, arena, request, path, err));
    return repo_open_bare(out, arena, path, err);
}

/* A pull request is measured from where it left its base branch as that is now, since the commit in
 * the webhook may be stale. Once it is merged, though, the branch contains it, and only that commit
 * still shows where it began. */
static kp_status find_fork_point(repo_revision *out, repo *names, kp_arena *arena,
                                 const kp_job_spec *spec, const char *head, kp_error *err)
{
    repo_revision tip;
    if (spec->base_branch &&
        repo_resolve(&tip, names, kp_sprintf(arena, "refs/heads/%s", spec->base_branch), err) ==
            KP_OK &&
        repo_merge_base(&out->sha, names, tip.sha, head, err) == KP_OK && !kp_equal(out->sha, head))
        return KP_OK;
    KP_TRY(repo_resolve(out, names, spec->base, err));
    return repo_merge_base(&out->sha, names, out->sha, head, err);
}

/* The merge base of a commit and its own descendant is that commit, which would pass against
 * itself. Only a forge's pull request can be empty on purpose. */
static kp_status check_order(const kp_run *head, const char *fork_point, repo *names,
                             const kp_job_spec *spec, kp_error *err)
{
    repo_revision named;
    if (spec->base_branch || head->dirty || !kp_equal(fork_point, head->commit.sha))
        return KP_OK;
    KP_TRY(repo_resolve(&named, names, spec->base, err));
    if (kp_equal(named.sha, fork_point))
        return KP_OK;
    return kp_fail(err, KP_INVALID,
                   "the head, %.7s, is an ancestor of %s, so it is their merge base and would be "
                   "compared with itself; give the older commit first, or --exact",
                   fork_point, spec->base);
}

static kp_status find_base(repo_revision *out, kp_measurement *measurement, repo *names,
                           kp_arena *arena, const kp_job_spec *spec, kp_error *err)
{
    const kp_commit *head = &measurement->runs[KP_HEAD].commit;
    const char *parent = head->parents.count ? head->parents.items[0] : NULL;
    *out = (repo_revision){.sha = spec->kind == KP_JOB_SINGLE ? NULL : parent};
    if (!spec->base)
        return KP_OK;
    if (spec->merge_base) {
        KP_TRY(find_fork_point(out, names, arena, spec, head->sha, err));
        return check_order(&measurement->runs[KP_HEAD], out->sha, names, spec, err);
    }

    kp_status status = repo_resolve(out, names, spec->base, err);
    bool is_push = spec->base_branch && kp_equal(spec->base_branch, spec->head_branch);
    if (status != KP_NOT_FOUND || !is_push)
        return status;
    if (parent) {
        kp_warning *warning = kp_warn(
            &measurement->warnings, arena, "base_fallback",
            "The branch's previous tip %.7s is gone, as after a force-push, so the head's parent "
            "%.7s is the base.",
            spec->base, parent);
        warning->wanted = spec->base;
        warning->used = parent;
    }
    return KP_OK;
}

kp_status source_commit(kp_commit *out, const char **out_tree, const job_source *source,
                        const job_request *request, const char *sha, kp_error *err)
{
    if (request->local)
        KP_TRY(repo_fetch_missing(request->local, sha, request->watcher, err));
    return repo_commit(out, out_tree, source->names, sha, err);
}

static kp_status take_base(job_source *source, kp_measurement *measurement,
                           const job_request *request, const char *sha, kp_error *err)
{
    kp_run *runs = measurement->runs;
    measurement->commits = measurement->ancestry = (kp_commits){0};
    KP_TRY(
        source_commit(&runs[KP_BASE].commit, &source->trees[KP_BASE], source, request, sha, err));
    KP_TRY(repo_history(&measurement->commits, source->names, runs[KP_HEAD].commit.sha, sha,
                        MOST_COMMITS, err));
    /* The server has no git, and finds force-pushes and measured ancestors from these. */
    return repo_history(&measurement->ancestry, source->names, sha, NULL, MOST_ANCESTORS, err);
}

static kp_status find_commits(job_source *source, kp_measurement *measurement, kp_arena *arena,
                              const job_request *request, kp_error *err)
{
    const kp_job_spec *spec = &request->spec;
    kp_run *base = &measurement->runs[KP_BASE], *head = &measurement->runs[KP_HEAD];
    repo_revision found;
    KP_TRY(repo_resolve(&found, source->names, spec->head ? spec->head : "HEAD", err));
    KP_TRY(source_commit(&head->commit, &source->trees[KP_HEAD], source, request, found.sha, err));
    head->branch = spec->head_branch ? spec->head_branch : found.branch;
    if (!spec->head) {
        const char *committed = source->trees[KP_HEAD];
        KP_TRY(repo_snapshot(&source->trees[KP_HEAD], source->objects, source->names, err));
        head->dirty = !kp_equal(committed, source->trees[KP_HEAD]);
    }

    KP_TRY(find_base(&found, measurement, source->names, arena, spec, err));
    if (!found.sha)
        return KP_OK;
    base->branch = spec->base_branch ? spec->base_branch : found.branch;
    return take_base(source, measurement, request, found.sha, err);
}

kp_status source_find(job_source *out, kp_measurement *measurement, kp_arena *arena,
                      const job_request *request, const char *work_dir, kp_error *err)
{
    const char *path = kp_sprintf(arena, "%s/mirror.git", work_dir);
    remote *project = request->local ? NULL : KP_NEW(arena, remote, 1);
    *out = (job_source){.work_dir = work_dir, .project = project};
    if (project)
        KP_TRY(fetch(project, arena, request, path, err));
    KP_TRY(repo_open_bare(&out->objects, arena, path, err));
    if (request->local)
        KP_TRY(repo_borrow(out->objects, request->local, err));
    out->names = request->local ? request->local : out->objects;
    kp_status status = find_commits(out, measurement, arena, request, err);
    return status == KP_NOT_FOUND ? KP_INVALID : status;
}

kp_status source_complete(job_source *source, kp_measurement *measurement, kp_arena *arena,
                          const job_request *request, kp_error *err)
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        KP_TRY(trust_vet_tree(request, source->objects, side, source->trees[side], err));
    return submodules_and_lfs_fill(source, measurement, arena, request, err);
}

kp_status source_move_base(job_source *source, kp_measurement *measurement, kp_arena *arena,
                           const job_request *request, const char *sha, kp_error *err)
{
    kp_run *base = &measurement->runs[KP_BASE];
    *base = (kp_run){.branch = base->branch, .results.environment = base->results.environment};
    KP_TRY(take_base(source, measurement, request, sha, err));
    KP_TRY(trust_vet_tree(request, source->objects, KP_BASE, source->trees[KP_BASE], err));
    return submodules_and_lfs_fill_base(source, measurement, arena, request, err);
}
