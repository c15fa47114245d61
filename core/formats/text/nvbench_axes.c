#include "core/formats/text/nvbench_table.h"

#include "core/base/map.h"

#include <math.h>
#include <string.h>

/* The rows of one benchmark. */
typedef struct {
    const kp_csv_table *table;
    const kp_csv_row *rows;
    size_t count;
    size_t *kinds; /* Equal for rows that the axes found so far do not tell apart. */
    size_t kind_count;
} benchmark;

static bool is_measurement(const char *header)
{
    static const char *const own[] = {"Skipped",    "Samples",       "Noise",     "Batch",
                                      "BWUtil",     "BWPeak",        "HBWPeak",   "LoadEff",
                                      "StoreEff",   "L1HitRate",     "L2HitRate", "Rel IQR",
                                      "Clock Rate", "Clock Scaling", NULL};
    return kp_word_index(header, own) >= 0 || kp_ends_with(header, "sec)") ||
           kp_ends_with(header, " (bytes)");
}

/* Returns whether the column told more rows apart. */
static bool split_by(benchmark *rows, size_t column)
{
    kp_arena scratch = {0};
    kp_map kinds = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const char *key =
            kp_sprintf(&scratch, "%zu %s", rows->kinds[i], rows->rows[i].cells[column]);
        const size_t *first = kp_map_get(&kinds, key);
        rows->kinds[i] = first ? *first : i;
        if (!first)
            kp_map_put(&kinds, &scratch, key, &rows->kinds[i]);
    }
    bool split = kinds.count > rows->kind_count;
    rows->kind_count = kinds.count;
    kp_arena_free(&scratch);
    return split;
}

/* A state has all its axes, even if it was skipped. */
static bool could_be_axis(const benchmark *rows, size_t column)
{
    for (size_t i = 0; i < rows->count; i++)
        if (!*rows->rows[i].cells[column])
            return false;
    return !is_measurement(rows->table->headers.items[column]);
}

/* A skipped state has nothing but its axes. */
static bool must_be_axis(const benchmark *rows, size_t column)
{
    const kp_csv_table *table = rows->table;
    for (size_t i = 0; i < rows->count; i++)
        if (kp_equal(rows->rows[i].cells[table->skipped_column], "Yes"))
            return true;
    return kp_ends_with(table->headers.items[column], " (pow2)") ||
           kp_ends_with(table->headers.items[column - 1], " (pow2)");
}

/* An axis of one value, unlike a measured figure or the count that add_element_count shows. */
static bool looks_like_setting(const benchmark *rows, size_t column)
{
    const kp_csv_row *first = rows->rows;
    const char *text = first->cells[column];
    double number;
    if (!kp_parse_number(&number, text))
        return true;
    for (size_t i = 1; i < rows->count; i++)
        if (!kp_equal(rows->rows[i].cells[column], text))
            return false;
    size_t unused;
    double rate = kp_csv_number(&unused, rows->table, first, "Elem/s (elem/sec)");
    double seconds = kp_csv_number(&unused, rows->table, first, "GPU Time (sec)");
    if (isnan(seconds))
        seconds = kp_csv_number(&unused, rows->table, first, "CPU Time (sec)");
    return !(strchr(text, '.') && strlen(text) > 8) && !(fabs(rate * seconds / number - 1) < 0.01);
}

/* Decides the columns that this benchmark is the first to use. NVBench adds a benchmark's new axes
 * before its new measurements. */
static void classify(bool *is_axis, bool *decided, benchmark *rows)
{
    size_t count = rows->table->headers.count, fresh[KP_MOST_COLUMNS], fresh_count = 0;
    size_t first_measurement = count;
    for (size_t column = KP_CSV_FIRST_FREE; column < count; column++) {
        for (size_t i = 0; !decided[column] && i < rows->count; i++) {
            decided[column] = *rows->rows[i].cells[column];
            if (decided[column] && could_be_axis(rows, column))
                fresh[fresh_count++] = column;
            else if (decided[column] && column < first_measurement)
                first_measurement = column;
        }
    }
    for (size_t column = KP_CSV_DEVICE; fresh_count && column < count; column++)
        if (column == KP_CSV_DEVICE || is_axis[column])
            split_by(rows, column);
    size_t axes = 0;
    for (size_t i = 0; i < fresh_count; i++)
        if (split_by(rows, fresh[i]) || must_be_axis(rows, fresh[i]))
            axes = i + 1;
    while (axes < fresh_count && fresh[axes] < first_measurement &&
           looks_like_setting(rows, fresh[axes]))
        axes++;
    for (size_t i = 0; i < axes; i++)
        is_axis[fresh[i]] = true;
}

const bool *kp_csv_axes(kp_arena *arena, const kp_csv_table *table)
{
    bool *is_axis = KP_NEW(arena, bool, table->headers.count);
    bool decided[KP_MOST_COLUMNS] = {0};
    for (size_t column = KP_CSV_FIRST_FREE; column < table->skipped_column; column++)
        is_axis[column] = decided[column] = true;
    const kp_csv_row *rows = table->rows.items;
    /* The first state's axes stand before "Skipped", and its measurements up to "Samples". */
    for (size_t column = table->skipped_column;
         table->rows.count && column < table->headers.count && *rows[0].cells[column]; column++) {
        decided[column] = true;
        if (kp_equal(table->headers.items[column], "Samples"))
            break;
    }
    for (size_t first = 0, next = 0; first < table->rows.count; first = next) {
        while (next < table->rows.count &&
               kp_equal(rows[next].cells[KP_CSV_BENCHMARK], rows[first].cells[KP_CSV_BENCHMARK]))
            next++;
        benchmark one = {table, rows + first, next - first, KP_NEW(arena, size_t, next - first), 0};
        classify(is_axis, decided, &one);
    }
    return is_axis;
}
