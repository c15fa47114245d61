#include "runner/tools/nvbench_states.h"

#include "core/base/map.h"
#include "core/formats/nvbench_names.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED_STATES = 100000 };

#define SPECIAL_IN_NAMES "[:="
#define SPECIAL_IN_VALUES ",[]"

static bool is_axis(const kp_property *param)
{
    return !kp_equal(param->key, "Device");
}

/* -a has no quoting, and trims what it is given. */
static bool can_spell(const char *text, const char *special)
{
    return *text && *text != ' ' && !kp_ends_with(text, " ") && !strpbrk(text, special);
}

/* As a run writes it. The list has 1.0 where that has 1, and no value for a type. */
static const char *listed_value(kp_arena *arena, const kp_json *entry, const char *input)
{
    const kp_json *value = kp_json_at(entry, "value");
    const char *text = kp_json_as_text(arena, value);
    if (!text)
        return input;
    bool is_whole_float = !kp_json_as_string(value) && kp_ends_with(text, ".0");
    return is_whole_float ? kp_str_copy(arena, (kp_str){text, strlen(text) - 2}) : text;
}

/* The state with one more axis. Its name lacks the benchmark's and the brackets. */
static kp_result extend(kp_arena *arena, const kp_result *state, const kp_json *axis,
                        const kp_json *entry)
{
    const char *name = kp_json_as_string(kp_json_at(axis, "name"));
    const char *input = kp_json_as_string(kp_json_at(entry, "input_string"));
    name = name ? name : "";
    input = input ? input : "";
    bool is_power = kp_equal(kp_json_as_string(kp_json_at(axis, "flags")), "pow2");

    kp_result longer = *state;
    longer.id.name = kp_sprintf(arena, "%s%s%s=%s%s", state->id.name, *state->id.name ? " " : "",
                                name, is_power ? "2^" : "", input);
    longer.params = (kp_properties){0};
    kp_properties_merge(&longer.params, arena, &state->params);
    kp_properties_set(&longer.params, arena, name, listed_value(arena, entry, input));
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
        whole->id.name = *state->id.name
                             ? kp_sprintf(arena, "%s [%s]", state->group, state->id.name)
                             : state->group;
    }
    KP_JSON_EACH (entry, kp_json_at(axis, "values")) {
        kp_result longer = extend(arena, state, axis, entry);
        KP_TRY(add_states(out, arena, &longer, kp_json_next(axis), err));
    }
    return KP_OK;
}

kp_strings nvbench_select_no_states(kp_arena *arena, const kp_json *listing)
{
    kp_strings flags = {0};
    KP_JSON_EACH (benchmark, kp_json_at(listing, "benchmarks")) {
        const char *name = kp_json_as_string(kp_json_at(benchmark, "name"));
        const kp_json *first_axis = kp_json_first(kp_json_at(benchmark, "axes"));
        const char *axis = kp_json_as_string(kp_json_at(first_axis, "name"));
        if (!name || !axis || !can_spell(axis, SPECIAL_IN_NAMES))
            continue;
        *KP_PUSH(arena, &flags) = "-b";
        *KP_PUSH(arena, &flags) = name;
        *KP_PUSH(arena, &flags) = "-a";
        /* NVBench refuses [], but drops the empty entries of a list. */
        *KP_PUSH(arena, &flags) = kp_sprintf(arena, "%s=[,,,]", axis);
    }
    return flags;
}

static kp_map cpu_only_benchmarks(kp_arena *arena, const kp_json *empty_run)
{
    kp_map names = {0};
    KP_JSON_EACH (benchmark, kp_json_at(empty_run, "benchmarks")) {
        const char *name = kp_json_as_string(kp_json_at(benchmark, "name"));
        if (name && kp_json_count(kp_json_at(benchmark, "devices")) == 0)
            kp_map_put(&names, arena, name, arena);
    }
    return names;
}

static kp_result state_without_axes(kp_arena *arena, const char *benchmark, bool is_cpu_only)
{
    kp_result state = kp_result_named(is_cpu_only ? "" : "Device=0");
    state.group = benchmark;
    state.id.instrument = is_cpu_only ? KP_WALL_TIME : KP_GPU_TIME;
    state.device = is_cpu_only ? "cpu" : "gpu";
    if (!is_cpu_only)
        kp_properties_set(&state.params, arena, "Device", "0");
    return state;
}

kp_status nvbench_states_list(kp_results *out, kp_arena *arena, const kp_json *listing,
                              const kp_json *empty_run, kp_error *err)
{
    enum { MOST_AXES = 64 };
    kp_map cpu_only = cpu_only_benchmarks(arena, empty_run);
    KP_JSON_EACH (benchmark, kp_json_at(listing, "benchmarks")) {
        kp_fields fields = kp_fields_of(benchmark, err);
        const char *name = kp_field_required(&fields, "name");
        const kp_json *axes = kp_field_array(&fields, "axes");
        if (kp_json_count(axes) > MOST_AXES)
            kp_fields_fail(&fields, "%s has more than %d axes", name, MOST_AXES);
        KP_TRY(fields.status);
        kp_result state = state_without_axes(arena, name, kp_map_get(&cpu_only, name));
        KP_TRY(add_states(out, arena, &state, kp_json_first(axes), err));
    }
    kp_nvbench_name_states(out, arena, 0);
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
        if (!name || strchr("0123456789+- ", *name) || kp_map_get(&seen, name))
            return false;
        kp_map_put(&seen, arena, name, &seen);
    }
    return true;
}

static const char *axis_key(kp_arena *arena, const kp_result *state, const kp_property *axis)
{
    return kp_sprintf(arena, "%s\n%s", state->group, axis->key);
}

/* Whether the state's name gives the parameter at `index` as a power of two. Keys and values can
 * hold spaces and look like one another, so the name is read from its start. */
static bool is_named_as_power(const kp_result *state, size_t index)
{
    const char *at = kp_after(state->id.name, state->group);
    for (size_t i = 0; at; i++) {
        const kp_property *param = &state->params.items[i];
        at = kp_after(at + strspn(at, " ["), param->key);
        at = at ? kp_after(at, "=") : NULL;
        if (!at)
            break;
        const char *past_value = kp_after(at, param->value);
        bool is_verbatim = past_value && strchr(" ]", *past_value);
        if (i == index)
            return !is_verbatim && kp_after(at, "2^");
        at = is_verbatim ? past_value : strchr(at, ' '); /* A power, or a rounded float. */
    }
    return false;
}

/* "Elements=2^20" would silently run 2, and "Elements=1048576" would rename the state. */
static const char *axis_flag(kp_arena *arena, const kp_result *state, size_t index)
{
    const kp_property *axis = &state->params.items[index];
    int64_t number;
    if (is_named_as_power(state, index) && kp_parse_int(&number, axis->value) && number > 0)
        return kp_sprintf(arena, "%s[pow2]=%d", axis->key, ilogb((double)number));
    if (strchr(axis->value, ':')) /* That makes a range, unless it is in a list. */
        return kp_sprintf(arena, "%s=[%s,,]", axis->key, axis->value);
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
            if (!can_spell(axis->key, SPECIAL_IN_NAMES) ||
                !can_spell(axis->value, SPECIAL_IN_VALUES))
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
            *KP_PUSH(arena, flags) = axis_flag(arena, &states[i], j);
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
    kp_buf_puts(&key, state->group ? state->group : state->id.name);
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
