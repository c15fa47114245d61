#include "cli/commands/calibrate/calibration.h"
#include "cli/local_job.h"
#include "cli/signals.h"
#include "cli/terminal.h"

enum { MOST_REPORTS = 100000 };

typedef struct {
    terminal screen;
    observer of_a_report; /* Shows one report's progress as a part of the whole. */
    size_t wanted;
    calibration found;
} calibrating;

/* Every report would repeat the first one's lines. */
static void on_log(void *context, kp_str bytes)
{
    calibrating *self = context;
    if (self->found.reports == 0)
        self->screen.watcher.log(&self->screen, bytes);
}

static void on_progress(void *context, const kp_progress *progress)
{
    calibrating *self = context;
    size_t done = self->found.reports;
    observer_phase(&self->screen.watcher,
                   ((double)done + progress->fraction) / (double)self->wanted,
                   "report %zu of %zu, %s", done + 1, self->wanted, progress->phase);
}

static bool is_cancelled(void *context)
{
    calibrating *self = context;
    return self->screen.watcher.cancelled(&self->screen);
}

static kp_status take(void *context, kp_arena *scratch, const kp_measurement *measurement,
                      kp_error *err)
{
    calibrating *self = context;
    size_t number = self->found.reports + 1;
    kp_report report;
    kp_report_make(&report, scratch, measurement);
    kp_status status = calibration_add(&self->found, &report, err);
    if (status != KP_OK)
        return kp_context(err, status, "cannot calibrate, in report %zu", number);
    observer_note(&self->screen.watcher, "report %zu of %zu: %s", number, self->wanted,
                  report.summary);
    return KP_OK;
}

kp_status cli_calibrate(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    local_job job = {0};
    const char *reports_text = "20";
    bool json = false;
    const cli_flag flags[] = {
        {"--reports", "N", "How many reports (default: 20); it takes 300 to show a rate under 1%",
         .value = &reports_text},
        LOCAL_JOB_FLAGS(job),
        {"--json", .help = "Print the figures as JSON", .given = &json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 0, 1, err));
    int64_t reports;
    if (!kp_parse_int(&reports, reports_text) || reports < 1 || reports > MOST_REPORTS)
        return kp_fail(err, KP_INVALID, "--reports is \"%s\"; give a whole number from 1 to %d",
                       reports_text, MOST_REPORTS);
    job.request.spec.base = call->operands.count ? call->operands.items[0] : "HEAD";
    job.request.spec.head = job.request.spec.base;

    signals_hold();
    KP_TRY(local_job_open(&job, arena, err));

    calibrating *self = KP_NEW(arena, calibrating, 1);
    *self = (calibrating){.of_a_report = {on_log, on_progress, is_cancelled, .context = self},
                          .wanted = (size_t)reports,
                          .found = {.arena = arena}};
    terminal_open(&self->screen);
    job.request.watcher = &self->screen.watcher;
    job_series series = {self->wanted, &self->of_a_report, take, self};
    kp_status status = job_repeat(arena, &job.request, &series, err);
    terminal_close(&self->screen);
    /* Ctrl-C keeps what the finished reports have shown. */
    if (self->found.reports && (status == KP_OK || status == KP_CANCELLED)) {
        calibration_finish(&self->found);
        terminal_print((json ? calibration_json : calibration_text)(arena, &self->found));
    }
    return status;
}
