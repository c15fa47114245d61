#include "runner/explain/inspection.h"

#include "core/base/file.h"
#include "core/binaries/binary.h"

#include <stdio.h>
#include <string.h>

static const size_t binary_limit_bytes = (size_t)2 << 30;

typedef struct {
    kp_binary contents;
    const char *trouble; /* Why some or all of its kernels are missing; may be NULL. */
} binary;

/* A suite's program may well be a script. */
static bool is_elf(const char *path)
{
    char magic[4];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return true; /* Reading it will say why not. */
    bool found = fread(magic, sizeof magic, 1, file) == 1 && !memcmp(magic, "\177ELF", 4);
    fclose(file);
    return found;
}

static const binary *read_binary(inspector *reader, const char *path)
{
    binary *found = kp_map_get(&reader->by_path, path);
    if (found)
        return found;
    found = KP_NEW(reader->arena, binary, 1);
    kp_map_put(&reader->by_path, reader->arena, kp_strdup(reader->arena, path), found);
    kp_arena scratch = {0};
    kp_str contents;
    kp_error err;
    if (kp_file_read(&contents, &scratch, path, binary_limit_bytes, &err) != KP_OK ||
        kp_binary_read(&found->contents, reader->arena, contents, &err) != KP_OK)
        *found = (binary){.trouble = kp_strdup(reader->arena, err.message)};
    else if (found->contents.unfamiliar)
        found->trouble = "some of its GPU code is in a form that this version cannot read";
    else if (found->contents.uncompiled && found->contents.kernels.count == 0)
        found->trouble = "it has only PTX or LTO code; build it for an architecture";
    kp_arena_free(&scratch);
    return found;
}

typedef struct {
    inspector *reader;
    const suite_ledger *suite;
    kp_warnings *warnings;
    kp_arena *arena;
    suite_kernels found;
    kp_map seen[KP_SIDES];
} visit;

/* Two binaries may each have a kernel of one symbol. They are told apart by their order. */
static void add_kernel(visit *v, kp_side side, kp_kernel kernel)
{
    kp_arena *arena = v->reader->arena;
    const char *key = kp_sprintf(arena, "%s %s", kernel.arch, kernel.symbol);
    size_t *copies = kp_map_get(&v->seen[side], key);
    if (copies)
        kernel.symbol = kp_sprintf(arena, "%s (%zu)", kernel.symbol, ++*copies + 1);
    else
        kp_map_put(&v->seen[side], arena, key, KP_NEW(arena, size_t, 1));
    *KP_PUSH(arena, &v->found.sides[side]) = kernel;
}

/* `path` is NULL if there is no such file. */
static void add_binary(visit *v, kp_side side, const char *name, const char *path)
{
    const binary *read = path ? read_binary(v->reader, path) : NULL;
    if (!read || read->trouble) {
        v->found.whole = false;
        kp_warn(v->warnings, v->arena, "kernels_unread",
                "The kernels of %s, in the suite %s, were not all compared. On the %s: %s", name,
                v->suite->name, kp_side_names[side],
                read ? read->trouble : "the build left no such file");
    }
    for (size_t i = 0; read && i < read->contents.kernels.count; i++)
        add_kernel(v, side, read->contents.kernels.items[i]);
}

static void add_named(visit *v, kp_side side, const kp_strings *names)
{
    kp_arena *scratch = v->reader->arena;
    const tool_target *target = &v->suite->targets[side];
    const char *checkout = tool_path(scratch, target, target->checkout);
    for (size_t i = 0; i < names->count; i++) {
        const char *path = kp_sprintf(scratch, "%s/%s", checkout, names->items[i]);
        add_binary(v, side, names->items[i], sandbox_resolve(scratch, target->box, path));
    }
}

/* The paths were resolved after the survey, and the benchmarks have run since. */
static void add_loaded(visit *v, kp_side side)
{
    kp_arena *scratch = v->reader->arena;
    const tool_target *target = &v->suite->targets[side];
    const kp_strings *paths = &v->suite->binaries[side];
    for (size_t i = 0; i < paths->count; i++) {
        const char *inside = tool_path(scratch, target, paths->items[i]);
        const char *path = sandbox_resolve(scratch, target->box, inside);
        if (!path || is_elf(path))
            add_binary(v, side, strrchr(inside, '/') + 1, path);
    }
}

/* A program that failed may not have come to load its libraries. */
static void doubt_loaded(visit *v, kp_side side)
{
    const suite_ledger *suite = v->suite;
    if (!suite->failure[side] ||
        suite->binaries[side].count >= suite->binaries[kp_other(side)].count ||
        v->found.sides[kp_other(side)].count == 0)
        return;
    v->found.whole = false;
    kp_warn(v->warnings, v->arena, "kernels_unread",
            "The suite %s failed on the %s, and some of its libraries' kernels were not compared. "
            "Name them with inspect.",
            suite->name, kp_side_names[side]);
}

suite_kernels inspect_suite(inspector *reader, const suite_ledger *suite, kp_warnings *warnings,
                            kp_arena *arena)
{
    visit v = {reader, suite, warnings, arena, .found.whole = true};
    /* The head decides, or the commit that adds the key would seem to change every kernel. */
    const kp_strings *named = &suite->targets[KP_HEAD].suite->inspect;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const kp_strings *own = &suite->targets[side].suite->inspect;
        if (named->count)
            add_named(&v, side, own->count ? own : named);
        else
            add_loaded(&v, side);
    }
    for (kp_side side = 0; !named->count && side < KP_SIDES; side++)
        doubt_loaded(&v, side);
    if (named->count && v.found.whole &&
        v.found.sides[KP_BASE].count + v.found.sides[KP_HEAD].count == 0)
        kp_warn(warnings, arena, "kernels_unread",
                "What inspect names in the suite %s holds no compiled kernels on either side.",
                suite->name);
    return v.found;
}
