#include "runner/workspace/trust.h"

#include "core/base/file.h"
#include "runner/git/reach.h"
#include "runner/sandbox/child.h"

#define UNTRUSTED ".untrusted"
enum { COPY_TIMEOUT_MS = 60 * 60000 };

/* These two tools cope with any depth of folders, and cp shares blocks where the disk can. */
static const char remove_copies[] =
    "for copy in base" UNTRUSTED " head" UNTRUSTED "; do "
    "rm -rf $copy || { chmod -R u+rwX $copy; rm -rf $copy; } || exit; done";
/* The base's build is often the one that is wanted. The head's never is, but its cache is warm. */
static const char make_copies[] =
    "set -e; test ! -d base || cp -a --reflink=auto base base" UNTRUSTED "; mkdir head" UNTRUSTED
    "; test ! -d head/cache || cp -a --reflink=auto head/cache head" UNTRUSTED;

static kp_status run_in(const char *work_dir, const char *command, const observer *watcher,
                        kp_error *err)
{
    kp_arena scratch = {0};
    kp_properties env = child_environment(&scratch);
    child_spec spec = {.command = command, .dir = work_dir, .env = &env, .watcher = watcher};
    child *process;
    kp_status status = child_start(&process, &scratch, &spec, err);
    if (status == KP_OK)
        status = child_wait(process, COPY_TIMEOUT_MS, err);
    kp_arena_free(&scratch);
    return child_is_to_blame(status)
               ? kp_context(err, KP_FAILED, "preparing the folders for untrusted code")
               : status;
}

static void discard_copies(void *work_dir)
{
    kp_error ignored; /* The next job tries again. */
    run_in(work_dir, remove_copies, NULL, &ignored);
}

/* An administrator can queue a fork's commit by its id, as either side. */
static bool is_trusted(const job_request *request, const job_source *source,
                       const kp_measurement *measurement)
{
    bool trusted = !request->spec.untrusted;
    for (kp_side side = 0; trusted && !request->local && side < KP_SIDES; side++) {
        const char *sha = measurement->runs[side].commit.sha;
        trusted = !sha || repo_reaches(source->names, sha);
    }
    return trusted;
}

kp_status trust_choose_folders(const char **out_suffix, kp_arena *held, const job_request *request,
                               const job_source *source, const kp_measurement *measurement,
                               const char *work_dir, kp_error *err)
{
    *out_suffix = "";
    /* A runner that was killed has left them. */
    if (kp_file_exists(kp_sprintf(held, "%s/head" UNTRUSTED, work_dir)) ||
        kp_file_exists(kp_sprintf(held, "%s/base" UNTRUSTED, work_dir)))
        KP_TRY(run_in(work_dir, remove_copies, request->watcher, err));
    if (is_trusted(request, source, measurement))
        return KP_OK;

    *out_suffix = UNTRUSTED;
    kp_arena_defer(held, discard_copies, kp_strdup(held, work_dir));
    /* With no sandbox a copy has another path, and its build files would lead to the original. */
    observer_note(request->watcher, "the code is from outside the repository, so it builds %s",
                  request->sandbox ? "on copies of the caches, which are then thrown away"
                                   : "in folders that are then thrown away");
    return request->sandbox ? run_in(work_dir, make_copies, request->watcher, err) : KP_OK;
}

kp_status trust_vet_tree(const job_request *request, repo *objects, kp_side side, const char *tree,
                         kp_error *err)
{
    if (!request->sandbox || !tree ||
        repo_vet_tree(objects, tree, request->sandbox->limits.disk_bytes, err) == KP_OK)
        return KP_OK;
    return kp_context(err, KP_FAILED, "cannot check out the %s", kp_side_names[side]);
}
