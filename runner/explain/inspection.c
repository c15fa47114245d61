#include "runner/explain/inspection.h"

#include "core/files/kernel_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const off_t binary_limit_bytes = (off_t)2 << 30;

typedef struct {
    kp_binary contents;
    const char *trouble; /* Why some or all of its kernels are missing; may be NULL. */
} binary;

static const binary *read_binary(inspector *reader, const char *path)
{
    binary *found = kp_map_get(&reader->by_path, path);
    if (found)
        return found;
    found = KP_NEW(reader->arena, binary, 1);
    kp_map_put(&reader->by_path, reader->arena, kp_strdup(reader->arena, path), found);
    struct stat info;
    kp_error err;
    if (stat(path, &info) == 0 && info.st_size > binary_limit_bytes)
        found->trouble = "it is larger than 2 GiB";
    else if (kp_kernel_file_read(&found->contents, reader->arena, path, &err) != KP_OK)
        found->trouble =
            kp_strdup(reader->arena,
                      kp_after(err.message, path) ? err.message + strlen(path) + 2 : err.message);
    else if (found->contents.unfamiliar)
        found->trouble = "some of its GPU code is in a form that this version cannot read";
    else if (found->contents.uncompiled && found->contents.kernels.count == 0)
        found->trouble = "it has only PTX or LTO code; build it for an architecture";
    return found;
}

typedef struct {
    inspector *reader;
    const inspected_suite *suite;
    kp_warnings *warnings;
    kp_arena *arena;
    suite_kernels found;
    kp_map seen[KP_SIDES];
} visit;

static const char *suite_name(const visit *v)
{
    return v->suite->written[KP_HEAD]->name;
}

static void add_kernel(visit *v, kp_side side, const kp_kernel *kernel, const char *program)
{
    kp_arena *arena = v->reader->arena;
    const char *identity = kp_kernel_identity(arena, kernel);
    kp_strings *holders = kp_map_get(&v->seen[side], identity);
    if (!holders) {
        kp_map_put(&v->seen[side], arena, identity, holders = KP_NEW(arena, kp_strings, 1));
        *KP_PUSH(arena, &v->found.sides[side]) = *kernel;
    }
    if (program)
        *KP_PUSH(arena, holders) = program;
}

/* `path` is NULL if there is no such file. */
static void add_binary(visit *v, kp_side side, const char *name, const char *path)
{
    const binary *read = path ? read_binary(v->reader, path) : NULL;
    if (!read || read->trouble)
        v->found.trouble =
            kp_warn(v->warnings, v->arena, "kernels_unread",
                    "The kernels of %s, in the suite %s, were not all compared. On the %s: %s",
                    name, suite_name(v), kp_side_names[side],
                    read ? read->trouble : "the build left no such file")
                ->message;
    bool is_program = !kp_ends_with(name, ".o") && !kp_ends_with(name, ".cubin");
    for (size_t i = 0; read && i < read->contents.kernels.count; i++)
        add_kernel(v, side, &read->contents.kernels.items[i], is_program ? name : NULL);
    v->found.programs += side == KP_HEAD && is_program && read && read->contents.kernels.count;
}

/* Empty unless the name is of a folder that lies in the checkout, wherever its links lead. */
static kp_strings files_of_folder(kp_arena *arena, const char *checkout, const char *name)
{
    char *top = realpath(checkout, NULL);
    char *real = realpath(kp_sprintf(arena, "%s/%s", checkout, name), NULL);
    struct stat info;
    const char *rest = top && real ? kp_after(real, top) : NULL;
    kp_strings names = {0};
    if (rest && *rest == '/' && stat(real, &info) == 0 && S_ISDIR(info.st_mode))
        names = kp_kernel_files_in(arena, real);
    for (size_t i = 0; i < names.count; i++)
        names.items[i] += strlen(top) + 1;
    free(top);
    free(real);
    return names;
}

static const char *find_file(const visit *v, kp_side side, const char *name)
{
    kp_arena *arena = v->reader->arena;
    const job_side *built = &v->reader->sides[side];
    const char *checkout = sandbox_inside(arena, built->box, built->checkout);
    return sandbox_resolve(arena, built->box, kp_sprintf(arena, "%s/%s", checkout, name));
}

static void add_named(visit *v, kp_side side, const kp_strings *names, bool may_be_absent)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i], *path = find_file(v, side, name);
        kp_strings inside =
            files_of_folder(v->reader->arena, v->reader->sides[side].checkout, name);
        for (size_t j = 0; j < inside.count; j++)
            add_binary(v, side, inside.items[j], find_file(v, side, inside.items[j]));
        if (path || (inside.count == 0 && !may_be_absent))
            add_binary(v, side, name, path);
    }
}

/* The paths were found while the benchmarks ran, and those have run on since. */
static void add_loaded(visit *v, kp_side side, const kp_strings *paths)
{
    kp_arena *scratch = v->reader->arena;
    const sandbox *box = v->reader->sides[side].box;
    for (size_t i = 0; i < paths->count; i++) {
        const char *inside = sandbox_inside(scratch, box, paths->items[i]);
        const char *path = sandbox_resolve(scratch, box, inside);
        /* A suite's program may well be a script. */
        if (!path || kp_file_can_hold_kernels(path))
            add_binary(v, side, strrchr(inside, '/') + 1, path);
    }
}

/* A program that failed may not have come to load its libraries. */
static void doubt_loaded(visit *v, kp_side side)
{
    const suite_ledger *suite = v->suite->ledger;
    if (!suite->failure[side] ||
        suite->binaries[side].count >= suite->binaries[kp_other(side)].count ||
        v->found.sides[kp_other(side)].count == 0)
        return;
    v->found.trouble =
        kp_warn(
            v->warnings, v->arena, "kernels_unread",
            "The suite %s failed on the %s, and some of its libraries' kernels were not compared. "
            "Name them with inspect.",
            suite->name, kp_side_names[side])
            ->message;
}

suite_kernels inspect_suite(inspector *reader, const inspected_suite *suite, kp_warnings *warnings,
                            kp_arena *arena)
{
    visit v = {reader, suite, warnings, arena, .found.trouble = NULL};
    const suite_ledger *ledger = suite->ledger;
    /* The head decides, or the commit that adds the key would seem to change every kernel. */
    const kp_strings *named = &suite->written[KP_HEAD]->inspect;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const kp_strings *own = &suite->written[side]->inspect;
        if (named->count)
            add_named(&v, side, own->count ? own : named, side == KP_BASE && suite->is_new);
        else if (ledger)
            add_loaded(&v, side, &ledger->binaries[side]);
        if (ledger)
            add_loaded(&v, side, &ledger->cubins[side].paths);
    }
    /* A head cannot get past the gate by naming less. */
    const kp_suite *base = suite->written[KP_BASE];
    for (kp_side side = 0; base->fail_on.count && side < KP_SIDES; side++)
        if (side == KP_HEAD ? base != suite->written[KP_HEAD] : named->count == 0)
            add_named(&v, side, &base->inspect, true);
    for (kp_side side = 0; ledger && !named->count && side < KP_SIDES; side++)
        doubt_loaded(&v, side);
    if (named->count && !v.found.trouble && v.found.sides[KP_HEAD].count == 0)
        v.found.trouble =
            kp_warn(warnings, arena, "kernels_unread",
                    "What inspect names in the suite %s holds no compiled kernels on %s.",
                    suite_name(&v), v.found.sides[KP_BASE].count ? "the head" : "either side")
                ->message;
    v.found.holders = v.seen[KP_HEAD];
    return v.found;
}
