/* github-action-benchmark's custom format. Its direction is in the workflow, not in the file. */
#include "core/formats/json_formats.h"
#include "core/formats/reader.h"

#include <math.h>

static kp_status read_row(kp_results *out, kp_arena *arena, const kp_json *item,
                          kp_direction direction, kp_error *err)
{
    kp_fields fields = kp_fields_of(item, err);
    kp_result *row;
    KP_TRY(kp_row_add(&row, out, arena, kp_field_required(&fields, "name"), err));
    const char *unit = kp_field_string(&fields, "unit", NULL), *text = kp_string_at(item, "value");
    if (!unit)
        return kp_fail(err, KP_INVALID, "\"unit\" must be a string");
    if (!text ||
        !kp_parse_number(&row->figures.value, text)) /* Shell scripts quote their numbers. */
        row->figures.value = kp_field_number(&fields, "value", NAN);
    double scale = kp_ns_in_free_text(arena, unit);
    row->figures.value *= scale > 0 ? scale : 1;
    row->figures.unit = scale > 0 ? KP_NS : unit;
    row->figures.statistic = "value";
    kp_result_set_direction(row, direction);
    return fields.status;
}

static kp_status read_rows(kp_results *out, kp_arena *arena, const kp_json *items,
                           kp_direction direction, kp_error *err)
{
    if (!kp_json_is_array(items))
        return kp_fail(err, KP_INVALID, "expected a JSON array");
    size_t number = 0;
    KP_JSON_EACH (item, items)
        KP_TRY(kp_row_blame(read_row(out, arena, item, direction, err), ++number,
                            kp_string_at(item, "name"), err));
    kp_rows_name_apart(out, arena, 0);
    return KP_OK;
}

static kp_status read_by_unit(kp_results *out, kp_arena *arena, const kp_source *source,
                              kp_error *err)
{
    return read_rows(out, arena, source->json, KP_DIRECTION_UNKNOWN, err);
}

static kp_status read_smaller(kp_results *out, kp_arena *arena, const kp_source *source,
                              kp_error *err)
{
    return read_rows(out, arena, source->json, KP_LOWER_IS_BETTER, err);
}

static kp_status read_bigger(kp_results *out, kp_arena *arena, const kp_source *source,
                             kp_error *err)
{
    return read_rows(out, arena, source->json, KP_HIGHER_IS_BETTER, err);
}

static bool detect(const kp_source *source)
{
    const kp_json *first = kp_json_is_array(source->json) ? kp_json_first(source->json) : NULL;
    return kp_json_at(first, "name") && kp_json_at(first, "unit");
}

const kp_format kp_action_format = {"action-custom", detect, .read = read_by_unit};
const kp_format kp_action_smaller_format = {"action-custom-smaller", detect, .read = read_smaller};
const kp_format kp_action_bigger_format = {"action-custom-bigger", detect, .read = read_bigger};
