#include "runner/measure/tuning.h"

#include "core/base/file.h"
#include "runner/measure/isolation.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FACT_PREFIX "tuning."
enum { CHOICE_LIMIT_BYTES = 16 << 20, MOST_SHOWN = 10 };

/* A choice is the file CACHE/FOLDER/FILE in a side's cache. Its path is a hash of the kernel,
 * except in inductor/cache, where one file has the choices of all matrix products. */
typedef struct {
    const char *cache, *folder_pattern, *file_pattern;
    const char *compiled_patterns[2]; /* The entries of CACHE that have choices built in. */
} choice_place;

static const choice_place places[] = {
    {"triton", "*", "*.autotune.json", {NULL}},
    {"inductor", "??", "*.best_config", {"fxgraph", "aotautograd"}},
    {"inductor", "cache", "*", {"fxgraph", "aotautograd"}},
    {"jax", "xla_gpu_per_fusion_autotune_cache_dir", "*", {"*-cache", "*-atime"}},
};

/* The code under test wrote these folders, and we use them with our own rights. So no part of a
 * path may be a link. */
static bool is_plain(const char *path, mode_t type)
{
    char real[PATH_MAX];
    struct stat info;
    return realpath(path, real) && kp_equal(real, path) && lstat(path, &info) == 0 &&
           (info.st_mode & S_IFMT) == type;
}

static kp_strings entries_like(kp_arena *arena, const char *folder, const char *pattern)
{
    kp_strings found = {0};
    if (!pattern || !is_plain(folder, S_IFDIR))
        return found;
    kp_strings all = kp_folder_entries(arena, folder);
    for (size_t i = 0; i < all.count; i++)
        if (fnmatch(pattern, all.items[i] + strlen(folder) + 1, 0) == 0)
            *KP_PUSH(arena, &found) = all.items[i];
    return found;
}

static bool read_choice(kp_str *out, kp_arena *arena, const char *path)
{
    kp_error unread;
    return is_plain(path, S_IFREG) &&
           kp_file_read(out, arena, path, CHOICE_LIMIT_BYTES, &unread) == KP_OK;
}

/* False if there was nothing to change. A head that makes its cache unwritable keeps its choice,
 * which cannot slow the base. */
static bool replace_choice(const char *of_head, const char *of_base)
{
    kp_arena scratch = {0};
    kp_str wanted, there;
    kp_error unwritten;
    bool differs = read_choice(&wanted, &scratch, of_base) &&
                   read_choice(&there, &scratch, of_head) &&
                   (there.size != wanted.size || memcmp(there.data, wanted.data, there.size) != 0);
    bool replaced = differs && kp_file_write_scratch(of_head, wanted, &unwritten) == KP_OK;
    kp_arena_free(&scratch);
    return replaced;
}

static kp_status share_place(size_t *replaced, kp_arena *arena, const choice_place *place,
                             const job_side sides[KP_SIDES], kp_error *err)
{
    const char *caches[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++) {
        char folder[PATH_MAX];
        if (!realpath(sides[side].folder, folder))
            return kp_fail_errno(err, "cannot find %s", sides[side].folder);
        caches[side] = kp_sprintf(arena, "%s/cache/%s", folder, place->cache);
    }
    size_t before = *replaced;
    kp_strings folders = entries_like(arena, caches[KP_HEAD], place->folder_pattern);
    for (size_t i = 0; i < folders.count; i++) {
        kp_strings files = entries_like(arena, folders.items[i], place->file_pattern);
        for (size_t j = 0; j < files.count; j++) {
            const char *name = kp_after(files.items[j], caches[KP_HEAD]);
            *replaced +=
                replace_choice(files.items[j], kp_sprintf(arena, "%s%s", caches[KP_BASE], name));
        }
    }
    for (size_t i = 0; *replaced > before && i < KP_COUNT(place->compiled_patterns); i++) {
        kp_strings stale = entries_like(arena, caches[KP_HEAD], place->compiled_patterns[i]);
        for (size_t j = 0; j < stale.count; j++)
            KP_TRY(kp_file_remove(stale.items[j], err));
    }
    return KP_OK;
}

/* Unrecorded. It compiles with the new choices, and says which it now uses. */
static kp_status run_head_again(kp_properties *environment, scheduler *s, kp_arena *scratch,
                                suite_ledger *suite, const ledger_entries *tried, kp_error *err)
{
    kp_results wanted = {0};
    for (size_t i = 0; i < tried->count; i++) {
        ledger_entry *entry = tried->items[i];
        entry->sides[KP_HEAD].pairs.count = entry->sides[KP_HEAD].figures.samples.count = 0;
        if (entry_runs_on(entry, KP_HEAD) && !entry->ignored && !entry->failures[KP_HEAD])
            *KP_PUSH(scratch, &wanted.benchmarks) = entry->sides[KP_HEAD];
    }
    isolation run = {suite,         KP_HEAD, &suite->targets[KP_HEAD],
                     &s->selection, scratch, .crash = NULL};
    int allowance = suite->isolation_left;
    suite->isolation_left = 0; /* The pairs will find what is behind a crash. */
    KP_TRY(isolation_run(&run, wanted.benchmarks.items, wanted.benchmarks.count, err));
    suite->isolation_left = allowance;
    kp_properties_merge(environment, s->arena, &run.results.environment);
    return KP_OK;
}

static kp_status give_base_choices(scheduler *s, kp_arena *scratch, suite_ledger *suite,
                                   const ledger_entries *tried, kp_error *err)
{
    size_t replaced = 0;
    for (size_t i = 0; i < KP_COUNT(places); i++)
        KP_TRY(share_place(&replaced, scratch, &places[i], s->sides, err));
    if (replaced == 0)
        return KP_OK;
    observer_note(s->watcher, "%s: the head takes %zu of the base's autotuning choices",
                  suite->name, replaced);
    return run_head_again(&s->measurement->runs[KP_HEAD].results.environment, s, scratch, suite,
                          tried, err);
}

/* A suite can have more choices than a run's environment may have keys. */
static kp_properties take_facts(kp_arena *arena, kp_properties *environment)
{
    kp_properties taken = {0};
    size_t kept = 0;
    for (size_t i = 0; i < environment->count; i++) {
        kp_property fact = environment->items[i];
        const char *kernel = kp_after(fact.key, FACT_PREFIX);
        if (kernel)
            *KP_PUSH(arena, &taken) = (kp_property){kernel, fact.value};
        else
            environment->items[kept++] = fact;
    }
    environment->count = kept;
    return taken;
}

static void warn_of_differences(kp_measurement *measurement, kp_arena *arena, kp_arena *scratch,
                                const char *suite_name)
{
    kp_properties base = take_facts(scratch, &measurement->runs[KP_BASE].results.environment);
    kp_properties head = take_facts(scratch, &measurement->runs[KP_HEAD].results.environment);
    kp_buf shown = {.arena = scratch};
    size_t count = 0;
    for (size_t i = 0; i < base.count; i++) {
        const kp_property *before = &base.items[i];
        const char *after = kp_properties_get(&head, before->key);
        bool differs = after && !kp_equal(before->value, after);
        count += differs;
        if (differs && count <= MOST_SHOWN)
            kp_buf_printf(&shown, "\n%.300s\n  base: %.300s\n  head: %.300s", before->key,
                          before->value, after);
    }
    if (count)
        kp_warn(&measurement->warnings, arena, "tuning_differs",
                "In the suite %s, the sides differ in %zu of Triton's autotuning choices, so a "
                "change may come from the choice and not from the code.%s",
                suite_name, count, kp_buf_text(&shown));
}

kp_status tuning_share(scheduler *s, suite_ledger *suite, const ledger_entries *tried,
                       kp_error *err)
{
    kp_arena scratch = {0};
    bool has_both_sides = suite->tools[KP_BASE] && suite->tools[KP_HEAD];
    /* Another choice may be just what a new release of the compiler does wrong. */
    bool is_shared = has_both_sides && !request_has_setups(s->request);
    kp_status status = is_shared ? give_base_choices(s, &scratch, suite, tried, err) : KP_OK;
    warn_of_differences(s->measurement, s->arena, &scratch, suite->name);
    kp_arena_free(&scratch);
    return status;
}
