#include "cli/commands/doctor/checks.h"

#include "runner/sandbox/child.h"

enum { COMMAND_TIMEOUT_MS = 120000 };

__attribute__((format(printf, 4, 0))) static void
add(checkup *self, finding_status status, const char *fix, const char *format, va_list args)
{
    kp_buf message = {.arena = self->arena};
    kp_buf_vprintf(&message, format, args);
    *KP_PUSH(self->arena, &self->findings) =
        (finding){self->check, status, kp_buf_text(&message), fix};
}

void found_ok(checkup *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add(self, FINDING_OK, NULL, format, args);
    va_end(args);
}

void found(checkup *self, finding_status status, const char *fix, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add(self, status, fix, format, args);
    va_end(args);
}

kp_status checkup_run(const char **out, checkup *self, const char *command, kp_error *err)
{
    kp_arena *arena = self->arena;
    sandbox *box = NULL;
    kp_properties env = child_environment(arena);
    if (self->runner.sandbox) {
        box = KP_NEW(arena, sandbox, 1);
        *box = *self->runner.sandbox;
        env = (kp_properties){0};
        kp_properties_merge(&env, arena, &box->env);
    }
    if (self->runner.gpu)
        kp_properties_set(&env, arena, "CUDA_VISIBLE_DEVICES", gpu_uuid(self->runner.gpu));
    child *process;
    child_spec spec = {.command = command, .dir = "/", .env = &env, .box = box};
    KP_TRY(child_start(&process, arena, &spec, err));
    KP_TRY(child_wait(process, COMMAND_TIMEOUT_MS, err));
    *out = kp_printable(arena, (kp_str){process->tail, process->tail_bytes}, false);
    return KP_OK;
}
