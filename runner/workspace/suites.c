#include "runner/workspace/suites.h"

#include "core/base/file.h"
#include "runner/sandbox/child.h"
#include "runner/tools/tool.h"

#include <string.h>

enum { LISTING_LIMIT_BYTES = 1 << 20, LISTING_TIMEOUT_MS = 60000 };

/* Each takes a pattern, and lists paths in the file that is its second argument. */
static const char list_executables[] =
    "IFS=; for path in $1; do if test -f \"$path\" && test -x \"$path\"; "
    "then printf '%s\\0' \"$path\" || exit; fi; done >\"$2\"";
/* A file that its neighbours import, and that never asks whether it is __main__, is no script. */
static const char list_scripts[] =
    "is_module() {\n"
    "    folder=$(dirname -- \"$1\") name=$(basename -- \"$1\" .py)\n"
    "    package=\"(\\.|([[:alnum:]_]+\\.)*${folder##*/})\"\n"
    "    test \"$name\" = __init__ || { ! grep -q __main__ -- \"$1\" &&\n"
    "        grep -Eqs --exclude=\"$name.py\" -e \"^ *import +$name( |,|$)\" \\\n"
    "            -e \"^ *from +($package\\.?)?$name +import\" \\\n"
    "            -e \"^ *from +$package +import +([[:alnum:]_]+, *)*$name( |,|$)\" \\\n"
    "            -- \"$folder\"/*.py; }\n"
    "}\n"
    "IFS=; pattern=$1; test ! -d \"$1\" || pattern=\"${1%/}/*.py\"\n"
    "for path in $pattern; do\n"
    "    if test -f \"$path\" && test \"${path%.py}\" != \"$path\" && ! is_module \"$path\"\n"
    "    then printf '%s\\0' \"$path\" || exit; fi\n"
    "done >\"$2\"";

#define VENV_PYTHON ".kernelpace-venv/bin/python"

/* By their paths in the checkout. The side's own shell looks for them, since a link there leads
 * somewhere else for us. */
static kp_status find_files(kp_strings *out, kp_arena *arena, const job_side *side,
                            const observer *watcher, const char *lister, const char *pattern,
                            kp_error *err)
{
    const char *path = kp_sprintf(arena, "%s/listing", side->scratch_dir);
    const char *argv[] = {pattern, sandbox_inside(arena, side->box, path), NULL};
    child_spec spec = {.command = lister,
                       .argv = argv,
                       .dir = side->checkout,
                       .env = &side->env,
                       .watcher = watcher,
                       .box = side->box};
    child *process;
    KP_TRY(child_start(&process, arena, &spec, err));
    kp_status status = child_wait(process, LISTING_TIMEOUT_MS, err);
    KP_TRY(child_is_to_blame(status) ? kp_context(err, status, "looking for %s", pattern) : status);

    kp_str listing;
    if (kp_file_read(&listing, arena, path, LISTING_LIMIT_BYTES, err) != KP_OK)
        return KP_FAILED;
    for (size_t at = 0; at < listing.size; at += strlen(listing.data + at) + 1)
        *KP_PUSH(arena, out) = listing.data + at;
    return KP_OK;
}

static kp_status add_suite(kp_suites *suites, kp_arena *arena, kp_suite suite, kp_error *err)
{
    for (size_t i = 0; i < suites->count; i++)
        if (kp_equal(suites->items[i].name, suite.name))
            return kp_fail(err, KP_FAILED, "two suites are named \"%s\" (lines %zu and %zu of %s)",
                           suite.name, suites->items[i].line, suite.line, KP_CONFIG_FILE);
    *KP_PUSH(arena, suites) = suite;
    return KP_OK;
}

static kp_status expand(kp_suites *out, kp_arena *arena, const job_side *side,
                        const observer *watcher, kp_suite suite, kp_error *err)
{
    bool is_python = kp_equal(suite.tool, tool_python.name);
    kp_strings paths = {0}, venv = {0};
    KP_TRY(find_files(&paths, arena, side, watcher, is_python ? list_scripts : list_executables,
                      suite.each, err));
    if (paths.count == 0)
        return kp_fail(err, KP_FAILED, "no %s fits %s (line %zu of %s)",
                       is_python ? "Python script" : "executable", suite.each, suite.line,
                       KP_CONFIG_FILE);
    if (is_python)
        KP_TRY(find_files(&venv, arena, side, watcher, list_executables, VENV_PYTHON, err));
    const char *interpreter = !is_python ? "" : venv.count ? VENV_PYTHON " " : "python3 ";
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *slash = strrchr(path, '/');
        suite.name = slash ? slash + 1 : path;
        suite.run = kp_sprintf(arena, "%s./%s", interpreter, child_quote(arena, path));
        KP_TRY(add_suite(out, arena, suite, err));
    }
    return KP_OK;
}

/* A process of its own for each benchmark would cost a Python suite far more than its times do. */
static void take_memory_from_times(kp_suite *suite, kp_arena *arena)
{
    const tool *driver;
    kp_error unknown;
    if (tool_find(&driver, suite, &unknown) != KP_OK || !driver->is_on_python_harness)
        return;
    kp_strings others = {0};
    for (size_t i = 0; i < suite->counters.count; i++)
        if (!kp_equal(suite->counters.items[i], KP_PEAK_MEMORY))
            *KP_PUSH(arena, &others) = suite->counters.items[i];
    suite->times_give_memory = others.count < suite->counters.count;
    suite->counters = others;
}

kp_status suites_expand(kp_suites *out, kp_arena *arena, const job_side *side,
                        const observer *watcher, kp_error *err)
{
    const kp_suites *written = &side->config.suites;
    for (size_t i = 0; i < written->count; i++) {
        kp_suite suite = written->items[i];
        take_memory_from_times(&suite, arena);
        KP_TRY(suite.each ? expand(out, arena, side, watcher, suite, err)
                          : add_suite(out, arena, suite, err));
    }
    return KP_OK;
}
