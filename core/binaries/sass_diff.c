/* How two builds of a kernel differ in their instructions. */
#include "core/binaries/sass.h"

#include "core/model/measurement.h"

typedef struct {
    kp_diff_line line;
    unsigned kinds;
    bool is_shown;
} surplus;

typedef KP_LIST(surplus *) surplus_list;

static const char *key_of(kp_arena *arena, const kp_instruction *each, bool with_place)
{
    return with_place && each->place ? kp_sprintf(arena, "%s\n%s", each->text, each->place)
                                     : each->text;
}

static int64_t *counter_at(kp_map *counters, kp_arena *arena, const char *key)
{
    int64_t *counter = kp_map_get(counters, key);
    if (!counter)
        kp_map_put(counters, arena, key, counter = KP_NEW(arena, int64_t, 1));
    return counter;
}

/* Leaves in each list the instructions that have no twin in the other. */
static void drop_twins(kp_sass left[KP_SIDES], kp_arena *arena, bool with_place)
{
    kp_map offered[KP_SIDES] = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        for (size_t i = 0; i < left[side].count; i++)
            ++*counter_at(&offered[side], arena, key_of(arena, &left[side].items[i], with_place));
    for (kp_side side = 0; side < KP_SIDES; side++) {
        kp_sass kept = {0};
        for (size_t i = 0; i < left[side].count; i++) {
            const char *key = key_of(arena, &left[side].items[i], with_place);
            if (--*counter_at(&offered[kp_other(side)], arena, key) < 0)
                *KP_PUSH(arena, &kept) = left[side].items[i];
        }
        left[side] = kept;
    }
}

static void find_places(kp_instructions *out, kp_arena *arena, kp_arena *scratch,
                        const kp_sass *unmatched)
{
    for (kp_instruction_kind kind = KP_FP64; kind < KP_INSTRUCTION_KINDS; kind++) {
        kp_map by_place = {0};
        const char *commonest = NULL;
        int64_t most = 0;
        for (size_t i = 0; i < unmatched->count; i++) {
            const kp_instruction *each = &unmatched->items[i];
            if (each->place && each->kinds >> kind & 1 &&
                ++*counter_at(&by_place, scratch, each->place) > most) {
                commonest = each->place;
                most++;
            }
        }
        out->places[kind] = kp_strdup(arena, commonest);
    }
}

static void gather(surplus_list *all, kp_arena *arena, const kp_sass *unmatched, int sign)
{
    kp_map known = {0};
    for (size_t i = 0; i < unmatched->count; i++) {
        const kp_instruction *each = &unmatched->items[i];
        const char *key = key_of(arena, each, true);
        surplus *line = kp_map_get(&known, key);
        if (!line) {
            line = *KP_PUSH(arena, all) = KP_NEW(arena, surplus, 1);
            *line = (surplus){{0, each->text, each->place}, .kinds = each->kinds};
            kp_map_put(&known, arena, key, line);
        }
        line->line.count += sign;
    }
}

/* The kinds that we count come first, and the two sides take turns. */
static void choose_shown(const surplus_list sides[KP_SIDES])
{
    size_t room = KP_MOST_DIFF_LINES;
    for (int notable = 1; notable >= 0; notable--) {
        size_t next[KP_SIDES] = {0};
        for (kp_side side = KP_HEAD;
             room && (next[KP_BASE] < sides[KP_BASE].count || next[KP_HEAD] < sides[KP_HEAD].count);
             side = kp_other(side)) {
            surplus *line = next[side] < sides[side].count ? sides[side].items[next[side]++] : NULL;
            if (line && (line->kinds != 1U << KP_ANY_INSTRUCTION) == notable) {
                line->is_shown = true;
                room--;
            }
        }
    }
}

kp_code_diff kp_sass_compare(kp_instructions *base_counts, kp_instructions *head_counts,
                             kp_arena *arena, const kp_sass *base, const kp_sass *head)
{
    kp_arena scratch = {0};
    kp_instructions *counts[KP_SIDES] = {base_counts, head_counts};
    kp_sass left[KP_SIDES] = {*base, *head};
    surplus_list lines[KP_SIDES] = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        *counts[side] = kp_sass_count(&left[side]);
    drop_twins(left, &scratch, true);
    drop_twins(left, &scratch, false);
    for (kp_side side = 0; side < KP_SIDES; side++) {
        find_places(counts[side], arena, &scratch, &left[side]);
        gather(&lines[side], &scratch, &left[side], side == KP_BASE ? -1 : 1);
    }
    choose_shown(lines);
    kp_code_diff diff = {0};
    for (kp_side side = 0; side < KP_SIDES; side++) {
        for (size_t i = 0; i < lines[side].count; i++) {
            const surplus *each = lines[side].items[i];
            diff.omitted += !each->is_shown;
            if (each->is_shown)
                *KP_PUSH(arena, &diff.lines) =
                    (kp_diff_line){each->line.count, kp_strdup(arena, each->line.instruction),
                                   kp_strdup(arena, each->line.place)};
        }
    }
    kp_arena_free(&scratch);
    return diff;
}
