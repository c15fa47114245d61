#include "runner/history/bisect.h"
#include "cli/local_job.h"
#include "cli/signals.h"
#include "cli/terminal.h"

kp_status cli_bisect(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    local_job job = {.request.spec = {.kind = KP_JOB_BISECT, .config_from = "HEAD"}};
    kp_job_spec *spec = &job.request.spec;
    bool json = false;
    const cli_flag flags[] = {
        {"--benchmark", "NAME", "Its exact name; nothing in it is special",
         .value = &spec->only.name},
        {"--suite", "NAME", "Its suite, if several have that name", .value = &spec->only.suite},
        {"--instrument", "NAME", "Its instrument, if it has several",
         .value = &spec->only.instrument},
        LOCAL_PLACE_FLAGS(job),
        {"--json", .help = "Print the outcome as JSON", .given = &json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 2, 2, err));
    if (!spec->only.name || !*spec->only.name)
        return cli_usage(call, err);
    spec->base = call->operands.items[0];
    spec->head = call->operands.items[1];

    signals_hold();
    KP_TRY(local_job_open(&job, arena, err));
    terminal *screen = KP_NEW(arena, terminal, 1);
    terminal_open(screen);
    job.request.watcher = &screen->watcher;
    bisection found;
    kp_status status = bisect_run(&found, arena, &job.request, err);
    terminal_close(screen);
    KP_TRY(status);

    kp_writer writer = kp_writer_new(arena);
    bisect_write(&writer, &found);
    kp_buf_putc(&writer.text, '\n');
    terminal_print(json ? kp_buf_str(&writer.text) : bisect_text(arena, &found));
    if (found.outcome.result == BISECT_NO_CHANGE)
        return kp_fail(err, KP_FAILED, "there is nothing to bisect: %s", found.summary);
    return KP_OK;
}
