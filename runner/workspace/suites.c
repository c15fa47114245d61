#include "runner/workspace/suites.h"

#include "core/base/file.h"
#include "runner/sandbox/child.h"

#include <string.h>

enum { LISTING_LIMIT_BYTES = 1 << 20, LISTING_TIMEOUT_MS = 60000 };

/* By their paths in the checkout. The side's own shell looks for them, since a link there leads
 * somewhere else for us. */
static kp_status find_executables(kp_strings *out, kp_arena *arena, const job_side *side,
                                  const observer *watcher, const char *pattern, kp_error *err)
{
    const char *path = kp_sprintf(arena, "%s/executables", side->scratch_dir);
    const char *argv[] = {pattern, sandbox_inside(arena, side->box, path), NULL};
    child_spec spec = {.command = "IFS=; for path in $1; do "
                                  "if test -f \"$path\" && test -x \"$path\"; "
                                  "then printf '%s\\0' \"$path\" || exit; fi; done >\"$2\"",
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

kp_status suites_expand(kp_suites *out, kp_arena *arena, const job_side *side,
                        const observer *watcher, kp_error *err)
{
    const kp_suites *written = &side->config.suites;
    for (size_t i = 0; i < written->count; i++) {
        kp_suite suite = written->items[i];
        if (!suite.each) {
            KP_TRY(add_suite(out, arena, suite, err));
            continue;
        }
        kp_strings paths = {0};
        KP_TRY(find_executables(&paths, arena, side, watcher, suite.each, err));
        if (paths.count == 0)
            return kp_fail(err, KP_FAILED, "no executable fits %s (line %zu of %s)", suite.each,
                           suite.line, KP_CONFIG_FILE);
        for (size_t j = 0; j < paths.count; j++) {
            const char *path = paths.items[j], *slash = strrchr(path, '/');
            suite.name = slash ? slash + 1 : path;
            suite.run = kp_sprintf(arena, "./%s", child_quote(arena, path));
            KP_TRY(add_suite(out, arena, suite, err));
        }
    }
    return KP_OK;
}
