/* Suites for asv. */
#include "cli/commands/init/python/python.h"

/* So that `ignore_paths` leaves them out. The file is JSON with comments. */
static void note_benchmarks(plan *out, const project *in, const char *config)
{
    kp_arena *arena = in->arena;
    const char *named =
        search_first(arena, "(^|[\n{,])[ \t]*\"benchmark_dir\" *: *\"(\\./?)?([^\"]*)\"",
                     project_read(in, config), 3);
    const char *folder =
        kp_sprintf(arena, "%s%s", path_folder(arena, config), named ? named : "benchmarks");
    kp_strings sources = project_find(in, "\\.py$");
    for (size_t i = 0; i < sources.count; i++)
        if (kp_after(sources.items[i], folder))
            *KP_PUSH(arena, &out->benchmark_files) = sources.items[i];
}

void python_add_asv(plan *out, const project *in)
{
    kp_strings configs = project_find(in, "(^|/)asv\\.conf\\.jsonc?$");
    if (configs.count)
        plan_found(out, "asv", &configs);
    for (size_t i = 0; i < configs.count; i++) {
        const char *config = configs.items[i];
        note_benchmarks(out, in, config);
        const char *run = kp_equal(config, "asv.conf.json")
                              ? PYTHON
                              : kp_sprintf(in->arena, PYTHON " %s", plan_path(out, config));
        plan_add_suite(out, (plan_suite){.name = "asv", .run = run, .tool = "asv"});
    }
}
