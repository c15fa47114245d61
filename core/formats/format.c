#include "core/formats/format.h"

#include "core/base/map.h"
#include "core/formats/native.h"
#include "core/stats/summary.h"

#include <string.h>

const kp_format *const kp_formats[] = {&kp_native_format, NULL};

static kp_str without_bom(kp_str text)
{
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
        return (kp_str){text.data + 3, text.size - 3};
    return text;
}

static kp_status add_repeat(kp_result *first, kp_arena *arena, const kp_result *repeat,
                            kp_error *err)
{
    if (repeat->status > first->status) /* A failure must not hide behind a good repeat. */
        kp_result_end(first, repeat->status, repeat->reason);
    if (first->status != KP_RESULT_OK)
        return KP_OK;
    if (!kp_equal(first->unit, repeat->unit) || first->higher_is_better != repeat->higher_is_better)
        return kp_fail(err, KP_INVALID, "\"%s\" is repeated with another unit or direction",
                       first->name);
    if (first->samples.count == 0)
        *KP_PUSH(arena, &first->samples) = first->value;
    if (repeat->samples.count == 0)
        *KP_PUSH(arena, &first->samples) = repeat->value;
    for (size_t i = 0; i < repeat->samples.count; i++)
        *KP_PUSH(arena, &first->samples) = repeat->samples.items[i];
    first->statistic = NULL; /* Marks the value as out of date. */
    return KP_OK;
}

static kp_status merge_repeats(kp_results *results, kp_arena *arena, kp_error *err)
{
    kp_result *rows = results->benchmarks.items;
    kp_map seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        const char *key = kp_result_key(arena, &rows[i]);
        kp_result *first = kp_map_get(&seen, key);
        if (first) {
            KP_TRY(add_repeat(first, arena, &rows[i], err));
            continue;
        }
        rows[kept] = rows[i];
        kp_map_put(&seen, arena, key, &rows[kept++]);
    }
    results->benchmarks.count = kept;
    for (size_t i = 0; i < kept; i++) {
        if (!rows[i].statistic && rows[i].samples.count)
            rows[i].value = kp_median(rows[i].samples.items, rows[i].samples.count);
        if (!rows[i].statistic)
            rows[i].statistic = "median";
        kp_result_summarise(&rows[i]);
    }
    return KP_OK;
}

kp_status kp_results_parse(kp_results *out, kp_arena *arena, kp_str bytes, kp_read_options options,
                           kp_error *err)
{
    kp_source source = {.text = without_bom(bytes), .side_files = options.side_files};
    if (source.text.size == 0)
        return kp_fail(err, KP_INVALID, "the file is empty");
    kp_buf known = {.arena = arena};
    for (const kp_format *const *format = kp_formats; *format; format++) {
        if (options.format ? kp_equal(options.format, (*format)->name)
                           : (*format)->detect(&source)) {
            *out = (kp_results){0};
            KP_TRY((*format)->read(out, arena, &source, err));
            return merge_repeats(out, arena, err);
        }
        kp_buf_printf(&known, "%s%s", known.size ? ", " : "", (*format)->name);
    }
    return kp_fail(err, KP_INVALID, "%s none of the known formats (%s)",
                   options.format ? "the format is" : "the file is in", kp_buf_text(&known));
}
