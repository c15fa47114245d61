#include "runner/measure/programs.h"

#include "core/base/file.h"
#include "runner/measure/gpu_access.h"
#include "runner/probe/libraries.h"

#include <string.h>

kp_status programs_trace(const char **out_dir, tool_target *target, scheduler *s, kp_arena *scratch,
                         suite_ledger *suite, kp_side side, const char *name, kp_error *err)
{
    KP_TRY(tool_fresh_folder(out_dir, scratch, target, name, err));
    kp_properties env = {0};
    kp_properties_merge(&env, scratch, &target->env);
    libraries_trace(&env, scratch, tool_path(scratch, target, *out_dir));
    target->env = env;
    target->launches = &suite->launches[side];
    target->launches_arena = s->arena;
    return KP_OK;
}

/* The suite's program, where its command starts with a file of the checkout. */
static const char *program_path(kp_arena *arena, const tool_target *target)
{
    kp_buf path = {.arena = arena};
    kp_buf_printf(&path, "%s/", tool_path(arena, target, target->checkout));
    bool quoted = false;
    for (const char *c = target->suite->run; *c && (quoted || !strchr(" \t\n;", *c)); c++) {
        if (*c == '\'')
            quoted = !quoted;
        else
            kp_buf_putc(&path, *c);
    }
    return sandbox_resolve(arena, target->box, kp_buf_text(&path));
}

static void add_binaries(kp_strings *known, kp_arena *arena, const kp_strings *found)
{
    for (size_t i = 0; i < found->count; i++) {
        bool is_new = true;
        for (size_t j = 0; j < known->count; j++)
            is_new &= !kp_equal(known->items[j], found->items[i]);
        if (is_new)
            *KP_PUSH(arena, known) = kp_strdup(arena, found->items[i]);
    }
}

void programs_describe(scheduler *s, kp_arena *scratch, suite_ledger *suite, kp_side side,
                       const kp_results *results, const char *trace_dir)
{
    const job_side *built = &s->sides[side];
    tool_target *target = &suite->targets[side];
    kp_properties *environment = &s->measurement->runs[side].results.environment;
    kp_properties_merge(environment, s->arena, &results->environment);
    const char *program = program_path(scratch, target);
    kp_strings binaries = {0};
    if (program)
        *KP_PUSH(scratch, &binaries) = program;
    libraries_list_built(&binaries, scratch, trace_dir, built->checkout, built->folder, built->box);
    add_binaries(&suite->binaries[side], s->arena, &binaries);
    kp_properties_set(environment, s->arena, kp_sprintf(scratch, "build.%s", suite->name),
                      program ? binary_hash(scratch, program) : NULL);
    bool uses_cuda = libraries_describe(environment, s->arena, trace_dir, built->checkout,
                                        built->folder, built->box) &&
                     target->suite->device != KP_DEVICE_CPU;
    if (uses_cuda || !suite->device[side])
        suite->device[side] = uses_cuda ? "gpu" : "cpu";
    target->may_use_gpu &= !gpu_access_ran_on(results, "cpu");
    if (uses_cuda && suite->tools[side]->times_process && side == KP_HEAD)
        kp_warn(&s->measurement->warnings, s->arena, "startup_timed",
                "The suite %s uses CUDA and is timed as a whole process, so start-up hides its "
                "kernels. Time them with the harness.",
                suite->name);
}
