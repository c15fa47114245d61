#include "core/model/profile.h"

#include <stdlib.h>
#include <string.h>

void kp_costs_write(kp_writer *writer, const char *key, const kp_costs *costs)
{
    kp_write_array(writer, key);
    for (size_t i = 0; i < costs->count; i++) {
        kp_write_array(writer, NULL);
        kp_write_string(writer, NULL, costs->items[i].name);
        kp_write_number(writer, NULL, costs->items[i].amount);
        kp_write_int(writer, NULL, (int64_t)costs->items[i].depth);
        kp_write_array_end(writer);
    }
    kp_write_array_end(writer);
}

kp_status kp_costs_read(kp_costs *out, kp_arena *arena, const kp_json *array, kp_error *err)
{
    *out = (kp_costs){0};
    if (kp_json_count(array) > KP_MOST_CALLS)
        return kp_fail(err, KP_TOO_LARGE, "a profile has more than %d entries", KP_MOST_CALLS);
    size_t deepest = 0;
    KP_JSON_EACH (item, array) {
        const kp_json *name = kp_json_first(item), *cycles = kp_json_next(name);
        kp_cost cost = {.name = kp_json_as_string(name)};
        double depth;
        if (!cost.name || strlen(cost.name) > KP_LONGEST_FUNCTION_BYTES ||
            !kp_json_as_number(&cost.amount, cycles) || cost.amount < 0 ||
            !kp_json_as_number(&depth, kp_json_next(cycles)) || depth < 0 ||
            depth > (double)deepest)
            return kp_fail(err, KP_INVALID,
                           "entry %zu of a profile must be [name, cycles, depth], with a name of "
                           "at most %d bytes and a depth of at most %zu",
                           out->count + 1, KP_LONGEST_FUNCTION_BYTES, deepest);
        cost.depth = (size_t)depth;
        deepest = cost.depth + 1;
        *KP_PUSH(arena, out) = cost;
    }
    return KP_OK;
}

bool kp_profile_is_of_untimed_run(const kp_profile *profile)
{
    return profile->unit || profile->gpu.was_traced || profile->trouble;
}

void kp_untimed_write(kp_writer *writer, const char *key, const kp_profile *profile)
{
    kp_write_object(writer, key);
    kp_write_optional(writer, "unit", profile->unit);
    if (profile->unit)
        kp_write_number(writer, "total", profile->total);
    if (profile->gpu.was_traced)
        kp_gpu_activity_write(writer, "gpu", &profile->gpu);
    kp_write_optional(writer, "trouble", profile->trouble);
    kp_write_object_end(writer);
}

kp_status kp_untimed_read(kp_profile *out, kp_arena *arena, const kp_json *object, kp_error *err)
{
    if (!object)
        return KP_OK;
    kp_fields fields = kp_fields_of(object, err);
    out->unit = kp_field_string(&fields, "unit", NULL);
    out->total = kp_field_number(&fields, "total", 0);
    out->trouble = kp_field_string(&fields, "trouble", NULL);
    const kp_json *gpu = kp_field_object(&fields, "gpu");
    KP_TRY(fields.status);
    return gpu ? kp_gpu_activity_read(&out->gpu, arena, gpu, err) : KP_OK;
}

kp_costs kp_costs_copy(kp_arena *arena, const kp_costs *costs)
{
    kp_costs copy = {0};
    for (size_t i = 0; i < costs->count; i++) {
        kp_cost *cost = KP_PUSH(arena, &copy);
        *cost = costs->items[i];
        cost->name = kp_strdup(arena, cost->name);
    }
    return copy;
}

static int costliest_first(const void *first, const void *second)
{
    const kp_cost *a = first, *b = second;
    return a->amount != b->amount ? (a->amount < b->amount ? 1 : -1) : strcmp(a->name, b->name);
}

/* The costliest first, and equals by name. */
static void sort_costs(kp_costs *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, costliest_first);
}

static double most_it_can_have_cost(const kp_costs *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (kp_equal(list->items[i].name, name))
            return list->items[i].amount;
    return list->count < KP_MOST_FUNCTIONS ? 0 : list->items[list->count - 1].amount;
}

kp_costs kp_costs_growth(kp_arena *arena, const kp_costs *base, const kp_costs *head, double least)
{
    kp_costs grown = {0};
    for (size_t i = 0; base->count && i < head->count; i++) {
        kp_cost cost = head->items[i];
        cost.amount -= most_it_can_have_cost(base, cost.name);
        if (cost.amount > least)
            *KP_PUSH(arena, &grown) = cost;
    }
    sort_costs(&grown);
    return grown;
}
