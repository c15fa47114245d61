#include "runner/tools/nvbench_states.h"

#include "core/base/map.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED_STATES = 100000 };

static bool is_axis(const kp_property *param)
{
    return !kp_equal(param->key, "Device");
}

/* The state with one more axis. Its name is still open, with no bracket at the end. */
static kp_result extend(kp_arena *arena, const kp_result *state, const kp_json *axis,
                        const kp_json *entry)
{
    const char *name = kp_json_as_string(kp_json_at(axis, "name"));
    const char *input = kp_json_as_string(kp_json_at(entry, "input_string"));
    const char *exact = kp_json_as_text(arena, kp_json_at(entry, "value"));
    name = name ? name : "";
    input = input ? input : "";
    bool is_power = kp_equal(kp_json_as_string(kp_json_at(axis, "flags")), "pow2");

    kp_result longer = *state;
    longer.name = kp_sprintf(arena, "%s %s=%s%s", state->name, name, is_power ? "2^" : "", input);
    longer.params = (kp_properties){0};
    kp_properties_merge(&longer.params, arena, &state->params);
    kp_properties_set(&longer.params, arena, name, exact ? exact : input);
    return longer;
}

static kp_status add_states(kp_results *out, kp_arena *arena, const kp_result *state,
                            const kp_json *axis, kp_error *err)
{
    if (out->benchmarks.count == MOST_LISTED_STATES)
        return kp_fail(err, KP_TOO_LARGE, "there are more than %d states", MOST_LISTED_STATES);
    if (!axis) {
        kp_result *whole = KP_PUSH(arena, &out->benchmarks);
        *whole = *state;
        whole->name = kp_sprintf(arena, "%s]", state->name);
    }
    KP_JSON_EACH (entry, kp_json_at(axis, "values")) {
        kp_result longer = extend(arena, state, axis, entry);
        KP_TRY(add_states(out, arena, &longer, kp_json_next(axis), err));
    }
    return KP_OK;
}

kp_status nvbench_states_list(kp_results *out, kp_arena *arena, const kp_json *listing,
                              kp_error *err)
{
    enum { MOST_AXES = 64 };
    KP_JSON_EACH (benchmark, kp_json_at(listing, "benchmarks")) {
        kp_fields fields = kp_fields_of(benchmark, err);
        const char *name = kp_field_required(&fields, "name");
        const kp_json *axes = kp_field_array(&fields, "axes");
        if (kp_json_count(axes) > MOST_AXES)
            kp_fields_fail(&fields, "%s has more than %d axes", name, MOST_AXES);
        KP_TRY(fields.status);
        kp_result state = kp_result_named(kp_sprintf(arena, "%s [Device=0", name));
        state.group = name;
        state.instrument = KP_GPU_TIME;
        KP_TRY(add_states(out, arena, &state, kp_json_first(axes), err));
    }
    return KP_OK;
}

bool nvbench_can_select(kp_arena *arena, const kp_json *file, const kp_results *states)
{
    kp_map seen = {0}, points = {0};
    for (size_t i = 0; i < states->benchmarks.count; i++)
        kp_map_put(&points, arena, nvbench_state_key(arena, &states->benchmarks.items[i]), &points);
    if (points.count < states->benchmarks.count)
        return false;
    KP_JSON_EACH (benchmark, kp_json_at(file, "benchmarks")) {
        const char *name = kp_json_as_string(kp_json_at(benchmark, "name"));
        if (!name || strchr("0123456789+ ", *name) || kp_map_get(&seen, name))
            return false;
        kp_map_put(&seen, arena, name, &seen);
    }
    return true;
}

/* -a has no quoting, and trims what it is given. */
static bool can_spell(const char *text, const char *special)
{
    return *text && *text != ' ' && !kp_ends_with(text, " ") && !strpbrk(text, special);
}

static const char *axis_key(kp_arena *arena, const kp_result *state, const kp_property *axis)
{
    return kp_sprintf(arena, "%s\n%s", state->group, axis->key);
}

/* "Elements=2^20" would silently run 2, and "Elements=1048576" would rename the state. */
static const char *axis_flag(kp_arena *arena, const kp_result *state, const kp_property *axis)
{
    int64_t number;
    if (kp_parse_int(&number, axis->value) && number > 0 &&
        strstr(state->name, kp_sprintf(arena, "%s=2^", axis->key)))
        return kp_sprintf(arena, "%s[pow2]=%d", axis->key, ilogb((double)number));
    return kp_sprintf(arena, "%s=%s", axis->key, axis->value);
}

void nvbench_states_select(kp_strings *flags, kp_arena *arena, const kp_result *states,
                           size_t count)
{
    /* An axis that has to be left open is left so for all states, or some would run twice. */
    kp_map open_axes = {0}, selected = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < states[i].params.count; j++) {
            const kp_property *axis = &states[i].params.items[j];
            if (!can_spell(axis->key, "[:=") || !can_spell(axis->value, ",:[]"))
                kp_map_put(&open_axes, arena, axis_key(arena, &states[i], axis), &open_axes);
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t first = flags->count;
        kp_buf selection = {.arena = arena};
        *KP_PUSH(arena, flags) = "-b";
        *KP_PUSH(arena, flags) = states[i].group;
        for (size_t j = 0; j < states[i].params.count; j++) {
            const kp_property *axis = &states[i].params.items[j];
            if (!is_axis(axis) || kp_map_get(&open_axes, axis_key(arena, &states[i], axis)))
                continue;
            *KP_PUSH(arena, flags) = "-a";
            *KP_PUSH(arena, flags) = axis_flag(arena, &states[i], axis);
        }
        for (size_t j = first; j < flags->count; j++)
            kp_buf_printf(&selection, "%s\n", flags->items[j]);
        if (kp_map_get(&selected, kp_buf_text(&selection)))
            flags->count = first;
        kp_map_put(&selected, arena, kp_buf_text(&selection), &selected);
    }
}

const char *nvbench_state_key(kp_arena *arena, const kp_result *state)
{
    kp_properties axes = {0};
    kp_properties_merge(&axes, arena, &state->params);
    kp_properties_sort(&axes);
    kp_buf key = {.arena = arena};
    kp_buf_puts(&key, state->group ? state->group : state->name);
    for (size_t i = 0; i < axes.count; i++) {
        double number; /* The list and a run spell one float with different digits. */
        const kp_property *axis = &axes.items[i];
        if (is_axis(axis) && strpbrk(axis->value, ".e") && kp_parse_number(&number, axis->value))
            kp_buf_printf(&key, "\n%s=%.17g", axis->key, number);
        else if (is_axis(axis))
            kp_buf_printf(&key, "\n%s=%s", axis->key, axis->value);
    }
    return kp_buf_text(&key);
}
