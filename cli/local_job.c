#include "cli/local_job.h"

#include "core/base/crypto.h"
#include "core/base/file.h"

/* Inside the working tree, our builds would become part of the next snapshot of it. */
static kp_status choose_work_dir(job_request *request, kp_arena *arena, kp_error *err)
{
    const char *checkout = repo_folder(request->local);
    if (!request->work_dir) {
        const char *name =
            kp_sprintf(arena, "compare/%.16s", kp_sha256(arena, kp_str_of(checkout)));
        KP_TRY(settings_cache_folder(&request->work_dir, arena, name, err));
    }
    KP_TRY(kp_folder_make(&request->work_dir, arena, request->work_dir, 0700, err));
    const char *folder = kp_sprintf(arena, "%s/", request->work_dir);
    if (kp_after(checkout, folder))
        return kp_fail(err, KP_INVALID, "--work needs a folder of its own, not %s", folder);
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
