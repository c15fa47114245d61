#include "cli/commands/upload/names.h"

#include "cli/search.h"

#include <string.h>

#define EXTENSION "\\.(json|csv|txt|log|out|md)$"
/* pytest-benchmark's --benchmark-autosave counts its files, and marks a changed checkout. */
#define AUTOSAVE "^[0-9]{4}_([0-9a-f]{40}|unversioned)|_uncommited-changes"
#define DATE                                                  \
    "[-_.]?20[2-9][0-9][-_.]?(0[1-9]|1[0-2])[-_.]?[0-3][0-9]" \
    "([-_T ]?[0-2][0-9][-_:.]?[0-5][0-9]([-_:.]?[0-5][0-9])?(Z|\\+[0-9:]{4,5})?)?"

enum { SHORTEST_ID = 7 };

/* Only ids that we know count when short, as "bf16f32" looks like one. */
static bool is_of_this_run(kp_arena *arena, const char *word, const origin *from, const ci_job *ci)
{
    const char *const commits[] = {from->commit.sha, from->measured};
    for (size_t i = 0; i < KP_COUNT(commits); i++)
        if (strlen(word) >= SHORTEST_ID &&
            (kp_after(commits[i], word) || (*word == 'g' && kp_after(commits[i], word + 1))))
            return true;
    bool is_unix_time = search_first(arena, "^1[7-9][0-9]{8}$", word, 0);
    return kp_is_sha(word) || is_unix_time || kp_equal(word, ci->run_id);
}

static const char *lasting(kp_arena *arena, const char *part, const origin *from, const ci_job *ci)
{
    search_matches words =
        search_all(arena, "([^0-9a-z]*)([0-9a-z]*)", search_remove(arena, AUTOSAVE, part));
    kp_buf kept = {.arena = arena};
    for (size_t i = 0; i < words.count; i++)
        if (!is_of_this_run(arena, words.items[i].groups[2], from, ci))
            kp_buf_puts(&kept, words.items[i].groups[0]);
    return search_remove(arena, "^[-_. ]+|[-_. ]+$",
                         search_remove(arena, DATE, kp_buf_text(&kept)));
}

/* The file's name, then its folders from the innermost. */
static kp_strings parts_of(kp_arena *arena, const char *path, const origin *from, const ci_job *ci)
{
    search_matches all = search_all(arena, "[^/]+", search_remove(arena, EXTENSION, path));
    kp_strings parts = {0};
    for (size_t i = all.count; i-- > 0;) {
        const char *part = lasting(arena, all.items[i].groups[0], from, ci);
        if (*part || parts.count == 0)
            *KP_PUSH(arena, &parts) = *part ? part : "results";
    }
    if (parts.count == 0)
        *KP_PUSH(arena, &parts) = "results";
    return parts;
}

static size_t shared_parts(const kp_strings *a, const kp_strings *b)
{
    size_t count = 0;
    while (count < a->count && count < b->count && kp_equal(a->items[count], b->items[count]))
        count++;
    return count;
}

kp_status names_of_files(kp_strings *out, kp_arena *arena, const kp_strings *paths,
                         const origin *from, const ci_job *ci, kp_error *err)
{
    kp_strings *parts = KP_NEW(arena, kp_strings, paths->count);
    for (size_t i = 0; i < paths->count; i++)
        parts[i] = parts_of(arena, paths->items[i], from, ci);
    *out = (kp_strings){0};
    for (size_t i = 0; i < paths->count; i++) {
        size_t needed = 1;
        for (size_t j = 0; j < paths->count; j++) {
            size_t shared = i == j ? 0 : shared_parts(&parts[i], &parts[j]);
            if (shared == parts[i].count && shared == parts[j].count)
                return kp_fail(
                    err, KP_INVALID,
                    "%s and %s would both be the suite \"%s\"; rename one, or leave it out",
                    paths->items[i], paths->items[j], parts[i].items[0]);
            needed = shared >= needed ? shared + 1 : needed;
        }
        kp_buf name = {.arena = arena};
        for (size_t k = needed < parts[i].count ? needed : parts[i].count; k-- > 0;)
            kp_buf_printf(&name, "%s%s", parts[i].items[k], k ? "/" : "");
        *KP_PUSH(arena, out) = kp_buf_text(&name);
    }
    return KP_OK;
}
