/* Suites for scripts that call a timing helper. */
#include "cli/commands/init/python/python.h"
#include "cli/commands/init/python/source.h"

#include <string.h>

#define FOR_BENCHMARKS "bench|(^|[/_-])perf(ormance)?[/_.-]"
#define TEST "(^|/)(conftest|setup|test|test_[^/]*|[^/]*_test)\\.py$"
#define ASIDE "(^|/)(tests?|examples?|samples?|tutorials?|docs?|scripts|tools|legacy)/"

/* Each takes a while to start and to compile, so the default budget is too short for more. */
enum { MANY_SCRIPTS = 10 };

typedef struct {
    const char *path;
    const char *folder;    /* Where it runs. */
    const char *arguments; /* Words for sh, each after a space. */
    const char *readme;    /* Where those come from, or NULL. */
    bool is_module;        /* It has relative imports. */
} script;

typedef KP_LIST(script) scripts;

/* Examples, tools and a package's own modules count only where there is nothing else. */
static kp_strings choose(const project *in)
{
    kp_strings timing = python_find_timing(in), chosen = {0}, others = {0};
    const char *package = python_main_package(in);
    for (size_t i = 0; i < timing.count; i++) {
        const char *path = timing.items[i];
        bool is_in_benchmarks =
            search_first(in->arena, FOR_BENCHMARKS, path_folder(in->arena, path), 0);
        if (search_first(in->arena, TEST, path, 0) &&
            !(is_in_benchmarks && strstr(project_read(in, path), "__main__") &&
              !kp_equal(path_name(path), "test.py")))
            continue;
        bool is_aside = search_first(in->arena, ASIDE, path, 0) ||
                        (package && kp_after(path, path_folder(in->arena, package)));
        if (!is_aside || search_first(in->arena, FOR_BENCHMARKS, path, 0))
            *KP_PUSH(in->arena, &chosen) = path;
        else
            *KP_PUSH(in->arena, &others) = path;
    }
    return chosen.count ? chosen : others;
}

static bool needs_arguments(kp_arena *arena, const char *text, const char *code)
{
    for (const char *at = code; (at = strstr(at, ".add_argument(")); at++) {
        size_t size = strcspn(at, "(") + 1;
        for (int depth = 1; depth && at[size]; size++)
            depth += (at[size] == '(') - (at[size] == ')');
        const char *call = kp_str_copy(arena, (kp_str){text + (at - code), size});
        if (search_first(arena, "^[^(]*\\([[:space:]]*[\"'][^-]", call, 0) &&
            !search_first(arena, "nargs *= *([\"'][?*]|[a-z.]*REMAINDER)", call, 0))
            return true;
    }
    return search_first(arena, "required *= *True|click\\.argument\\(", code, 0) ||
           search_first(arena, "parser\\.error\\([[:space:]]*f?[\"']-[a-z0-9_-]+ is required", text,
                        0) ||
           (strstr(code, "sys.argv[1]") && !strstr(code, "len(sys.argv)"));
}

static bool has_path(const project *in, const char *path)
{
    for (size_t i = 0; i < in->files.count; i++) {
        const char *rest = kp_after(in->files.items[i], path);
        if (rest && (!*rest || *rest == '/' || kp_ends_with(path, "/")))
            return true;
    }
    return false;
}

static bool are_paths(const project *in, const char *folder, const char *words)
{
    search_matches all = search_all(in->arena, "[^ ]+", words);
    for (size_t i = 0; i < all.count; i++)
        if (!has_path(in, kp_sprintf(in->arena, "%s%s", folder, all.items[i].groups[0])))
            return false;
    return true;
}

/* A README may show the script with the paths that it is to run. The shortest takes in the most. */
static void take_documented_command(script *self, const project *in)
{
    kp_strings readmes = project_find(in, "(^|/)readme(\\.[a-z]+)?$");
    for (size_t i = 0; i < readmes.count; i++) {
        const char *folder = path_folder(in->arena, readmes.items[i]);
        const char *name = kp_after(self->path, folder);
        search_matches commands =
            search_all(in->arena, "python3? +([^ \n]+\\.py)(( +[a-z0-9_][a-z0-9_./-]*)+) *[`\r\n]",
                       name ? project_read(in, readmes.items[i]) : "");
        for (size_t j = 0; j < commands.count; j++) {
            const char *words = commands.items[j].groups[2];
            if (kp_equal(commands.items[j].groups[1], name) && are_paths(in, folder, words) &&
                (!self->readme || strlen(words) < strlen(self->arguments)))
                *self = (script){self->path, folder, words, readmes.items[i], self->is_module};
        }
    }
}

/* Gives what keeps it from being run, or NULL. */
static const char *read_script(script *out, const project *in, const char *path)
{
    kp_arena *arena = in->arena;
    const char *text = project_read(in, path), *code = python_code(arena, text);
    *out = (script){path, project_top_of(in, path), "",
                    .is_module = strstr(code, "\nfrom .") || kp_after(code, "from .")};
    if (strstr(code, "mpi4py") ||
        (strstr(code, "init_process_group(") && !python_uses(code, "world_size=1", false)))
        return "for several GPUs";
    if (strstr(code, "sys.executable"))
        return "that start another Python";
    bool needs_them = needs_arguments(arena, text, code);
    if (needs_them || strstr(code, "parse_known_args("))
        take_documented_command(out, in);
    return needs_them && !out->readme ? "that need arguments" : NULL;
}

static const char *stem_of(kp_arena *arena, const char *path)
{
    return kp_str_copy(arena, (kp_str){path, strlen(path) - strlen(".py")});
}

static const char *command_of(const plan *out, const script *self)
{
    kp_buf line = {.arena = out->arena};
    const char *path = kp_after(self->path, self->folder);
    if (*self->folder)
        kp_buf_printf(&line, "cd %s && ", plan_path(out, self->folder));
    for (const char *at = self->folder; (at = strchr(at, '/')); at++)
        kp_buf_puts(&line, "../");
    char *dotted = kp_strdup(out->arena, stem_of(out->arena, path));
    for (char *slash = dotted; (slash = strchr(slash, '/'));)
        *slash = '.';
    kp_buf_printf(&line, PYTHON " %s%s%s", self->is_module ? "-m " : "",
                  self->is_module ? plan_word(out, dotted) : plan_path(out, path), self->arguments);
    return kp_buf_text(&line);
}

/* Whether `each` could run it: from the top, by its path alone, and under a name of its own. */
static bool is_plain(const scripts *all, const char *path)
{
    size_t namesakes = 0;
    bool fits = false;
    for (size_t i = 0; i < all->count; i++) {
        const script *one = &all->items[i];
        namesakes += kp_equal(path_name(one->path), path_name(path));
        fits |= kp_equal(one->path, path) && !*one->folder && !one->readme && !one->is_module;
    }
    return fits && namesakes == 1;
}

/* A pattern lets new scripts join, so it is taken where it fits several, and no other file. NULL if
 * the script needs a command of its own. */
static const char *pattern_for(const project *in, const scripts *all, const char *path)
{
    if (!is_plain(all, path) || strpbrk(path, "*?[\\"))
        return NULL;
    const char *name = path_name(path), *folder = path_folder(in->arena, path);
    const int prefixes[] = {0, (int)strcspn(name, "_.") + 1};
    for (size_t i = 0; i < KP_COUNT(prefixes); i++) {
        const char *pattern = kp_sprintf(in->arena, "%s%.*s*.py", folder, prefixes[i], name);
        size_t plain = 0, others = 0;
        for (size_t j = 0; j < in->files.count; j++) {
            const char *file = in->files.items[j];
            if (kp_glob_match(pattern, file) && kp_after(file, folder) == path_name(file))
                ++*(is_plain(all, file) ? &plain : &others);
        }
        if (plain > 1 && others == 0)
            return pattern;
    }
    return path;
}

static void add_suites(plan *out, const project *in, const scripts *all)
{
    kp_strings patterns = {0};
    const char *instruments = all->count ? python_instruments(in, KP_GPU_TIME) : NULL;
    for (size_t i = 0; i < all->count; i++) {
        const script *one = &all->items[i];
        const char *pattern = pattern_for(in, all, one->path);
        if (pattern && !strings_have(&patterns, pattern)) {
            *KP_PUSH(in->arena, &patterns) = pattern;
            plan_add_suite(
                out, (plan_suite){.each = pattern, .tool = "python", .instruments = instruments});
        } else if (!pattern) {
            const char *comment =
                one->readme ? kp_sprintf(in->arena, "As %s runs it.", one->readme) : NULL;
            plan_add_suite(out, (plan_suite){comment, stem_of(in->arena, path_name(one->path)),
                                             command_of(out, one), .tool = "python",
                                             .instruments = instruments});
        }
    }
}

/* Programs among the benchmarks that reach no helper. */
static void leave_out_the_rest(plan *out, const project *in, const kp_strings *timing)
{
    kp_strings all = project_find(in, "(^|/)bench[a-z]*/(.*/)?[^/]*bench[^/]*\\.py$");
    kp_strings programs = project_holding(in, &all, "__main__");
    for (size_t i = 0; i < programs.count; i++)
        if (!strings_have(timing, programs.items[i]) &&
            !strings_have(&out->benchmark_files, programs.items[i]))
            plan_leave_out(out, "scripts that call no timing helper that we know",
                           programs.items[i]);
}

void python_add_scripts(plan *out, const project *in)
{
    kp_strings timing = choose(in), files = {0};
    scripts all = {0};
    for (size_t i = 0; i < timing.count; i++) {
        script one;
        const char *obstacle = read_script(&one, in, timing.items[i]);
        if (obstacle) {
            plan_leave_out(out, kp_sprintf(in->arena, "scripts %s", obstacle), one.path);
            continue;
        }
        *KP_PUSH(in->arena, &all) = one;
        *KP_PUSH(in->arena, &files) = one.path;
    }
    leave_out_the_rest(out, in, &timing);
    if (files.count == 0)
        return;
    plan_found(out, "Python's timing helpers", &files);
    add_suites(out, in, &all);
    if (files.count > MANY_SCRIPTS)
        out->budget = "2h";
    *KP_PUSH(in->arena, &out->notes) =
        "A script may need another GPU or package, or choose a timer that we do not know. Check "
        "that "
        "the first report has all that you expect, and remove the suites that cannot run.";
}
