/* Signs of benchmarks that no recipe runs. A first benchmark beside those would pass every change,
 * and look as if they were watched. */
#include "cli/commands/init/native.h"

#define CODE "\\.(c|cc|cpp|cxx|cu|py|rs|go|jl|sh|java|js|ts|lua|r|f90)$"
#define NAMED                                                                               \
    "(^|/)((micro|asv_)?bench(e?s|marks?|marking)?|perf|performance)/(.*/)?[^/_][^/]*" CODE \
    "|(^|/)(bench(marks?)?([-_][^/]*)?|[^/]*[-_]bench(marks?)?)" CODE

static const struct {
    const char *files, *mark, *what;
} other_tools[] = {
    {NATIVE_SOURCE, "ankerl::nanobench", "benchmarks for nanobench"},
    {NATIVE_SOURCE, "celero/Celero.h", "benchmarks for Celero"},
    {"\\.py$", "pyperf.Runner(", "benchmarks for pyperf"},
    {"\\.rs$", "divan::bench", "benchmarks for Divan"},
    {"\\.jl$", "@benchmarkable", "benchmarks for BenchmarkTools.jl"},
};

static void leave_out_all(plan *self, const char *what, kp_strings files)
{
    for (size_t i = 0; i < files.count; i++)
        plan_leave_out(self, what, files.items[i]);
}

/* A script that clones a repository with such a name, other than a benchmark tool's own. */
static void find_other_repository(plan *self, const project *in)
{
    kp_arena *arena = self->arena;
    kp_strings scripts = search_select(arena, "\\.(sh|ya?ml|md|rst)$", &in->all_files, true);
    kp_strings cloning = project_holding(in, &scripts, "git clone");
    for (size_t i = 0; i < cloning.count; i++) {
        search_matches clones = search_all(arena,
                                           "git clone[^\n]* ((https://|git@)[a-z0-9_./:-]*/"
                                           "[a-z0-9_.-]*(bench|perf(ormance)?\\>)[a-z0-9_.-]*)",
                                           project_read(in, cloning.items[i]));
        for (size_t j = 0; j < clones.count; j++) {
            const char *url = clones.items[j].groups[1];
            if (!search_first(arena, "/(benchmark|nvbench|nanobench)(\\.git)?$", url, 0))
                plan_leave_out(
                    self,
                    kp_sprintf(arena,
                               "benchmarks that may be in another repository (try kernelpace init "
                               "--benchmarks %s)",
                               url),
                    cloning.items[i]);
        }
    }
}

void plan_find_signs(plan *self, const project *in)
{
    plan native = {.arena = self->arena};
    native_sources sources = native_find_benchmarks(&native, in);
    for (size_t i = 0; i < sources.count; i++)
        plan_leave_out(self,
                       kp_sprintf(self->arena, "benchmarks for %s, which need a build of their own",
                                  sources.items[i].title),
                       sources.items[i].path);
    for (size_t i = 0; i < KP_COUNT(other_tools); i++) {
        kp_strings files = project_find(in, other_tools[i].files);
        leave_out_all(self, other_tools[i].what, project_holding(in, &files, other_tools[i].mark));
    }
    if (!in->pinned.url)
        find_other_repository(self, in);
    if (self->suites.count == 0 && self->left_out.count == 0)
        leave_out_all(self, "what look like benchmarks, on no tool that we know",
                      project_find(in, NAMED));
}
