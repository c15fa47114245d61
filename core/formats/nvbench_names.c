#include "core/formats/nvbench_names.h"

#include "core/formats/reader.h"

#include <string.h>

enum { MOST_DEVICES = 1024 };

/* -1 for a state that ran on none. */
static int64_t device_of(const kp_result *state)
{
    const char *text = kp_properties_get(&state->params, "Device");
    int64_t index;
    return text && kp_parse_int(&index, text) && index >= 0 && index < MOST_DEVICES ? index : -1;
}

/* A GPU's index is whatever a scheduler handed out, so those that ran are counted from 0. */
static void renumber_devices(kp_result *states, size_t count, kp_arena *arena)
{
    int ranks[MOST_DEVICES] = {0};
    for (size_t i = 0; i < count; i++)
        if (device_of(&states[i]) >= 0)
            ranks[device_of(&states[i])] = 1;
    for (int index = 0, used = 0; index < MOST_DEVICES; index++)
        ranks[index] = ranks[index] ? used++ : 0;
    for (size_t i = 0; i < count; i++) {
        kp_result *state = &states[i];
        int64_t index = device_of(state);
        const char *number = kp_after(state->id.name + strlen(state->group), " [Device=");
        if (index < 0 || ranks[index] == index || !number)
            continue;
        state->id.name = kp_sprintf(arena, "%s [Device=%d%s", state->group, ranks[index],
                                    number + strspn(number, "0123456789"));
        kp_properties_set(&state->params, arena, "Device", kp_sprintf(arena, "%d", ranks[index]));
    }
}

static const char *exact_name(kp_arena *arena, const kp_result *row)
{
    kp_buf name = {.arena = arena};
    kp_buf_printf(&name, "%s [", row->group);
    for (size_t i = 0; i < row->params.count; i++)
        kp_buf_printf(&name, "%s%s=%s", i ? " " : "", row->params.items[i].key,
                      row->params.items[i].value);
    kp_buf_putc(&name, ']');
    return kp_buf_text(&name);
}

static bool same_params(const kp_properties *a, const kp_properties *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!kp_equal(a->items[i].value, b->items[i].value))
            return false;
    return a->count == b->count;
}

/* A name has five digits of each float, so states with close values can share one. */
static void spell_out_close_values(kp_result *states, size_t count, kp_arena *arena)
{
    kp_map firsts = {0}, shared = {0};
    for (size_t i = 0; i < count; i++) {
        const kp_result *first = kp_map_get(&firsts, states[i].id.name);
        if (!first)
            kp_map_put(&firsts, arena, states[i].id.name, &states[i]);
        else if (!same_params(&first->params, &states[i].params))
            kp_map_put(&shared, arena, states[i].id.name, &states[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (kp_map_get(&shared, states[i].id.name))
            states[i].id.name = exact_name(arena, &states[i]);
}

void kp_nvbench_name_states(kp_results *results, kp_arena *arena, size_t first)
{
    size_t count = results->benchmarks.count - first;
    if (count == 0)
        return;
    renumber_devices(results->benchmarks.items + first, count, arena);
    spell_out_close_values(results->benchmarks.items + first, count, arena);
    kp_rows_name_apart(results, arena, first);
}
