#include "runner/job/check.h"

#include "runner/job/configs.h"
#include "runner/job/job.h"

enum { MOST_TAGS = 1000 };

static const char *branch_ref(kp_arena *arena, const char *branch)
{
    return kp_sprintf(arena, "refs/heads/%s", branch);
}

/* The project's setting; else the one that the server assumes, or that the repository suggests. */
static kp_status find_branch(repo_revision *out, repo *mirror, kp_arena *arena,
                             const job_request *request, kp_error *err)
{
    const char *chosen = request->spec.head_branch;
    kp_strings all = repo_refs_at(mirror, "refs/heads/", NULL);
    if (all.count == 0)
        return kp_fail(err, KP_INVALID, "the repository has no commit yet; push one");
    repo *origin = repo_open_at(arena, request->remote);
    const char *const guesses[] = {request->spec.head,
                                   repo_default_branch(origin ? origin : mirror),
                                   all.count == 1 ? all.items[0] : NULL};
    for (size_t i = 0; i < KP_COUNT(guesses); i++) {
        const char *branch = chosen ? chosen : guesses[i];
        if (branch && repo_resolve(out, mirror, branch_ref(arena, branch), err) == KP_OK)
            return KP_OK;
    }
    return kp_fail(err, KP_INVALID,
                   "the repository has no branch %s; set the project's default branch to one that "
                   "it has, such as %s",
                   request->spec.head, all.items[0]);
}

static kp_status read_config(kp_config *out, repo *mirror, kp_arena *arena, repo_revision tip,
                             kp_error *err)
{
    kp_commit commit;
    const char *tree, *text;
    KP_TRY(repo_commit(&commit, &tree, mirror, tip.sha, err));
    kp_status status =
        configs_read_file(out, &text, arena, &(job_source){.objects = mirror}, tree, err);
    if (status == KP_NOT_FOUND)
        return kp_fail(err, KP_INVALID,
                       "the branch %s has no " KP_CONFIG_FILE
                       "; run kernelpace init in a checkout, and commit what it writes",
                       tip.branch);
    KP_TRY(status);
    return configs_check_suites(out, err);
}

/* A tag of something other than a commit is left out. */
static void write_ref(kp_writer *out, repo *mirror, const char *name, const char *ref)
{
    repo_revision found;
    kp_commit commit;
    const char *tree;
    kp_error unread;
    if (repo_resolve(&found, mirror, ref, &unread) != KP_OK ||
        repo_commit(&commit, &tree, mirror, found.sha, &unread) != KP_OK)
        return;
    kp_write_object(out, NULL);
    kp_write_string(out, "name", name);
    kp_commit_write(out, &commit);
    kp_write_object_end(out);
}

kp_status check_repository(kp_writer *out, kp_arena *arena, const job_request *request,
                           kp_error *err)
{
    repo *mirror;
    repo_revision tip = {0};
    kp_config config;
    KP_TRY(job_open_repository(&mirror, arena, request, err));
    KP_TRY(find_branch(&tip, mirror, arena, request, err));
    KP_TRY(read_config(&config, mirror, arena, tip, err));

    kp_write_object(out, NULL);
    kp_write_string(
        out, "summary",
        kp_sprintf(arena, "the branch %s is at %.7s, and its " KP_CONFIG_FILE " has %zu suite%s",
                   tip.branch, tip.sha, config.suites.count, config.suites.count == 1 ? "" : "s"));
    kp_write_string(out, "branch", tip.branch);
    kp_write_array(out, "refs");
    kp_strings tags = repo_refs_at(mirror, "refs/tags/", NULL);
    for (size_t i = tags.count > MOST_TAGS ? tags.count - MOST_TAGS : 0; i < tags.count; i++)
        write_ref(out, mirror, tags.items[i], kp_sprintf(arena, "refs/tags/%s", tags.items[i]));
    write_ref(out, mirror, tip.branch, tip.sha);
    kp_write_array_end(out);
    kp_write_object_end(out);
    return KP_OK;
}
