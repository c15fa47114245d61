#include "cli/settings.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/crypto.h"
#include "core/base/file.h"
#include "runner/job/job.h"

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

kp_status cli_compare(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    job_request request = {0};
    const char *dir = ".", *gpu_choice = NULL;
    bool exact = false;
    report_flags chosen = {0};
    const cli_flag flags[] = {
        {"--repo", "DIR", "The repository (default: this folder's)", .value = &dir},
        {"--filter", "PATTERN", "Only the benchmarks that fit; * and ? are special",
         .value = &request.spec.filter},
        {"--exact", .help = "Use BASE itself, not its merge base with the head", .given = &exact},
        GPU_FLAG(gpu_choice),
        {"--work", "DIR", "Where builds are kept (default: in ~/.cache/kernelpace)",
         .value = &request.work_dir},
        REPORT_FLAGS(chosen),
        {0},
    };
    const kp_renderer *form;
    KP_TRY(cli_parse(call, flags, 1, 2, err));
    KP_TRY(terminal_report_form(&form, chosen, err));
    request.spec.base = call->operands.items[0];
    request.spec.head = call->operands.count > 1 ? call->operands.items[1] : NULL;
    request.spec.merge_base = !exact;

    signals_hold();
    gpu *device;
    KP_TRY(repo_open_user(&request.local, arena, dir, err));
    KP_TRY(choose_work_dir(&request, arena, err));
    KP_TRY(gpu_open(&device, arena, gpu_choice, err));
    request.gpu = device;

    terminal *screen = KP_NEW(arena, terminal, 1);
    terminal_open(screen);
    request.watcher = &screen->watcher;
    kp_measurement measurement;
    kp_status status = job_run(&measurement, arena, &request, err);
    terminal_close(screen);
    KP_TRY(status);

    kp_report report;
    KP_TRY(kp_report_make(&report, arena, &measurement, err));
    terminal_print(form->render(arena, &report));
    call->verdict_fails = report.conclusion == KP_FAIL;
    return KP_OK;
}
