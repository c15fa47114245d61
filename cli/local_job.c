#include "cli/local_job.h"

#include "core/base/crypto.h"
#include "core/base/file.h"

/* A job deletes and overwrites what it finds there, so the folder must be empty or ours. */
static kp_status claim_work_dir(kp_arena *arena, const char *folder, kp_error *err)
{
    const char *mirror = kp_sprintf(arena, "%smirror.git", folder);
    const char *lock = kp_sprintf(arena, "%slock", folder);
    if (kp_file_exists(mirror) && kp_file_exists(lock))
        return KP_OK;
    kp_strings entries = kp_folder_entries(arena, folder);
    for (size_t i = 0; i < entries.count; i++)
        if (!kp_ends_with(entries.items[i], "/lost+found"))
            return kp_fail(
                err, KP_INVALID,
                "--work needs a folder of its own, and %s has other files; give a new or "
                "an empty one",
                folder);
    KP_TRY(kp_folder_make(&mirror, arena, mirror, 0755, err));
    kp_arena held = {0};
    kp_status status = kp_file_lock(&held, lock, err);
    kp_arena_free(&held);
    return status == KP_CONFLICT ? KP_OK : status;
}

/* Inside the working tree, our builds would become part of the next snapshot of it. */
static kp_status choose_work_dir(job_request *request, kp_arena *arena, kp_error *err)
{
    const char *checkout = repo_folder(request->local);
    bool is_given = request->work_dir;
    if (!is_given) {
        const char *name =
            kp_sprintf(arena, "compare/%.16s", kp_sha256(arena, kp_str_of(checkout)));
        KP_TRY(settings_cache_folder(&request->work_dir, arena, name, err));
    }
    KP_TRY(kp_folder_make(&request->work_dir, arena, request->work_dir, 0700, err));
    const char *folder = kp_sprintf(arena, "%s/", request->work_dir);
    if (kp_after(checkout, folder))
        return kp_fail(err, KP_INVALID, "--work needs a folder of its own, not %s", folder);
    if (is_given)
        KP_TRY(claim_work_dir(arena, folder, err));
    if (!kp_after(folder, checkout))
        return KP_OK;
    return kp_file_write(kp_sprintf(arena, "%s.gitignore", folder), kp_str_of("*\n"), 0644, err);
}

kp_status local_job_open(local_job *job, kp_arena *arena, kp_error *err)
{
    gpu *device;
    KP_TRY(repo_open_user(&job->request.local, arena, job->repo_dir ? job->repo_dir : ".", err));
    KP_TRY(choose_work_dir(&job->request, arena, err));
    KP_TRY(gpu_open(&device, arena, job->gpu_choice, err));
    job->request.gpu = device;
    return KP_OK;
}
