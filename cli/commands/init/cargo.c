/* Rust projects. What their benchmarks print is the result file. */
#include "cli/commands/init/plan.h"

#include <string.h>

#define TO_OUTPUT " >\"$KERNELPACE_OUTPUT\""

static bool fits(const project *in)
{
    return project_has(in, "^Cargo\\.toml$");
}

/* A [[bench]] table may give the file's target another name. */
static const char *target_name(const project *in, const char *crate, const char *path)
{
    kp_arena *arena = in->arena;
    const char *manifest = project_read_code(in, kp_sprintf(arena, "%sCargo.toml", crate));
    search_matches tables = search_all(arena, "\\[\\[bench\\]\\][^[]*", manifest);
    for (size_t i = 0; i < tables.count; i++) {
        const char *table = tables.items[i].groups[0];
        const char *name = search_first(arena, "name *= *\"([^\"\n]+)", table, 1);
        if (name && strstr(table, kp_sprintf(arena, "%s\"", kp_after(path, crate))))
            return name;
    }
    return path_name(search_remove(arena, "(/main)?\\.rs$", path));
}

/* Old releases take only whole seconds. */
static const char *short_criterion_run(const project *in)
{
    kp_strings manifests = project_find(in, "(^|/)Cargo\\.(toml|lock)$");
    bool is_old = false;
    for (size_t i = 0; i < manifests.count; i++)
        is_old |= search_first(in->arena,
                               "criterion(\"?\\]?\nversion)? *= *(\\{[^}]*)?\"[=^~]?0\\.[1-4][.\"]",
                               project_read(in, manifests.items[i]), 0) != NULL;
    return kp_sprintf(
        in->arena,
        " -- --warm-up-time %s --measurement-time %s --sample-size 10 --nresamples 1001 --noplot",
        is_old ? "1" : "0.02", is_old ? "1" : "0.05");
}

static void add_targets(plan *out, const project *in, const kp_strings *files, const char *cargo,
                        const char *flags)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *crate = search_first(in->arena, "^(.*/)?benches/", files->items[i], 1);
        const char *name = target_name(in, crate, files->items[i]);
        const char *manifest = plan_word(out, kp_sprintf(in->arena, "%sCargo.toml", crate));
        const char *command =
            kp_sprintf(in->arena, "%s bench --quiet --bench %s%s%s", cargo, plan_word(out, name),
                       *crate ? " --manifest-path " : "", *crate ? manifest : "");
        plan_build(out, "%s --no-run", command);
        plan_add_suite(out,
                       (plan_suite){.name = name,
                                    .run = kp_sprintf(in->arena, "%s%s" TO_OUTPUT, command, flags),
                                    .tool = "command"});
    }
}

static void use_benchmarks(plan *out, const project *in)
{
    kp_strings all = project_find(in, "(^|/)benches/[^/]+(/main)?\\.rs$");
    kp_strings criterion = project_holding(in, &all, "criterion_main!");
    kp_strings built_in = project_holding(in, &all, "#[bench]");
    if (criterion.count)
        plan_found(out, "Criterion", &criterion);
    if (built_in.count)
        plan_found(out, "cargo bench", &built_in);
    add_targets(out, in, &criterion, "cargo", short_criterion_run(in));
    /* Only a nightly compiler has #[bench]. */
    add_targets(out, in, &built_in, project_has(in, "^rust-toolchain") ? "cargo" : "cargo +nightly",
                "");
    if (out->suites.count)
        plan_need_program(out, "cargo");
}

/* Unlike a benchmark with its own main, an example needs no line in Cargo.toml. */
static void add_first_benchmark(plan *out, const project *in)
{
    plan_need_program(out, "cargo");
    plan_add_file(out, FIRST_RUST_FILE, "first.rs", "");
    const char *run = "target/release/examples/kernelpace" TO_OUTPUT;
    if (strstr(project_read_code(in, "Cargo.toml"), "[package]")) {
        plan_build(out, "cargo build --release --target-dir target --example kernelpace");
    } else {
        plan_build(out, "# The workspace has no package at its top. Move the example into one, to "
                        "call its code.");
        plan_build(out, "rustc -O --out-dir target/release/examples " FIRST_RUST_FILE);
    }
    plan_add_suite(out, (plan_suite){.name = "first", .run = run, .tool = "command"});
}

const recipe recipe_cargo = {"a Cargo project", fits, use_benchmarks, add_first_benchmark};
