/* The parsing half of json_read.h, which calls cJSON.
 *
 * cJSON is safe in threads if its hooks are set once, its global error pointer is never read, and
 * nobody calls setlocale. */
#include "core/base/json_read.h"
#include "core/base/json_screen.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

enum { USUAL_MOST_VALUES = 5000000 };
#define BOM "\xef\xbb\xbf"

typedef struct {
    void *memory;
    size_t size;
} block;

/* cJSON's hooks take no argument that could name an arena. This is set only during a parse. */
static _Thread_local struct {
    kp_arena *arena;
    block latest, spare;
} parsing;

static void *allocate(size_t size)
{
    if (parsing.spare.memory && size <= parsing.spare.size) {
        parsing.latest = parsing.spare;
        parsing.spare = (block){0};
    } else {
        parsing.latest = (block){kp_arena_alloc(parsing.arena, 1, size), size};
    }
    return parsing.latest.memory;
}

/* cJSON makes and frees a copy of each number's text. Without reuse, these would add a third to the
 * memory of an array of samples. All else is freed with the arena. */
static void release(void *memory)
{
    if (memory == parsing.latest.memory)
        parsing.spare = parsing.latest;
}

static void set_hooks(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

/* Gives NULL on an error. `*out_stop` is the offset of the error, or else of the value's end. */
static const kp_json *run_cjson(size_t *out_stop, kp_arena *arena, kp_str json)
{
    static pthread_once_t hooks_once = PTHREAD_ONCE_INIT;
    pthread_once(&hooks_once, set_hooks);
    const char *stop = json.data;
    parsing.arena = arena;
    const cJSON *root = cJSON_ParseWithLengthOpts(json.data, json.size, &stop, false);
    memset(&parsing, 0, sizeof parsing);
    *out_stop = (size_t)(stop - json.data);
    return (const kp_json *)root;
}

/* A null has no use for its number, so that can say whether it was a NaN. */
static void mark_nans(cJSON *value, const char **is_nan)
{
    if (cJSON_IsNull(value) && *(*is_nan)++)
        value->valuedouble = NAN;
    for (cJSON *item = value->child; item; item = item->next)
        mark_nans(item, is_nan);
}

static kp_status fail_at(kp_str text, size_t offset, const char *cause, kp_error *err)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text.data[i] == '\n';
        column = text.data[i] == '\n' ? 1 : column + 1;
    }
    return kp_fail(err, KP_INVALID, "line %zu, column %zu: %s", line, column, cause);
}

/* `*out_end` is the offset past the value. */
static kp_status screen_and_parse(const kp_json **out, size_t *out_end, kp_arena *arena,
                                  kp_arena *scratch, kp_json_input input, kp_error *err)
{
    kp_json_screened screened;
    KP_TRY(kp_json_screen(&screened, scratch, input, err));
    size_t stop;
    *out = run_cjson(&stop, arena, screened.json);
    *out_end = screened.end;
    /* Of two errors the first is reported. A stop at the last byte means that cJSON ran out. */
    if (screened.flaw && stop + 1 >= screened.json.size)
        return fail_at(input.text, screened.end, screened.flaw, err);
    if (*out && stop == screened.json.size) {
        const char *is_nan = kp_buf_text(&screened.nulls);
        if (memchr(is_nan, 1, screened.nulls.size))
            mark_nans((cJSON *)*out, &is_nan);
        return KP_OK;
    }
    kp_arena_free(scratch);
    return fail_at(input.text, kp_json_offset_in_text(scratch, input, stop), KP_JSON_INVALID, err);
}

static kp_status parse(const kp_json **out, size_t *out_end, kp_arena *arena, kp_json_input input,
                       kp_error *err)
{
    kp_arena scratch = {0};
    kp_status status = screen_and_parse(out, out_end, arena, &scratch, input, err);
    kp_arena_free(&scratch);
    return status;
}

kp_status kp_json_parse(const kp_json **out, kp_arena *arena, kp_str text, kp_error *err)
{
    return kp_json_parse_up_to(out, arena, text, USUAL_MOST_VALUES, err);
}

kp_status kp_json_parse_up_to(const kp_json **out, kp_arena *arena, kp_str text, size_t most_values,
                              kp_error *err)
{
    if (text.size == 0)
        return kp_fail(err, KP_INVALID, "expected JSON, but there is nothing");
    bool has_bom = text.size >= strlen(BOM) && memcmp(text.data, BOM, strlen(BOM)) == 0;
    kp_json_input input = {text, has_bom ? strlen(BOM) : 0, most_values, .lenient = false};
    const kp_json *root;
    size_t end;
    KP_TRY(parse(&root, &end, arena, input, err));
    end = kp_json_skip_blanks(text, end);
    if (end < text.size)
        return fail_at(text, end, "more text follows the JSON", err);
    *out = root;
    return KP_OK;
}

kp_status kp_json_parse_within(const kp_json **out, size_t *offset, kp_arena *arena, kp_str text,
                               kp_error *err)
{
    kp_json_input input = {text, *offset, USUAL_MOST_VALUES, .lenient = true};
    const kp_json *root;
    size_t end;
    KP_TRY(parse(&root, &end, arena, input, err));
    *offset = end;
    /* Then a stray bracket has closed it early, and the rest would be lost. */
    end = kp_json_skip_blanks(text, end);
    if (end < text.size && text.data[end] && strchr(",]}", text.data[end]))
        return fail_at(text, end, KP_JSON_INVALID, err);
    *out = root;
    return KP_OK;
}
