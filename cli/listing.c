#include "cli/listing.h"

#include <stdio.h>
#include <string.h>

typedef KP_LIST(const kp_json *) item_list;

static kp_status fetch_all(item_list *out, kp_arena *arena, kp_client *client, const char *name,
                           kp_error *err)
{
    for (const char *cursor = "0"; cursor;) {
        const kp_json *page;
        kp_request request = {"GET", .path = kp_sprintf(arena, "/%s?cursor=%s", name, cursor)};
        KP_TRY(kp_client_json(&page, arena, client, &request, err));
        KP_JSON_EACH (item, kp_json_at(page, name))
            *KP_PUSH(arena, out) = item;
        cursor = kp_json_as_text(arena, kp_json_at(page, "next"));
    }
    return KP_OK;
}

/* Row 0 is the headings. */
static const char *cell(kp_arena *arena, const item_list *items, size_t row, const char *column)
{
    const char *text =
        row ? kp_json_as_text(arena, kp_json_at(items->items[row - 1], column)) : column;
    return kp_printable(arena, kp_str_of(text ? text : "-"), false);
}

static void print_table(kp_arena *arena, const item_list *items, const char *const *columns)
{
    kp_buf *lines = KP_NEW(arena, kp_buf, items->count + 1);
    for (; *columns; columns++) {
        size_t width = 0;
        for (size_t row = 0; columns[1] && row <= items->count; row++) {
            size_t needed = strlen(cell(arena, items, row, *columns)) + 2;
            width = needed > width ? needed : width;
        }
        for (size_t row = 0; row <= items->count; row++) {
            lines[row].arena = arena;
            kp_buf_printf(&lines[row], "%-*s", (int)width, cell(arena, items, row, *columns));
        }
    }
    for (size_t row = 0; row <= items->count; row++)
        puts(kp_buf_text(&lines[row]));
}

static void print_json(kp_arena *arena, const item_list *items, const char *name)
{
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, name);
    for (size_t i = 0; i < items->count; i++)
        kp_json_copy(&writer, NULL, items->items[i]);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    puts(kp_buf_text(&writer.text));
}

kp_status listing_print(kp_arena *arena, kp_client *client, listing what, kp_error *err)
{
    item_list items = {0};
    KP_TRY(fetch_all(&items, arena, client, what.name, err));
    if (what.as_json)
        print_json(arena, &items, what.name);
    else
        print_table(arena, &items, what.columns);
    return KP_OK;
}
