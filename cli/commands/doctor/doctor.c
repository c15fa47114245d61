#include "cli/commands/doctor/checks.h"
#include "cli/signals.h"

#include <stdio.h>
#include <string.h>

/* In order, as each may use what those before it set up. */
static const struct {
    const char *name;
    void (*run)(checkup *self);
} checks[] = {
    {"gpu", check_gpu},
    {"work", check_work},
    {"sandbox", check_sandbox},
    {"tools", check_tools},
    {"cuda", check_cuda},
    {"noise", check_noise},
    {"credentials", check_credentials},
    {"server", check_server},
};

static const char *const status_names[] = {"ok", "warning", "problem"};
enum { STATUS_WIDTH = 9, CHECK_WIDTH = 13 };

static size_t count(const checkup *self, finding_status status)
{
    size_t total = 0;
    for (size_t i = 0; i < self->findings.count; i++)
        total += self->findings.items[i].status == status;
    return total;
}

static void print_json(const checkup *self)
{
    kp_writer writer = kp_writer_new(self->arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "conclusion", count(self, FINDING_PROBLEM) ? "fail" : "pass");
    kp_write_array(&writer, "findings");
    for (size_t i = 0; i < self->findings.count; i++) {
        const finding *each = &self->findings.items[i];
        kp_write_object(&writer, NULL);
        kp_write_string(&writer, "check", each->check);
        kp_write_string(&writer, "status", status_names[each->status]);
        kp_write_string(&writer, "message", each->message);
        kp_write_optional(&writer, "fix", each->fix);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    puts(kp_buf_text(&writer.text));
}

/* The first line has the two labels, and the others stand under its text. */
static void print_lines(kp_arena *arena, const char *status, const char *check, const char *text)
{
    char *rest = kp_printable(arena, kp_str_of(text), true);
    for (const char *line; (line = strsep(&rest, "\n")); status = check = "")
        printf("%-*s%-*s%s\n", STATUS_WIDTH, status, CHECK_WIDTH, check, line);
}

static void print_text(const checkup *self)
{
    for (size_t i = 0; i < self->findings.count; i++) {
        const finding *each = &self->findings.items[i];
        print_lines(self->arena, status_names[each->status], each->check, each->message);
        if (each->fix)
            print_lines(self->arena, "", "", kp_sprintf(self->arena, "Fix: %s", each->fix));
    }
    size_t problems = count(self, FINDING_PROBLEM), warnings = count(self, FINDING_WARNING);
    printf("\n%zu problem%s, %zu warning%s.\n", problems, problems == 1 ? "" : "s", warnings,
           warnings == 1 ? "" : "s");
}

kp_status cli_doctor(cli_call *call, kp_error *err)
{
    checkup self = {.arena = call->arena};
    bool as_json = false;
    const cli_flag flags[] = {
        SERVER_FLAG(self.server_url),
        RUNNER_FLAGS(self.chosen),
        {"--json", .help = "Print JSON", .given = &as_json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 0, 0, err));
    signals_hold();
    for (size_t i = 0; i < KP_COUNT(checks); i++) {
        self.check = checks[i].name;
        checks[i].run(&self);
        if (signals_interrupted())
            return kp_fail(err, KP_CANCELLED, "interrupted");
    }
    (as_json ? print_json : print_text)(&self);
    call->conclusion = count(&self, FINDING_PROBLEM) ? KP_FAIL : KP_PASS;
    return KP_OK;
}
