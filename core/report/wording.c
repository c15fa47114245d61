#include "core/report/wording.h"

#include "core/report/explanation.h"
#include "core/report/kernels.h"
#include "core/report/unaffected.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const kp_cells kp_headings = {
    {"Status", "Benchmark", "Base", "Head", "Change", "Interval", "Pairs", "Note"}};

size_t kp_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

/* With the digits that tell it from a threshold near 1. */
static const char *factor_text(kp_arena *arena, double factor)
{
    int decimals = 0;
    if (factor < 1.0995)
        decimals = 3;
    else if (factor < 9.995)
        decimals = 2;
    else if (factor < 99.95)
        decimals = 1;
    return isinf(factor) ? "∞" : kp_sprintf(arena, "%.*f", decimals, factor);
}

const char *kp_change_text(kp_arena *arena, double change, const char *unit)
{
    static const char *const words[2][2] = {{"better", "worse"}, {"faster", "slower"}};
    if (isnan(change))
        return "";
    double factor = change < 0 ? 1 / (1 + change) : 1 + change;
    if (factor < 1.0005)
        return "1.000×";
    return kp_sprintf(arena, "%s× %s", factor_text(arena, factor),
                      words[kp_unit_tells_speed(unit)][change < 0]);
}

/* The bounds of the factor that kp_change_text gives, so one under 1 lies the other way. */
static const char *interval_text(kp_arena *arena, const kp_row *row)
{
    if (isnan(row->low))
        return "";
    bool is_worse = row->change < 0;
    return kp_sprintf(arena, "%s to %s",
                      factor_text(arena, is_worse ? 1 / (1 + row->high) : 1 + row->low),
                      factor_text(arena, is_worse ? 1 / (1 + row->low) : 1 + row->high));
}

const char *kp_impact_text(kp_arena *arena, const kp_report *report)
{
    const kp_row *row = report->impact_row;
    return row ? kp_change_text(arena, row->change, kp_row_unit(row, KP_HEAD)) : "";
}

const char *kp_totals_text(kp_arena *arena, const kp_report *report)
{
    if (!report->impact_row)
        return "";
    const char *unit = kp_row_unit(report->impact_row, KP_HEAD);
    return kp_sprintf(arena, " · impact %s · geomean %s", kp_impact_text(arena, report),
                      kp_change_text(arena, report->geomean, unit));
}

const char *kp_accepted_text(kp_arena *arena, const kp_shortfall *shortfall)
{
    return kp_sprintf(arena, "%s acknowledged that %s: %s", shortfall->acknowledgement->by,
                      kp_causes[shortfall->cause].why, shortfall->acknowledgement->reason);
}

const char *kp_run_text(kp_arena *arena, const kp_run *run)
{
    if (!run->commit.sha)
        return run->file ? run->file : "nothing";
    const char *commit =
        kp_sprintf(arena, "%.7s%s", run->commit.sha, run->dirty ? " with uncommitted changes" : "");
    return run->branch ? kp_sprintf(arena, "%s (%s)", run->branch, commit) : commit;
}

const char *kp_commit_text(kp_arena *arena, const kp_commit *commit)
{
    return kp_sprintf(arena, "%s%s%s%s", commit->subject ? commit->subject : "",
                      commit->author ? " (" : "", commit->author ? commit->author : "",
                      commit->author ? ")" : "");
}

const char *kp_evidence_name(const kp_measurement *measurement)
{
    return measurement->evidence == KP_PAIRED ? "paired" : "unpaired";
}

const char *kp_row_evidence_name(const kp_row *row)
{
    if (row->unaffected)
        return "unaffected";
    if (kp_row_is_exact(row))
        return kp_instrument_named(row->benchmark->id.instrument)->evidence;
    return kp_evidence_name(row->measurement);
}

const char *kp_exact_evidence_name(const kp_measurement *measurement)
{
    const kp_results *head = &measurement->runs[KP_HEAD].results;
    const char *shared = NULL;
    for (size_t i = 0; i < head->benchmarks.count; i++) {
        const kp_row row = {.benchmark = &head->benchmarks.items[i], .measurement = measurement};
        if (row.benchmark->unaffected)
            continue;
        if (!kp_row_is_exact(&row) || (shared && !kp_equal(shared, kp_row_evidence_name(&row))))
            return NULL;
        shared = kp_row_evidence_name(&row);
    }
    return shared;
}

static const char *method_text(kp_arena *arena, const kp_measurement *paired)
{
    const char *word = kp_exact_evidence_name(paired);
    return word ? kp_sprintf(arena, "%c%s once a side", toupper(*word), word + 1) : "Paired";
}

const char *kp_setting_text(kp_arena *arena, const kp_report *report)
{
    const kp_measurement *measurement = report->measurement;
    kp_buf text = {.arena = arena};
    if (kp_report_is_all_unaffected(report))
        kp_buf_printf(&text, "The change reaches no benchmark on %s", measurement->testbed);
    else if (measurement->kernels.stands_alone)
        kp_buf_printf(&text, "Built and inspected on %s", measurement->testbed);
    else if (measurement->evidence == KP_PAIRED)
        kp_buf_printf(&text, "%s on %s in %.1f s", method_text(arena, measurement),
                      measurement->testbed, (double)measurement->measuring_ms / 1e3);
    else if (kp_equal(measurement->testbed, "unknown"))
        kp_buf_puts(&text, "Unpaired");
    else
        kp_buf_printf(&text, "Unpaired, on %s", measurement->testbed);
    if (measurement->filter)
        kp_buf_printf(&text, ", only %s", measurement->filter);
    return kp_buf_text(&text);
}

const char *kp_label_text(kp_arena *arena, const kp_row *row)
{
    const kp_result *benchmark = row->benchmark;
    bool group_in_name = benchmark->group && strstr(benchmark->id.name, benchmark->group);
    const char *const parts[] = {benchmark->id.suite, group_in_name ? NULL : benchmark->group,
                                 benchmark->id.instrument, benchmark->device};
    kp_buf label = {.arena = arena};
    for (size_t i = 0; i < KP_COUNT(parts); i++)
        if (parts[i] && *parts[i]) {
            kp_buf_puts(&label, label.size ? " · " : "");
            kp_buf_puts(&label, parts[i]);
        }
    return kp_buf_text(&label);
}

const char *kp_shared_label(kp_arena *arena, const kp_report *report)
{
    size_t count = kp_rows_before_unaffected(report);
    const char *label = count ? kp_label_text(arena, report->rows.items) : NULL;
    for (size_t i = 1; label && i < count; i++)
        if (!kp_equal(label, kp_label_text(arena, &report->rows.items[i])))
            label = NULL;
    return label;
}

static const char *times_text(kp_arena *arena, double base_ns, double head_ns)
{
    return kp_sprintf(arena, "%s → %s", kp_value_text(arena, base_ns, KP_NS),
                      kp_value_text(arena, head_ns, KP_NS));
}

static const char *note(kp_arena *arena, const kp_row *row)
{
    kp_buf text = {.arena = arena};
    const char *cause = kp_row_cause(arena, row),
               *unexplained = cause ? NULL : kp_row_unexplained(row);
    if (row->reason)
        kp_buf_puts(&text, row->reason);
    if (cause || unexplained)
        kp_buf_printf(&text, "%s%s%s", text.size ? "; " : "",
                      cause ? "cause: " : "no cause found: ", cause ? cause : unexplained);
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (row->sides[side] && row->sides[side]->stored.commit)
            kp_buf_printf(&text, "%sthe %s is from %.7s", text.size ? "; " : "",
                          kp_side_names[side], row->sides[side]->stored.commit);
    if (row->work.rate_unit && row->sides[KP_BASE] && row->sides[KP_HEAD])
        kp_buf_printf(&text,
                      "%sthe work in an iteration changed ×%.3g, so the rate is judged (time %s)",
                      text.size ? "; " : "", kp_work_ratio(&row->work),
                      times_text(arena, row->sides[KP_BASE]->figures.value,
                                 row->sides[KP_HEAD]->figures.value));
    if (row->batch_changed)
        kp_buf_printf(&text, "%sbatch time %s", text.size ? "; " : "",
                      times_text(arena, kp_row_metric(row, KP_BASE, KP_BATCH_TIME_NS),
                                 kp_row_metric(row, KP_HEAD, KP_BATCH_TIME_NS)));
    if (row->output_changed)
        kp_buf_printf(&text, "%soutput changed", text.size ? "; " : "");
    if (row->grown_memory)
        kp_buf_printf(&text, "%s%s %.4g → %.4g, which does not gate", text.size ? "; " : "",
                      row->grown_memory->name, kp_row_metric(row, KP_BASE, row->grown_memory->name),
                      row->grown_memory->value);
    kp_costs grown = kp_row_growth(arena, row);
    for (size_t i = 0; i < grown.count && (grown.count > 1 || !cause); i++)
        kp_buf_printf(&text, "%s%s +%s",
                      i           ? ", "
                      : text.size ? "; grew most: "
                                  : "grew most: ",
                      grown.items[i].name,
                      kp_value_text(arena, grown.items[i].amount, kp_row_profile_unit(row)));
    double before = kp_row_metric(row, KP_BASE, "max_error");
    double after = kp_row_metric(row, KP_HEAD, "max_error");
    if (after < before || after > before)
        kp_buf_printf(&text, "%s%s accurate: max_error %.2g → %.2g", text.size ? "; " : "",
                      after < before ? "more" : "less", before, after);
    const char *kernels = kp_row_kernels_text(arena, row);
    if (kernels && !cause)
        kp_buf_printf(&text, "%s%s", text.size ? "; " : "", kernels);
    return kp_buf_text(&text);
}

kp_cells kp_row_cells(kp_arena *arena, const kp_row *row)
{
    kp_cells cells;
    cells.text[KP_CELL_STATUS] = kp_row_status_names[row->status];
    cells.text[KP_CELL_NAME] = row->benchmark->id.name;
    for (kp_side side = 0; side < KP_SIDES; side++)
        cells.text[KP_CELL_BASE + side] =
            kp_value_text(arena, row->values[side], kp_row_unit(row, side));
    cells.text[KP_CELL_CHANGE] = kp_change_text(arena, row->change, kp_row_unit(row, KP_HEAD));
    cells.text[KP_CELL_INTERVAL] = interval_text(arena, row);
    if (kp_row_is_exact(row) && !isnan(row->change))
        cells.text[KP_CELL_INTERVAL] = kp_row_evidence_name(row);
    cells.text[KP_CELL_PAIRS] = row->pairs ? kp_sprintf(arena, "%zu", row->pairs) : "";
    cells.text[KP_CELL_NOTE] = note(arena, row);
    return cells;
}
