/* The two benchmark programs of projects that are built on ggml. */
#include "cli/commands/init/cmake.h"
#include "cli/commands/init/native.h"

#define OPERATIONS "^([^/]+/)?test-backend-ops\\.cpp$"
#define MODELS "^([^/]+/){0,2}llama-bench\\.cpp$"

static bool fits(const project *in)
{
    return project_has(in, "^CMakeLists\\.txt$") && project_has(in, OPERATIONS "|" MODELS);
}

/* Its CSV has no times, so its console's lines are made into a table. */
static void add_operations(plan *out, const char *folder)
{
    const char *run =
        kp_sprintf(out->arena,
                   "wanted=$(paste -sd, \"$KERNELPACE_BENCHMARKS\")\n"
                   "echo operation,time >\"$KERNELPACE_OUTPUT\"\n"
                   "%s/bin/test-backend-ops perf -b %s ${wanted:+-o \"$wanted\"} |\n"
                   "  sed -nE 's/^ *(.*\\)): +[0-9]+ runs - +([0-9.]+) us.run.*/\"\\1\",\\2/p' "
                   ">>\"$KERNELPACE_OUTPUT\"",
                   folder, PLAN_IF_GPU("CUDA0", "CPU"));
    plan_add_suite(out, (plan_suite){.name = "test-backend-ops",
                                     .run = run,
                                     .tool = "command",
                                     .columns = "{name: [operation], value: [time], unit: us}",
                                     .timeout = "1h"});
    out->budget = "4h";
    *KP_PUSH(out->arena, &out->notes) =
        "test-backend-ops takes a second or more for each of its cases, so the budget is long. To "
        "measure fewer, put -p and a pattern for their parameters after perf.";
}

static void add_models(plan *out, const char *folder)
{
    const char *run = kp_sprintf(out->arena,
                                 "%s/bin/llama-bench -m \"${BENCH_MODEL:?must name a GGUF file}\" "
                                 "-r 2 -o json >\"$KERNELPACE_OUTPUT\"",
                                 folder);
    plan_add_suite(out, (plan_suite){.name = "llama-bench", .run = run, .tool = "command"});
    *KP_PUSH(out->arena, &out->notes) =
        "llama-bench needs a model. Set BENCH_MODEL to the absolute path of a GGUF file; a runner "
        "takes it in --env, and its folder in --mount.";
}

static void use_benchmarks(plan *out, const project *in)
{
    kp_strings operations = project_find(in, OPERATIONS), models = project_find(in, MODELS);
    kp_buf targets = {.arena = in->arena};
    if (operations.count) {
        plan_found(out, "test-backend-ops", &operations);
        add_operations(out, native_build_folder(in));
        kp_buf_puts(&targets, " test-backend-ops");
    }
    if (models.count) {
        plan_found(out, "llama-bench", &models);
        add_models(out, native_build_folder(in));
        kp_buf_puts(&targets, " llama-bench");
    }
    cmake_configure(out, in, " -DGGML_CUDA=" PLAN_IF_GPU("ON", "OFF"));
    plan_build(out, "%s", cmake_build_command(in, kp_buf_text(&targets) + 1));
}

const recipe recipe_ggml = {"a CMake project", fits, use_benchmarks, NULL};
