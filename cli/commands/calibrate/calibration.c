#include "cli/commands/calibrate/calibration.h"

#include "core/compare/row.h"
#include "core/stats/summary.h"

#include <math.h>

/* A change is detectable if it is found in this share of the trials. */
static const double power = 0.8;

static bool is_alarm(const kp_row *row)
{
    return row->status == KP_ROW_REGRESSION || row->status == KP_ROW_IMPROVEMENT ||
           row->conclusion == KP_INCOMPLETE;
}

static bool was_compared(const kp_row *row)
{
    return row->pairs > 0 && !isnan(row->change);
}

static kp_status check_whole(const kp_report *report, kp_error *err)
{
    for (int side = KP_HEAD; side >= KP_BASE; side--)
        if (report->measurement->runs[side].error)
            return kp_fail(err, KP_FAILED, "the commit does not build: %s",
                           report->measurement->runs[side].error);
    for (size_t i = 0; i < report->warnings.count; i++)
        if (kp_equal(report->warnings.items[i].code, "base_failed"))
            return kp_fail(err, KP_FAILED, "%s", report->warnings.items[i].message);

    bool any_compared = false;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        bool left_out = row->status == KP_ROW_IGNORED ||
                        (row->status == KP_ROW_SKIPPED && row->conclusion == KP_PASS);
        if (!left_out && !was_compared(row))
            return kp_fail(err, KP_FAILED, "%s was not compared: %s", row->benchmark->id.name,
                           row->reason ? row->reason : "only one side reported it");
        any_compared |= !left_out;
    }
    return any_compared ? KP_OK : kp_fail(err, KP_FAILED, "no benchmark was compared");
}

static calibration_row *find_row(calibration *self, const kp_row *row)
{
    calibration_row *found = kp_id_map_get(&self->by_id, row->benchmark->id);
    if (!found) {
        found = KP_NEW(self->arena, calibration_row, 1);
        found->id = kp_id_copy(self->arena, row->benchmark->id);
        found->threshold = row->threshold;
        *KP_PUSH(self->arena, &self->rows) = found;
        kp_id_map_put(&self->by_id, self->arena, found->id, found);
    }
    return found;
}

static void add_row(calibration *self, const kp_row *row, bool budget_reached)
{
    calibration_row *kept = find_row(self, row);
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    kept->false_alarms += is_alarm(row);
    kept->inconclusive += row->status == KP_ROW_INCONCLUSIVE;
    *KP_PUSH(self->arena, &kept->trials) =
        (calibration_trial){kept->pairs.count, budget_reached ? head->pairs.count : KP_MAX_PAIRS,
                            kp_rule_for(NULL, row->threshold, base, head).tick};
    for (size_t i = 0; i < head->pairs.count; i++)
        *KP_PUSH(self->arena, &kept->pairs) = head->pairs.items[i];
}

kp_status calibration_add(calibration *self, const kp_report *report, kp_error *err)
{
    KP_TRY(check_whole(report, err));
    if (self->reports++ == 0) {
        self->commit = kp_strdup(self->arena, report->measurement->runs[KP_HEAD].commit.sha);
        self->testbed = kp_strdup(self->arena, report->measurement->testbed);
    }
    self->measuring_ms += report->measurement->measuring_ms;
    self->false_alarms += report->counts[KP_ROW_REGRESSION] || report->counts[KP_ROW_IMPROVEMENT] ||
                          report->conclusion == KP_INCOMPLETE;

    bool budget_reached = kp_warnings_have(&report->warnings, "budget_reached");
    for (size_t i = 0; i < report->rows.count; i++)
        if (was_compared(&report->rows.items[i]))
            add_row(self, &report->rows.items[i], budget_reached);
    for (size_t i = 0; i < report->warnings.count; i++) {
        const kp_warning *warning = &report->warnings.items[i];
        if (!kp_warnings_have(&self->warnings, warning->code))
            kp_warn(&self->warnings, self->arena, kp_strdup(self->arena, warning->code), "%s",
                    warning->message);
    }
    return KP_OK;
}

/* A change needs more pairs than no change did, so a trial goes on into the next reports' pairs. */
static double least_slowdown(const calibration_row *row, const calibration_trial *trial,
                             const kp_quantiles *quantiles)
{
    kp_pair taken[KP_MAX_PAIRS];
    size_t count = trial->most_pairs < KP_MAX_PAIRS ? trial->most_pairs : KP_MAX_PAIRS;
    for (size_t i = 0; i < count; i++)
        taken[i] = row->pairs.items[(trial->first_pair + i) % row->pairs.count];
    kp_rule rule = {quantiles, row->threshold, trial->tick};
    return expm1(kp_paired_least_slowdown(&rule, &(kp_pairs){taken, count, count}));
}

static double enough_for_most(double *slowdowns, size_t count)
{
    kp_sort(slowdowns, count);
    return slowdowns[(size_t)ceil(power * (double)count) - 1];
}

void calibration_finish(calibration *self)
{
    kp_quantiles quantiles = kp_quantiles_for(self->rows.count);
    double *slowdowns = KP_NEW(self->arena, double, self->rows.count * self->reports);
    size_t count = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        calibration_row *row = self->rows.items[i];
        for (size_t j = 0; j < row->trials.count; j++)
            slowdowns[count + j] = least_slowdown(row, &row->trials.items[j], &quantiles);
        row->detectable = enough_for_most(slowdowns + count, row->trials.count);
        count += row->trials.count;
    }
    self->detectable = enough_for_most(slowdowns, count);
    self->upper_bound = kp_rate_upper_bound(self->false_alarms, self->reports, 0.05);
}
