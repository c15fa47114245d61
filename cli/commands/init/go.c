/* Go modules. What go test prints is the result file. */
#include "cli/commands/init/plan.h"

static bool fits(const project *in)
{
    return project_has(in, "^go\\.mod$");
}

static void run_packages(plan *out, const char *packages)
{
    plan_need_program(out, "go");
    plan_build(out, "go test -vet=off -run '^$' %s", packages);
    const char *run = kp_sprintf(
        out->arena,
        "go test -vet=off -run '^$' -bench . -benchtime 20ms %s >\"$KERNELPACE_OUTPUT\"", packages);
    plan_add_suite(out, (plan_suite){"It is run many times, so each run is short.", "go", run,
                                     .tool = "command"});
}

static void use_benchmarks(plan *out, const project *in)
{
    kp_strings tests = project_find(in, "_test\\.go$");
    kp_strings files = project_holding(in, &tests, "\nfunc Benchmark");
    if (files.count == 0)
        return;
    plan_found(out, "go test", &files);
    run_packages(out, "./...");
}

static void add_first_benchmark(plan *out, const project *in)
{
    (void)in;
    plan_add_file(out, FIRST_FOLDER "first_test.go", "first.go", "");
    run_packages(out, "./" FIRST_FOLDER);
}

const recipe recipe_go = {"a Go module", fits, use_benchmarks, add_first_benchmark};
