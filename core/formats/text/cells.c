#include "core/formats/text/cells.h"

#include "core/formats/text/scan.h"

#include <string.h>

/* Moves `record->size` to the end of the cell that starts there. */
static void take_cell(kp_buf *cell, kp_record *record, kp_str text, kp_cell_syntax syntax)
{
    size_t at = record->size, depth = 0;
    while (at < text.size && text.data[at] != syntax.separator &&
           (text.data[at] == ' ' || text.data[at] == '\t'))
        at++;
    bool quoted = at < text.size && text.data[at] == syntax.quote;
    for (at += quoted; at < text.size; at++) {
        char c = text.data[at];
        if (!quoted && (c == '\n' || (c == syntax.separator && !depth)))
            break;
        if (quoted && c == syntax.quote) {
            quoted = at + 1 < text.size && text.data[at + 1] == c;
            if (!quoted)
                continue;
            at++;
        }
        if (syntax.nested && strchr("<([{", c))
            depth++;
        else if (depth && strchr(">)]}", c))
            depth--;
        kp_buf_putc(cell, c);
    }
    record->size = at;
    record->is_open = quoted;
}

kp_record kp_record_at(kp_arena *arena, kp_str text, kp_cell_syntax syntax)
{
    kp_record record = {0};
    kp_buf cell = {.arena = arena};
    for (;; record.size++) {
        cell.size = 0;
        take_cell(&cell, &record, text, syntax);
        kp_str trimmed = kp_trim((kp_str){cell.data, cell.size});
        *KP_PUSH(arena, &record.cells) = trimmed.size ? kp_str_copy(arena, trimmed) : "";
        if (record.size == text.size || text.data[record.size] == '\n' ||
            record.cells.count > KP_MOST_COLUMNS)
            return record;
    }
}
