#include "core/formats/reader.h"
#include "core/formats/text/formats.h"
#include "core/formats/text/pytest_log.h"
#include "core/model/note.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef enum {
    MEDIAN,
    MEAN,
    MIN,
    MAX,
    STDDEV,
    IQR,
    OPS,
    ROUNDS,
    ITERATIONS,
    OUTLIERS,
    COLUMNS
} column;
static const char *const labels[] = {"Median", "Mean",   "Min",        "Max",      "StdDev", "IQR",
                                     "OPS",    "Rounds", "Iterations", "Outliers", NULL};

typedef struct {
    double ns; /* In its unit. */
    column columns[COLUMNS];
    size_t column_count, rows;
    double announced_rows; /* 0 without a title. */
    const char *group;
    kp_map names;
} table;

typedef struct {
    kp_reader in;
    kp_str previous; /* The last line that was not empty. */
    kp_pytest_log log;
} pytest_reader;

static bool is_header(kp_str line)
{
    return kp_starts(line, "Name (time in ");
}

/* "--- benchmark 'blur': 8 tests ---", perhaps after a progress report. */
static void read_title(table *into, kp_reader *in, kp_str title)
{
    kp_str before;
    kp_figure count;
    title = kp_strip(title, "- ");
    if (!kp_drop_end(&title, " tests") || !kp_is_figure(&count, kp_take_last_word(&title)) ||
        !kp_take_until(&before, &title, "benchmark"))
        return;
    into->announced_rows = count.value;
    kp_str group = kp_strip(title, " :'\"");
    into->group = group.size ? kp_reader_copy(in, group) : NULL;
}

static kp_status read_header(table *into, kp_reader *in)
{
    kp_str line = in->line, unit;
    kp_take(&line, "Name (time in ");
    if (!kp_take_until(&unit, &line, ")") || (into->ns = kp_ns_in_word(unit)) == 0)
        return kp_refuse_line(in, "a table's header with a unit of time");
    bool has_time = false;
    for (kp_str word; (word = kp_take_word(&line)).size;) {
        if (kp_holds(word, "ops/s)"))
            continue;
        int index = kp_word_index(kp_reader_copy(in, kp_strip(word, "(*)")), labels);
        if (index < 0 || into->column_count == COLUMNS)
            return kp_refuse_line(in, "the columns of pytest-benchmark");
        into->columns[into->column_count++] = (column)index;
        has_time = has_time || index <= MIN;
    }
    return has_time ? KP_OK : kp_refuse(in, "the table has no Median, Mean or Min");
}

/* From the right, since a name may hold spaces. Leaves the name in `line`. */
static bool take_cells(double *cells, const table *of, kp_str *line, bool may_be_cut)
{
    for (size_t i = of->column_count; i-- > 0;) {
        column kind = of->columns[i];
        kp_str word = kp_take_last_word(line);
        if (kp_starts(word, "(") && kp_drop_end(&word, ")")) /* Its ratio to the best. */
            word = kp_take_last_word(line);
        kp_figure figure = {NAN, 0};
        if (kind == OUTLIERS ? !kp_holds(word, ";") : !kp_is_figure(&figure, word))
            return false;
        /* Times have four decimals, and counts none; otherwise the columns have slipped. */
        if (kind <= OPS ? figure.step > (may_be_cut ? 2e-4 : 0.5)
                        : kind != OUTLIERS && figure.step != 1)
            return false;
        cells[kind] = figure.value * (kind < OPS ? of->ns : 1);
    }
    *line = kp_trim(*line);
    return line->size > 0;
}

/* --benchmark-compare adds " (NOW)", or a saved run's " (0001_4f3a9c1)". */
static kp_str take_source(kp_str *name)
{
    kp_str rest = *name, source = kp_take_last_word(&rest);
    if (!rest.size || !kp_take(&source, "(") || !kp_drop_end(&source, ")"))
        return (kp_str){0};
    *name = kp_trim(rest);
    return source;
}

static kp_status read_row(table *of, kp_reader *in)
{
    double cells[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        cells[i] = NAN;
    kp_str name = in->line;
    if (!take_cells(cells, of, &name, in->unended))
        return kp_refuse_line(in, "a row of the table");
    of->rows++;
    /* Tests of different files can have one short name. Rows are sorted, so they pair by rank. */
    const char *printed = kp_reader_copy(in, name);
    const char *repeat = kp_name_apart(&of->names, in->arena, printed) + name.size;
    kp_str source = take_source(&name);
    kp_result result =
        kp_result_named(kp_sprintf(in->arena, "%s%s", kp_reader_copy(in, name), repeat));
    result.group = of->group;
    if (source.size)
        kp_note_add(&result, in->arena, kp_reader_copy(in, source));
    /* One slow round, such as a compile, inflates the deviation and leaves the quartiles alone. */
    bool by_quartiles = !isnan(cells[MEDIAN] + cells[IQR]);
    kp_row_set_summary(&result, (kp_summary){cells[MEDIAN], cells[MEAN],
                                             by_quartiles ? cells[IQR] / 1.349 : cells[STDDEV],
                                             cells[ROUNDS]});
    if (isnan(result.figures.value))
        kp_set_value(&result, cells[MIN], "min", NAN, 0);
    if (fabs(cells[ITERATIONS]) < 1e15)
        result.figures.batch = (int64_t)cells[ITERATIONS];
    return kp_reader_keep(in, &result);
}

/* Reads from the header to the closing rule. People paste a table without that, or without some
 * of its rows, but a table that lacks both was cut short. */
static kp_status read_table(pytest_reader *pytest)
{
    kp_reader *in = &pytest->in;
    table found = {0};
    read_title(&found, in, pytest->previous);
    KP_TRY(read_header(&found, in));
    for (kp_reader ahead = *in; kp_reader_next(&ahead); ahead = *in) {
        bool is_rule = kp_starts(ahead.line, "---");
        bool complete = found.rows && (double)found.rows >= found.announced_rows;
        if (is_header(ahead.line) || kp_starts(ahead.line, "```") ||
            (is_rule && kp_holds(ahead.line, "benchmark")) || (!ahead.line.size && complete) ||
            (!is_rule && complete && found.announced_rows > 0))
            break;
        *in = ahead;
        if (is_rule && found.rows)
            return KP_OK;
        if (!is_rule && in->line.size)
            KP_TRY(read_row(&found, in));
    }
    if (found.rows == 0)
        return kp_refuse(in, "the table is cut short before its first row");
    if ((double)found.rows < found.announced_rows)
        return kp_refuse(in, "the table is cut short after %zu of its %.0f rows", found.rows,
                         found.announced_rows);
    return KP_OK;
}

/* Whether the "-" at `at` parts two values. That of "-1" or "1e-05" does not. */
static bool parts_values(const char *id, const char *at)
{
    bool in_exponent = at - id >= 2 && at[-1] == 'e' && isdigit((unsigned char)at[-2]) &&
                       isdigit((unsigned char)at[1]);
    return *at == '-' && at > id && at[-1] != '-' && !in_exponent;
}

/* The values between a name's brackets. */
static kp_strings id_values(kp_arena *arena, const char *name)
{
    kp_strings values = {0};
    const char *id = strchr(name, '[');
    if (!id || !kp_ends_with(name, "]"))
        return values;
    id++;
    for (const char *start = id, *at = id; *at && values.count < KP_MOST_PARAMS; at++) {
        if (!at[1] || parts_values(id, at)) {
            *KP_PUSH(arena, &values) = kp_str_copy(arena, (kp_str){start, (size_t)(at - start)});
            start = at + 1;
        }
    }
    return values.count < KP_MOST_PARAMS ? values : (kp_strings){0};
}

static const char *function_of(kp_arena *arena, const kp_result *result)
{
    return kp_str_copy(arena, (kp_str){result->id.name, strcspn(result->id.name, "[")});
}

static void set_params(kp_result *result, kp_arena *arena, const kp_strings *values)
{
    for (size_t i = 0; i < values->count; i++) {
        kp_str value = kp_str_of(values->items[i]), key;
        bool named = kp_take_until(&key, &value, "=") && key.size;
        kp_properties_set(&result->params, arena,
                          named ? kp_str_copy(arena, key) : kp_sprintf(arena, "arg%zu", i),
                          named ? value.data : values->items[i]);
    }
}

/* A value may hold a "-" of its own. Then a function's ids have different numbers of parts. */
static kp_status add_params(kp_reader *in)
{
    kp_result *rows = in->out->benchmarks.items;
    kp_map counts = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < in->out->benchmarks.count; i++) {
            kp_arena scratch = {0};
            kp_strings values = id_values(&scratch, rows[i].id.name);
            const char *function = function_of(in->arena, &rows[i]);
            size_t *count = kp_map_get(&counts, function);
            if (!count) {
                kp_map_put(&counts, in->arena, function, count = KP_NEW(in->arena, size_t, 1));
                *count = values.count;
            }
            *count = *count == values.count ? *count : 0;
            if (pass == 1 && *count)
                set_params(&rows[i], in->arena, &values);
            if (!rows[i].group)
                rows[i].group = function;
            kp_arena_free(&scratch);
            KP_TRY(kp_reader_charge(in, pass ? 0 : *count * KP_FIELD_BYTES));
        }
    }
    return KP_OK;
}

static kp_status read_console(kp_results *out, kp_arena *arena, const kp_source *source,
                              kp_error *err)
{
    pytest_reader pytest = {.in = kp_reader_of(out, arena, source, err)};
    while (kp_reader_next(&pytest.in)) {
        KP_TRY(is_header(pytest.in.line) ? read_table(&pytest)
                                         : kp_pytest_log_line(&pytest.log, &pytest.in));
        pytest.previous = pytest.in.line.size ? pytest.in.line : pytest.previous;
    }
    if (kp_starts(pytest.previous, "---") && kp_holds(pytest.previous, " benchmark"))
        return kp_refuse(&pytest.in, "the file is cut short after a table's title");
    kp_reader_keep_groups_apart(&pytest.in);
    KP_TRY(kp_pytest_log_apply(&pytest.log, &pytest.in));
    return add_params(&pytest.in);
}

static bool detect(const kp_source *source)
{
    return kp_any_line(source, is_header);
}

const kp_format kp_pytest_console_format = {"pytest-benchmark-console", detect,
                                            .read = read_console};
