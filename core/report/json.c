#include "core/report/render.h"

#include "core/compare/acceptance.h"
#include "core/report/explanation.h"
#include "core/report/kernels.h"
#include "core/report/wording.h"

#include <math.h>

enum { MOST_SAMPLES = 4096 };

static void write_run(kp_writer *writer, const char *key, const kp_run *run)
{
    if (!kp_run_exists(run)) {
        kp_write_null(writer, key);
        return;
    }
    kp_write_object(writer, key);
    kp_commit_write(writer, &run->commit);
    kp_write_optional(writer, "file", run->file);
    kp_write_string(writer, "branch", run->branch);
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

/* Of too many, it writes some at even steps. */
static void write_samples(kp_writer *writer, const kp_row *row, kp_side side)
{
    const kp_result *result = row->sides[side];
    size_t count = result ? result->figures.samples.count : 0;
    size_t written = count < MOST_SAMPLES ? count : MOST_SAMPLES;
    kp_write_array(writer, kp_side_names[side]);
    for (size_t i = 0; i < written; i++)
        kp_write_number(
            writer, NULL,
            kp_work_shown(&row->work, side, result->figures.samples.items[i * count / written]));
    kp_write_array_end(writer);
}

static void write_depth(kp_writer *writer, const kp_row *row)
{
    kp_write_object(writer, "samples");
    for (kp_side side = 0; side < KP_SIDES; side++)
        write_samples(writer, row, side);
    kp_write_object_end(writer);

    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    kp_pairs pairs = {0};
    if (base && head && row->measurement->evidence == KP_PAIRED)
        pairs = kp_pairs_at_equal_work(writer->text.arena, base, head);
    kp_write_array(writer, "pair_changes");
    for (size_t i = 0; i < pairs.count; i++) {
        kp_write_object(writer, NULL);
        kp_write_number(writer, "best", expm1(-pairs.items[i].best));
        kp_write_number(writer, "mean", expm1(-pairs.items[i].mean));
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);

    kp_write_object(writer, "environment");
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_properties_write(writer, kp_side_names[side],
                            &row->measurement->runs[side].results.environment);
    kp_write_object_end(writer);
}

static void write_metric_units(kp_writer *writer, const kp_row *row)
{
    kp_metrics known = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        for (size_t i = 0; row->sides[side] && i < row->sides[side]->metrics.count; i++) {
            const kp_metric *metric = &row->sides[side]->metrics.items[i];
            const char *unit = kp_metric_unit(metric);
            if (unit)
                kp_metrics_set(&known, writer->text.arena, metric->name, 0)->unit = unit;
        }
    if (known.count)
        kp_metrics_write_units(writer, "metric_units", &known);
}

static void write_row(kp_writer *writer, const kp_report *report, const kp_row *row, bool in_depth)
{
    const kp_result *benchmark = row->benchmark;
    kp_write_object(writer, NULL);
    kp_write_string(writer, "name", benchmark->id.name);
    kp_write_string(writer, "suite", benchmark->id.suite);
    kp_write_string(writer, "group", benchmark->group);
    kp_properties_write(writer, "params", &benchmark->params);
    kp_write_string(writer, "instrument", benchmark->id.instrument);
    kp_write_string(writer, "device", benchmark->device);
    kp_write_string(writer, "testbed", row->measurement->testbed);
    kp_write_string(writer, "evidence", kp_row_evidence_name(row));
    kp_write_string(writer, "status", kp_row_status_names[row->status]);
    kp_write_optional(writer, "reason", row->reason);
    kp_write_optional(writer, "cause_code", kp_causes[row->cause].code);
    kp_write_string(writer, "conclusion", kp_conclusion_names[row->conclusion]);
    kp_write_string(writer, "unit", kp_row_unit(row, KP_HEAD));
    if (!kp_equal(kp_row_unit(row, KP_BASE), kp_row_unit(row, KP_HEAD)))
        kp_write_string(writer, "base_unit", kp_row_unit(row, KP_BASE));
    kp_write_number(writer, "base", row->values[KP_BASE]);
    kp_write_number(writer, "head", row->values[KP_HEAD]);
    if (row->sides[KP_HEAD] && row->values[KP_HEAD] != row->sides[KP_HEAD]->figures.value &&
        !isnan(row->change) && !row->work.rate_unit)
        kp_write_number(writer, "head_median", row->sides[KP_HEAD]->figures.value);
    kp_write_number(writer, "change", row->change);
    write_interval(writer, row);
    kp_write_int(writer, "pairs", (int64_t)row->pairs);
    kp_write_number(writer, "threshold", row->threshold);
    kp_write_optional(writer, "base_commit",
                      row->sides[KP_BASE] ? row->sides[KP_BASE]->stored.commit : NULL);
    kp_write_optional(writer, "head_commit",
                      row->sides[KP_HEAD] ? row->sides[KP_HEAD]->stored.commit : NULL);
    kp_write_bool(writer, "doubtful", kp_row_is_doubtful(row));
    kp_write_bool(writer, "acceptable", kp_row_awaits_acceptance(row));
    kp_write_bool(writer, "acknowledged", row->acknowledgement);
    if (row->acknowledgement)
        kp_acknowledgement_write(writer, "acknowledgement", row->acknowledgement);
    kp_write_bool(writer, "output_changed", row->output_changed);
    if (row->work.rate_unit)
        kp_write_bool(writer, "work_changed", true);
    if (row->batch_changed)
        kp_write_bool(writer, "batch_changed", true);
    kp_write_optional(writer, "grown_memory", row->grown_memory ? row->grown_memory->name : NULL);
    kp_row_kernels_write(writer, report, row);
    kp_write_object(writer, "metrics");
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_metrics_write(writer, kp_side_names[side],
                         row->sides[side] ? &row->sides[side]->metrics : &(kp_metrics){0});
    kp_write_object_end(writer);
    write_metric_units(writer, row);
    kp_row_explanation_write(writer, row, in_depth);
    if (in_depth)
        write_depth(writer, row);
    kp_write_object_end(writer);
}

/* What a report and each of its sections both have. */
static void write_outcome(kp_writer *writer, const kp_report *report)
{
    const kp_measurement *measurement = report->measurement;
    size_t count;
    const kp_report *sections = kp_report_sections(&count, report);
    const char *evidence = kp_evidence_name(measurement), *testbed = measurement->testbed;
    int64_t measuring_ms = 0;
    for (size_t i = 0; i < count; i++) {
        evidence =
            kp_equal(evidence, kp_evidence_name(sections[i].measurement)) ? evidence : "mixed";
        testbed = kp_equal(testbed, sections[i].measurement->testbed) ? testbed : NULL;
        measuring_ms += sections[i].measurement->measuring_ms;
    }
    kp_write_string(writer, "conclusion", kp_conclusion_names[report->conclusion]);
    kp_write_string(writer, "cause_code", kp_causes[report->cause].code);
    kp_write_string(writer, "summary", report->summary);
    kp_write_string(writer, "evidence", evidence);
    if (count == 1 && kp_equal(kp_exact_evidence_name(measurement), "simulated"))
        kp_write_bool(writer, "simulated", true);
    if (kp_report_is_all_unaffected(report))
        kp_write_bool(writer, "all_unaffected", true);
    kp_write_number(writer, "impact", report->impact);
    if (report->impact_row)
        kp_write_string(writer, "impact_unit", kp_row_unit(report->impact_row, KP_HEAD));
    kp_write_number(writer, "geomean", report->geomean);
    if (measurement->job_id)
        kp_write_int(writer, "job", measurement->job_id);
    kp_write_string(writer, "testbed", testbed);
    kp_write_string(writer, "filter", measurement->filter);
    kp_write_number(writer, "measuring_s", (double)measuring_ms / 1e3);
    for (kp_side side = 0; side < KP_SIDES; side++)
        write_run(writer, kp_side_names[side], &measurement->runs[side]);
    kp_write_object(writer, "counts");
    for (int status = 0; status < KP_ROW_STATUSES; status++)
        kp_write_int(writer, kp_row_status_names[status], (int64_t)report->counts[status]);
    kp_write_int(writer, "unaffected", (int64_t)report->unaffected);
    kp_write_object_end(writer);
}

static void write_commits(kp_writer *writer, const kp_commits *commits)
{
    kp_write_array(writer, "commits");
    for (size_t i = 0; i < commits->count; i++) {
        kp_write_object(writer, NULL);
        kp_commit_write(writer, &commits->items[i]);
        kp_write_bool(writer, "measured", commits->items[i].measured);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

static void write_sections(kp_writer *writer, const kp_report *report)
{
    kp_write_array(writer, "sections");
    for (size_t i = 0; i < report->sections.count; i++) {
        kp_write_object(writer, NULL);
        write_outcome(writer, &report->sections.items[i]);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

static void write_acceptance(kp_writer *writer, const kp_report *report)
{
    kp_write_int(writer, "acceptable", (int64_t)report->acceptable);
    kp_write_string(writer, "fingerprint", report->fingerprint);
    kp_write_array(writer, "acknowledgements");
    for (size_t i = 0; i < report->shortfalls.count; i++)
        if (report->shortfalls.items[i].acknowledgement)
            kp_acknowledgement_write(writer, NULL, report->shortfalls.items[i].acknowledgement);
    kp_write_array_end(writer);
}

static kp_str render(kp_arena *arena, const kp_report *report, bool in_depth)
{
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    write_outcome(&writer, report);
    if (report->sections.count)
        write_sections(&writer, report);
    write_acceptance(&writer, report);
    write_commits(&writer, &report->measurement->commits);
    kp_warnings_write(&writer, "warnings", &report->warnings);
    kp_report_kernels_write(&writer, report);
    kp_write_array(&writer, "benchmarks");
    for (size_t i = 0; i < report->rows.count; i++)
        write_row(&writer, report, &report->rows.items[i], in_depth);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    kp_buf_putc(&writer.text, '\n');
    return kp_buf_str(&writer.text);
}

kp_str kp_render_json(kp_arena *arena, const kp_report *report)
{
    return render(arena, report, false);
}

kp_str kp_render_json_in_depth(kp_arena *arena, const kp_report *report)
{
    return render(arena, report, true);
}
