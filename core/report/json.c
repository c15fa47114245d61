#include "core/base/clock.h"
#include "core/report/render.h"

#include <math.h>

static void write_run(kp_writer *writer, const char *key, const kp_run *run)
{
    if (!run->commit.sha) {
        kp_write_null(writer, key);
        return;
    }
    kp_write_object(writer, key);
    kp_write_string(writer, "commit", run->commit.sha);
    kp_write_string(writer, "branch", run->branch);
    kp_write_string(writer, "subject", run->commit.subject);
    kp_write_string(writer, "author", run->commit.author);
    kp_write_string(writer, "time", kp_time_text(writer->text.arena, run->commit.time_ms));
    kp_write_bool(writer, "dirty", run->dirty);
    kp_write_optional(writer, "error", run->error);
    kp_properties_write(writer, "environment", &run->results.environment);
    kp_write_object_end(writer);
}

static void write_interval(kp_writer *writer, const kp_row *row)
{
    if (isnan(row->low)) {
        kp_write_null(writer, "interval");
        return;
    }
    kp_write_array(writer, "interval");
    kp_write_number(writer, NULL, row->low);
    kp_write_number(writer, NULL, row->high);
    kp_write_array_end(writer);
}

static void write_row(kp_writer *writer, const kp_row *row, const char *testbed)
{
    const kp_result *benchmark = row->benchmark;
    kp_write_object(writer, NULL);
    kp_write_string(writer, "name", benchmark->name);
    kp_write_string(writer, "suite", benchmark->suite);
    kp_write_string(writer, "group", benchmark->group);
    kp_properties_write(writer, "params", &benchmark->params);
    kp_write_string(writer, "instrument", benchmark->instrument);
    kp_write_string(writer, "device", benchmark->device);
    kp_write_string(writer, "testbed", testbed);
    kp_write_string(writer, "evidence", "paired");
    kp_write_string(writer, "status", kp_row_status_names[row->status]);
    kp_write_optional(writer, "reason", row->reason);
    kp_write_string(writer, "unit", benchmark->unit);
    kp_write_number(writer, "base", kp_row_value(row, KP_BASE));
    kp_write_number(writer, "head", kp_row_value(row, KP_HEAD));
    kp_write_number(writer, "change", row->change);
    write_interval(writer, row);
    kp_write_int(writer, "pairs", (int64_t)row->pairs);
    kp_write_number(writer, "threshold", row->threshold);
    kp_write_bool(writer, "acknowledged", false);
    kp_write_bool(writer, "output_changed", row->output_changed);
    kp_write_object(writer, "metrics");
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_metrics_write(writer, kp_side_names[side],
                         row->sides[side] ? &row->sides[side]->metrics : &(kp_metrics){0});
    kp_write_object_end(writer);
    kp_write_object_end(writer);
}

kp_str kp_render_json(kp_arena *arena, const kp_report *report)
{
    const kp_measurement *measurement = report->measurement;
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "conclusion", kp_conclusion_names[report->conclusion]);
    kp_write_string(&writer, "summary", report->summary);
    kp_write_string(&writer, "evidence", "paired");
    kp_write_number(&writer, "impact", report->impact);
    kp_write_number(&writer, "geomean", report->geomean);
    if (measurement->job_id)
        kp_write_int(&writer, "job", measurement->job_id);
    kp_write_string(&writer, "testbed", measurement->testbed);
    kp_write_string(&writer, "filter", measurement->filter);
    kp_write_number(&writer, "measuring_s", (double)measurement->measuring_ms / 1e3);
    for (kp_side side = 0; side < KP_SIDES; side++)
        write_run(&writer, kp_side_names[side], &measurement->runs[side]);

    kp_write_object(&writer, "counts");
    for (int status = 0; status < KP_ROW_STATUSES; status++)
        kp_write_int(&writer, kp_row_status_names[status], (int64_t)report->counts[status]);
    kp_write_object_end(&writer);

    kp_warnings_write(&writer, "warnings", &report->warnings);
    kp_write_array(&writer, "benchmarks");
    for (size_t i = 0; i < report->rows.count; i++)
        write_row(&writer, &report->rows.items[i], measurement->testbed);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    kp_buf_putc(&writer.text, '\n');
    return kp_buf_str(&writer.text);
}
