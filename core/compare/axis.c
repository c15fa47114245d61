#include "core/compare/axis.h"

#include "core/base/map.h"
#include "core/compare/axis_names.h"
#include "core/model/note.h"

#include <string.h>

enum { MOST_LISTED = 20, MOST_NAMED = 3 };

typedef struct {
    const char *name; /* NULL for words of the benchmarks' names. */
    const char *values[KP_SIDES];
} axis;

typedef struct candidate {
    const kp_result *result;
    kp_blanks blanks[KP_SIDES];
    struct candidate *partners[KP_SIDES]; /* With this one as that side. */
} candidate;

/* Texts without repeats, in their order. */
typedef struct {
    kp_strings list;
    kp_map seen;
} text_set;

static void set_add(text_set *set, kp_arena *arena, const char *text)
{
    if (text && !kp_map_get(&set->seen, text)) {
        kp_map_put(&set->seen, arena, text, set);
        *KP_PUSH(arena, &set->list) = text;
    }
}

static const char *listed(kp_arena *arena, kp_strings list, size_t most)
{
    kp_buf text = {.arena = arena};
    for (size_t i = 0; i < list.count && i < most; i++)
        kp_buf_printf(&text, "%s%.200s", i ? ", " : "", list.items[i]);
    if (list.count > most)
        kp_buf_printf(&text, " and %zu more", list.count - most);
    return kp_buf_text(&text);
}

static kp_strings axes_of(kp_arena *arena, const kp_results *results)
{
    text_set names = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        for (size_t k = 0; k < results->benchmarks.items[i].params.count; k++)
            set_add(&names, arena, results->benchmarks.items[i].params.items[k].key);
    return names.list;
}

static kp_strings values_of(kp_arena *arena, const kp_results *results, const char *name)
{
    text_set values = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        set_add(&values, arena, kp_axis_value(arena, &results->benchmarks.items[i], name));
    return values.list;
}

static kp_strings words_of(kp_arena *arena, const kp_results *results)
{
    text_set words = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        const char *name = results->benchmarks.items[i].id.name;
        for (const char *at = name, *start; *at; at += *at != '\0') {
            for (start = at; kp_in_word(name, at);)
                at++;
            if (at > start)
                set_add(&words, arena, kp_str_copy(arena, (kp_str){start, (size_t)(at - start)}));
        }
    }
    return words.list;
}

/* Ends a message that says what is not there. */
static const char *what_there_is(kp_arena *arena, const kp_results *results)
{
    kp_strings axes = axes_of(arena, results);
    if (axes.count == 0)
        return kp_sprintf(arena, "It has no axes, and the words of its names are %s",
                          listed(arena, words_of(arena, results), (size_t)2 * MOST_LISTED));
    kp_buf text = {.arena = arena};
    kp_buf_puts(&text, "Its axes are:");
    for (size_t i = 0; i < axes.count && i < MOST_LISTED; i++)
        kp_buf_printf(&text, "\n  %.200s: %s", axes.items[i],
                      listed(arena, values_of(arena, results, axes.items[i]), MOST_LISTED / 2));
    return kp_buf_text(&text);
}

static kp_status refuse_value(kp_arena *arena, const kp_run *whole, const axis *along,
                              const char *value, kp_error *err)
{
    if (!along->name)
        return kp_fail(err, KP_INVALID, "no name in %s has the word \"%s\". %s", whole->file, value,
                       what_there_is(arena, &whole->results));
    kp_strings values = values_of(arena, &whole->results, along->name);
    if (values.count == 0)
        return kp_fail(err, KP_INVALID, "%s has no axis \"%s\". %s", whole->file, along->name,
                       what_there_is(arena, &whole->results));
    return kp_fail(err, KP_INVALID, "%s is never \"%s\" in %s; its values are %s", along->name,
                   value, whole->file, listed(arena, values, MOST_LISTED));
}

/* A value may hold commas, so of several the one that parts two known values counts. */
static kp_status parse_axis(axis *out, kp_arena *arena, const kp_results *results, const char *text,
                            kp_error *err)
{
    size_t size = strcspn(text, "=,");
    *out = (axis){.name = text[size] == '=' ? kp_str_copy(arena, (kp_str){text, size}) : NULL};
    const char *values = out->name ? text + size + 1 : text;
    for (const char *comma = values; (comma = strchr(comma, ',')); comma++) {
        const char *base = kp_str_copy(arena, (kp_str){values, (size_t)(comma - values)});
        bool better = !out->values[KP_BASE];
        for (size_t i = 0; !better && out->name && i < results->benchmarks.count; i++)
            better = kp_axis_blanks(arena, &results->benchmarks.items[i], out->name, base).count;
        if (better)
            *out = (axis){out->name, {base, comma + 1}};
    }
    if (!out->values[KP_BASE] || !*out->values[KP_BASE] || !*out->values[KP_HEAD])
        return kp_fail(err, KP_INVALID, "--axis must be NAME=BASE,HEAD or BASE,HEAD. %s",
                       what_there_is(arena, results));
    if (kp_equal(out->values[KP_BASE], out->values[KP_HEAD]))
        return kp_fail(err, KP_INVALID, "--axis needs two different values");
    return KP_OK;
}

static kp_properties shared_params(kp_arena *arena, const kp_result *a, const kp_result *b)
{
    kp_properties shared = {0};
    for (size_t i = 0; i < a->params.count; i++)
        if (kp_equal(a->params.items[i].value,
                     kp_properties_get(&b->params, a->params.items[i].key)))
            *KP_PUSH(arena, &shared) = a->params.items[i];
    return shared;
}

static void add_pair(kp_measurement *out, kp_arena *arena, candidate *base, candidate *head,
                     const kp_blank *blank)
{
    base->partners[KP_BASE] = head;
    head->partners[KP_HEAD] = base;
    kp_properties params = shared_params(arena, base->result, head->result);
    for (kp_side side = 0; side < KP_SIDES; side++) {
        kp_result *result = KP_PUSH(arena, &out->runs[side].results.benchmarks);
        *result = *(side == KP_BASE ? base : head)->result;
        result->id.suite = blank->suite;
        result->id.name = blank->name;
        result->params = params;
        if (!kp_equal(base->result->group, head->result->group))
            result->group = NULL;
    }
}

static kp_status refuse_choice(const candidate *one, const candidate *a, const candidate *b,
                               kp_error *err)
{
    return kp_fail(err, KP_INVALID,
                   "%.300s could be compared with %.300s or with %.300s; say which axis is meant, "
                   "as in --axis NAME=BASE,HEAD",
                   one->result->id.name, a->result->id.name, b->result->id.name);
}

static kp_status find_partner(kp_measurement *out, kp_arena *arena, const axis *along,
                              const kp_map *heads, candidate *base, kp_error *err)
{
    for (size_t i = 0; i < base->blanks[KP_BASE].count; i++) {
        const kp_blank *blank = &base->blanks[KP_BASE].items[i];
        candidate *head = kp_map_get(heads, blank->key), *known = base->partners[KP_BASE];
        const candidate *rival = kp_map_get(heads, kp_sprintf(arena, "rival %s", blank->key));
        if (!head || head == known || (known && along->name))
            continue;
        if (known || rival)
            return refuse_choice(base, known ? known : rival, head, err);
        if (head->partners[KP_HEAD])
            return refuse_choice(head, head->partners[KP_HEAD], base, err);
        add_pair(out, arena, base, head, blank);
    }
    return KP_OK;
}

static kp_map heads_by_key(kp_arena *arena, candidate *all, size_t count)
{
    kp_map heads = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < all[i].blanks[KP_HEAD].count; k++) {
            const char *key = all[i].blanks[KP_HEAD].items[k].key;
            const candidate *first = kp_map_get(&heads, key);
            if (first != &all[i])
                kp_map_put(&heads, arena, first ? kp_sprintf(arena, "rival %s", key) : key,
                           &all[i]);
        }
    }
    return heads;
}

static const char *side_text(kp_arena *arena, const axis *along, kp_side side)
{
    return along->name ? kp_sprintf(arena, "%s=%s", along->name, along->values[side])
                       : along->values[side];
}

/* A grid need not be full, so these are not new or removed. A failure stays, and fails. */
static void leave_out_singles(kp_measurement *out, kp_arena *arena, const axis *along,
                              const candidate *all, size_t count, kp_side side)
{
    kp_strings names = {0};
    for (size_t i = 0; i < count; i++) {
        if (!all[i].blanks[side].count || all[i].partners[KP_BASE] || all[i].partners[KP_HEAD])
            continue;
        if (side == KP_HEAD && all[i].result->status == KP_RESULT_FAILED)
            *KP_PUSH(arena, &out->runs[side].results.benchmarks) = *all[i].result;
        else
            *KP_PUSH(arena, &names) = all[i].result->id.name;
    }
    if (names.count)
        kp_warn(&out->warnings, arena, "no_partner", "Left out, for lack of a partner with %s: %s.",
                side_text(arena, along, kp_other(side)), listed(arena, names, MOST_NAMED));
}

static void start_runs(kp_measurement *out, kp_arena *arena, const kp_run *whole, const axis *along)
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        out->runs[side] = (kp_run){
            .file = kp_sprintf(arena, "%s (%s)", whole->file, side_text(arena, along, side)),
            .results.environment = whole->results.environment};
}

kp_status kp_axis_split(kp_measurement *out, kp_arena *arena, const kp_run *whole, const char *text,
                        kp_error *err)
{
    axis along;
    KP_TRY(parse_axis(&along, arena, &whole->results, text, err));
    size_t count = whole->results.benchmarks.count;
    candidate *all = KP_NEW(arena, candidate, count);
    for (kp_side side = 0; side < KP_SIDES; side++) {
        bool occurs = false;
        for (size_t i = 0; i < count; i++) {
            all[i].result = &whole->results.benchmarks.items[i];
            all[i].blanks[side] =
                kp_axis_blanks(arena, all[i].result, along.name, along.values[side]);
            occurs = occurs || all[i].blanks[side].count;
        }
        if (!occurs)
            return refuse_value(arena, whole, &along, along.values[side], err);
    }
    start_runs(out, arena, whole, &along);
    kp_map heads = heads_by_key(arena, all, count);
    for (size_t i = 0; i < count; i++)
        KP_TRY(find_partner(out, arena, &along, &heads, &all[i], err));
    if (out->runs[KP_BASE].results.benchmarks.count == 0)
        return kp_fail(err, KP_INVALID, "no two benchmarks of %s differ only in %s and %s. %s",
                       whole->file, side_text(arena, &along, KP_BASE),
                       side_text(arena, &along, KP_HEAD), what_there_is(arena, &whole->results));
    for (kp_side side = 0; side < KP_SIDES; side++)
        leave_out_singles(out, arena, &along, all, count, side);
    return KP_OK;
}

kp_status kp_axis_split_notes(kp_measurement *out, kp_arena *arena, const kp_run *whole,
                              kp_error *err)
{
    kp_strings notes = values_of(arena, &whole->results, KP_NOTE);
    if (notes.count != KP_SIDES)
        return kp_fail(
            err, KP_INVALID,
            "%s does not hold two matching lists, such as a before and an after, so give "
            "a second file or --axis. %s",
            whole->file, what_there_is(arena, &whole->results));
    kp_side first = kp_note_side(kp_str_of(notes.items[0]));
    kp_side second = kp_note_side(kp_str_of(notes.items[1]));
    bool reversed = first != second && (first == KP_HEAD || second == KP_BASE);
    axis along = {NULL, {notes.items[reversed], notes.items[!reversed]}};
    start_runs(out, arena, whole, &along);
    for (size_t i = 0; i < whole->results.benchmarks.count; i++) {
        kp_result result = whole->results.benchmarks.items[i];
        /* What has no note, such as a test that failed, happened in the later run. */
        bool is_base = kp_equal(kp_properties_get(&result.params, KP_NOTE), along.values[KP_BASE]);
        kp_note_remove(&result, arena);
        *KP_PUSH(arena, &out->runs[is_base ? KP_BASE : KP_HEAD].results.benchmarks) = result;
    }
    return KP_OK;
}
