#include "cli/commands/ci/comparison.h"

#include "cli/signals.h"
#include "cli/terminal.h"

static kp_status measure_unpublished(kp_measurement *out, kp_arena *arena, comparison *asked,
                                     kp_error *err)
{
    job_request *request = &asked->job.request;
    const ci_job *ci = asked->to.ci;
    if (!asked->named.base) {
        subject what;
        KP_TRY(subject_find_head(&what, arena, request->local, &asked->named, ci, NULL, err));
        KP_TRY(subject_find_base(&what, request, &asked->named, ci, err));
    } else if (ci->name) {
        KP_TRY(subject_deepen(request, arena, err));
    }
    return job_run(out, arena, request, err);
}

static kp_status measure_for(publisher *server, kp_measurement *out, comparison *asked,
                             kp_error *err)
{
    job_request *request = &asked->job.request;
    const ci_job *ci = asked->to.ci;
    subject what;
    KP_TRY(subject_find_head(&what, server->arena, request->local, &asked->named, ci,
                             server->default_branch, err));
    kp_status status = subject_find_base(&what, request, &asked->named, ci, err);
    if (status == KP_OK) {
        status = publisher_start(server, request, &what, ci, err);
    } else if (what.kind != SUBJECT_OTHER) {
        /* Only to fail it, so that the head's status does not stay as it was. */
        kp_error unstarted;
        if (publisher_start(server, request, &what, ci, &unstarted) != KP_OK)
            terminal_note("The server was not told that the job failed: %s.", unstarted.message);
    }
    if (status == KP_OK)
        status = job_run(out, server->arena, request, err);
    /* A signal may have reached the builds too, and made it seem that they fail. */
    if (status == KP_OK && signals_interrupted())
        status = kp_fail(err, KP_CANCELLED, "interrupted");
    return status == KP_OK ? KP_OK : publisher_fail(server, status, err);
}

/* `server` is NULL unless it publishes. */
static kp_status measure(kp_measurement *out, kp_arena *arena, comparison *asked, publisher *server,
                         kp_error *err)
{
    const char *token = publisher_take_token(arena);
    KP_TRY(outlets_check(&asked->to, err));
    if (server)
        KP_TRY(publisher_open(server, arena, &asked->server, token, err));
    signals_hold();
    KP_TRY(local_job_open(&asked->job, arena, err));

    terminal *screen = KP_NEW(arena, terminal, 1);
    terminal_open(screen);
    asked->job.request.watcher = &screen->watcher;
    kp_status status =
        server ? measure_for(server, out, asked, err) : measure_unpublished(out, arena, asked, err);
    terminal_close(screen);
    return status;
}

kp_status comparison_run(kp_conclusion *out, kp_arena *arena, comparison *asked, kp_error *err)
{
    const subject_flags *named = &asked->named;
    bool publishes = asked->server.url || asked->server.project;
    ci_job *ci = KP_NEW(arena, ci_job, 1);
    asked->to.ci = ci;
    kp_status status = ci_read(ci, arena, err);
    if (status != KP_OK && (publishes || !named->base))
        return status;
    if (!named->base && !ci->name && !named->pull && !named->branch)
        return kp_fail(err, KP_INVALID,
                       "usage: kernelpace compare BASE [HEAD]; only a CI job may leave BASE out");
    if (!named->base && named->exact)
        return kp_fail(err, KP_INVALID, "--exact needs BASE");
    asked->job.request.spec.base = named->base;
    asked->job.request.spec.head = named->head;
    asked->job.request.spec.merge_base = !named->exact;

    kp_measurement measurement;
    publisher *server = publishes ? KP_NEW(arena, publisher, 1) : NULL;
    status = measure(&measurement, arena, asked, server, err);
    if (status != KP_OK) {
        outlets_write_failure(arena, &asked->to, err);
        return status;
    }
    return server ? outlets_write_published(out, &asked->to, server, &measurement, err)
                  : outlets_write_own(out, arena, &asked->to, &measurement, NULL, err);
}
