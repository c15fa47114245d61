/* Objects as rows: in an array, in an array inside an object, or one on each line. */
#include "core/formats/embedded_json.h"
#include "core/formats/reader.h"
#include "core/formats/table/sources.h"

#include <string.h>
#include <strings.h>

typedef struct {
    kp_table *table;
    kp_reader *in;
    const kp_strings *needed;
    kp_buf header;
} json_reader;

/* A member of an inner object is the column "outer.inner". An array stays one cell, as JSON. */
static kp_status set_cells(json_reader *json, const kp_json *object)
{
    kp_arena *arena = json->in->arena;
    size_t outer_size = json->header.size;
    KP_JSON_EACH (member, object) {
        json->header.size = outer_size;
        kp_buf_printf(&json->header, "%s%s", outer_size ? "." : "", kp_json_name(member));
        if (kp_json_is_object(member)) {
            KP_TRY(set_cells(json, member));
            continue;
        }
        const char *text = kp_json_as_string(member);
        text = text ? kp_strdup(arena, text) : kp_json_text(arena, member);
        KP_TRY(kp_reader_charge(json->in, KP_FIELD_BYTES));
        KP_TRY(kp_table_set(json->table, json->in, kp_buf_text(&json->header), text));
    }
    return KP_OK;
}

static kp_status add_row(json_reader *json, const kp_json *object)
{
    if (!kp_json_is_object(object))
        return kp_refuse(json->in, "row %zu is not a JSON object", json->table->rows.count + 1);
    KP_TRY(kp_table_add_row(json->table, json->in));
    json->header.size = 0;
    return set_cells(json, object);
}

static bool is_row(const kp_json *object, const kp_strings *needed)
{
    KP_JSON_EACH (member, kp_json_is_object(object) ? object : NULL) {
        const char *name = kp_json_name(member);
        for (size_t i = 0; i < needed->count; i++) {
            const char *inner = kp_json_is_object(member) ? kp_after(needed->items[i], name) : NULL;
            if (strcasecmp(name, needed->items[i]) == 0 || (inner && *inner == '.'))
                return true;
        }
    }
    return false;
}

/* Adds each array of rows that the value is or holds. */
static kp_status add_arrays(json_reader *json, const kp_json *value)
{
    bool holds_rows = kp_json_is_array(value) && is_row(kp_json_first(value), json->needed);
    KP_JSON_EACH (item, holds_rows || kp_json_is_object(value) ? value : NULL)
        KP_TRY(holds_rows ? add_row(json, item) : add_arrays(json, item));
    return KP_OK;
}

static kp_status add_piece(json_reader *json, const kp_json *piece)
{
    size_t before = json->table->rows.count;
    KP_TRY(add_arrays(json, piece));
    bool is_one = json->table->rows.count == before && is_row(piece, json->needed);
    return is_one ? add_row(json, piece) : KP_OK;
}

kp_status kp_table_from_json(kp_table *table, kp_reader *in, const kp_strings *needed)
{
    json_reader json = {table, in, needed, {.arena = in->arena}};
    const kp_str text = in->rest;
    const kp_json *first = NULL;
    for (const char *at = text.data; (at = kp_next_json(at));) {
        while (in->rest.data <= at)
            kp_reader_next(in);
        size_t end = (size_t)(at - text.data);
        kp_arena scratch = {0};
        const kp_json *piece = NULL;
        kp_status status =
            kp_json_parse_within(&piece, &end, first ? &scratch : in->arena, text, in->err);
        if (status == KP_OK)
            status = add_piece(&json, piece);
        kp_arena_free(&scratch);
        KP_TRY(status);
        first = first ? first : piece;
        at = text.data + end;
    }
    if (table->rows.count || !first)
        return KP_OK;
    /* The caller can then say which columns there are. */
    return add_row(&json, kp_json_is_array(first) ? kp_json_first(first) : first);
}
