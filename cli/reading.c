#include "cli/reading.h"

#include <string.h>

kp_status reading_options(kp_read_options *out, kp_arena *arena, const reading_flags *chosen,
                          kp_error *err)
{
    int direction = -1;
    if (chosen->better)
        KP_TRY(kp_word_choose(&direction, "--better", chosen->better, kp_direction_words, err));
    *out = (kp_read_options){.format = chosen->format,
                             .better = kp_direction_at(direction),
                             .gated_metrics = chosen->gated_metrics};

    kp_columns *columns = KP_NEW(arena, kp_columns, 1);
    *columns = chosen->columns;
    columns->better = out->better;
    for (size_t i = 0; i < chosen->where.count; i++) {
        char *text = kp_strdup(arena, chosen->where.items[i]);
        const char *column = strsep(&text, "=");
        if (!text)
            return kp_fail(err, KP_INVALID, "--where is \"%s\", but must be COL=TEXT", column);
        *KP_PUSH(arena, &columns->where) = (kp_property){column, text};
    }
    if (!columns->names.count) {
        if (columns->values.count || columns->unit || columns->unit_column || columns->where.count)
            return kp_fail(
                err, KP_INVALID,
                "to read a table, say which of its columns name a row, with --name-column");
        return KP_OK;
    }
    if (chosen->format)
        return kp_fail(err, KP_INVALID, "give --format or --name-column, but not both");
    if (columns->unit && columns->unit_column)
        return kp_fail(err, KP_INVALID, "give --unit or --unit-column, but not both");
    out->columns = columns;
    return KP_OK;
}
