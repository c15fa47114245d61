/* llama.cpp's llama-bench. Its rows have no name, and each year adds settings to them. */
#include "core/formats/reader.h"
#include "core/formats/table/formats.h"
#include "core/formats/table/numbers.h"
#include "core/formats/table/sources.h"

#include <math.h>
#include <string.h>

/* These differ between repeats of one test. */
static const char *const outcomes[] = {"test_time", "avg_ns",     "stddev_ns",  "avg_ts",
                                       "stddev_ts", "samples_ns", "samples_ts", NULL};
/* These tell tests apart, but must not name one. Any other column is a setting. */
static const char *const circumstances[] = {
    "build_commit", "build_number", "cpu_info", "gpu_info", "backends", "model_filename",
    "model_type",   "cuda",         "opencl",   "vulkan",   "kompute",  "metal",
    "sycl",         "rpc",          "gpu_blas", "blas",     NULL};
/* The settings that are in every name. */
static const char *const lengths[] = {"n_prompt", "n_gen", "n_depth", NULL};

/* The rows of one model. */
typedef struct {
    const kp_table_row *first;
    bool *varies; /* For each column. */
} model;

typedef struct {
    kp_reader in;
    kp_table table;
    bool *is_outcome, *is_setting; /* For each column. */
    kp_map models;
    kp_names names;
    kp_buf name, identity;
} llama_reader;

static const char *cell_under(const llama_reader *llama, const kp_table_row *row,
                              const char *header)
{
    return kp_table_cell(row, kp_table_column(&llama->table, header));
}

static double number_under(const llama_reader *llama, const kp_table_row *row, const char *header)
{
    kp_figure figure;
    return kp_table_figure(&figure, &llama->table, cell_under(llama, row, header)) ? figure.value
                                                                                   : NAN;
}

/* The CSV has 1 where the JSON has true. */
static const char *setting_text(const llama_reader *llama, const char *cell)
{
    bool is_text;
    const char *label = kp_table_label(&is_text, llama->in.arena, &llama->table, cell);
    return kp_equal(label, "true") ? "1" : kp_equal(label, "false") ? "0" : label;
}

static kp_status find_what_varies(llama_reader *llama, const kp_table_row *row)
{
    size_t width = llama->table.headers.count;
    const char *type = cell_under(llama, row, "model_type");
    model *its = kp_map_get(&llama->models, type);
    if (!its) {
        its = KP_NEW(llama->in.arena, model, 1);
        *its = (model){row, KP_NEW(llama->in.arena, bool, width)};
        kp_map_put(&llama->models, llama->in.arena, type, its);
    }
    for (size_t i = 0; i < width; i++) {
        const char *cell = kp_table_cell(row, i), *first = kp_table_cell(its->first, i);
        if (llama->is_setting[i] && !its->varies[i] && !kp_equal(cell, first)) {
            KP_TRY(kp_reader_charge(&llama->in, strlen(first)));
            its->varies[i] = !kp_equal(setting_text(llama, cell), setting_text(llama, first));
        }
    }
    return KP_OK;
}

/* A setting that is the same in all of a model's rows stays out of the name, so that a release
 * which adds one renames nothing. */
static kp_status read_name(kp_result *result, llama_reader *llama, const kp_table_row *row)
{
    kp_arena *arena = llama->in.arena;
    result->group = cell_under(llama, row, "model_type");
    if (!*result->group)
        return kp_fail(llama->in.err, KP_INVALID, "the row has no model_type");
    const model *its = kp_map_get(&llama->models, result->group);
    llama->name.size = llama->identity.size = 0;
    kp_buf_puts(&llama->name, result->group);
    for (const char *const *length = lengths; *length; length++) {
        const char *text = setting_text(llama, cell_under(llama, row, *length));
        kp_buf_printf(&llama->name, " %s=%s", *length, *text ? text : "0");
    }
    for (size_t i = 0; i < llama->table.headers.count; i++) {
        const char *header = llama->table.headers.items[i];
        if (llama->is_outcome[i] || !*kp_table_cell(row, i))
            continue;
        const char *text = setting_text(llama, kp_table_cell(row, i));
        kp_buf_printf(&llama->identity, "%zu,%zu:%s", i, strlen(text), text);
        if (llama->is_setting[i])
            KP_TRY(kp_row_set_param(result, arena, header, text, llama->in.err));
        if (its->varies[i] && kp_word_index(header, lengths) < 0)
            kp_buf_printf(&llama->name, " %s=%s", header, text);
    }
    result->id.name =
        kp_name_of(&llama->names, arena, kp_buf_text(&llama->identity), kp_buf_text(&llama->name));
    return KP_OK;
}

static kp_status read_row(llama_reader *llama, const kp_table_row *row)
{
    kp_reader *in = &llama->in;
    kp_result result = kp_result_named("");
    in->number = row->line;
    KP_TRY(kp_reader_place(in, read_name(&result, llama, row)));
    const char *time = cell_under(llama, row, "avg_ns");
    double mean = number_under(llama, row, "avg_ns");
    if (isnan(mean) && *time && !kp_equal(time, "null"))
        return kp_refuse(in, "avg_ns is \"%.50s\", which is no number", time);
    kp_set_value(&result, mean, "mean", NAN, 0);
    /* Only the JSON has them. The CSV's deviation is of no use, as it does not say of how many. */
    kp_table_samples(&result.figures.samples, in->arena, cell_under(llama, row, "samples_ns"), 1);
    kp_reader_metric(in, &result, kp_str_of("tokens_per_second"),
                     number_under(llama, row, "avg_ts"));
    return kp_reader_keep(in, &result);
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    static const kp_fact facts[] = {{"gpu.name", "gpu_info"},
                                    {"cpu.model", "cpu_info"},
                                    {"lib.ggml_backends", "backends"},
                                    {"build.commit", "build_commit"},
                                    {"state.date", "test_time"}};
    const char *needed[] = {"model_type", "n_prompt", "n_gen", "avg_ns"};
    llama_reader llama = {kp_reader_of(out, arena, source, err), .name.arena = arena,
                          .identity.arena = arena};
    kp_table *table = &llama.table;
    KP_TRY(
        kp_table_read(table, &llama.in, &(kp_strings){needed, KP_COUNT(needed), KP_COUNT(needed)}));
    llama.is_outcome = KP_NEW(arena, bool, table->headers.count);
    llama.is_setting = KP_NEW(arena, bool, table->headers.count);
    for (size_t i = 0; i < table->headers.count; i++) {
        llama.is_outcome[i] = kp_word_index(table->headers.items[i], outcomes) >= 0;
        llama.is_setting[i] =
            !llama.is_outcome[i] && kp_word_index(table->headers.items[i], circumstances) < 0;
    }
    KP_TRY(kp_table_find_point(table, &llama.in, llama.is_outcome));
    for (size_t i = 0; i < table->rows.count; i++)
        KP_TRY(find_what_varies(&llama, &table->rows.items[i]));
    for (size_t i = 0; i < table->rows.count; i++)
        KP_TRY(read_row(&llama, &table->rows.items[i]));
    for (size_t i = 0; i < KP_COUNT(facts); i++)
        kp_reader_describe(&llama.in, facts[i].key,
                           kp_str_of(cell_under(&llama, table->rows.items, facts[i].path)));
    return KP_OK;
}

static bool is_header(kp_str line)
{
    return kp_holds(line, "avg_ns") && kp_holds(line, "n_prompt") && kp_holds(line, "model_type");
}

static bool detect(const kp_source *source)
{
    const kp_json *row =
        kp_json_is_array(source->json) ? kp_json_first(source->json) : source->json;
    if (!row)
        return kp_any_line(source, is_header);
    return kp_json_at(row, "n_prompt") && kp_json_at(row, "model_type") &&
           kp_json_at(row, "avg_ns");
}

const kp_format kp_llama_bench_format = {"llama-bench", detect, read_file, .reads_table = true};
