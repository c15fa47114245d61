#include "cli/commands/calibrate/calibration.h"
#include "core/base/json_write.h"

#include <math.h>

static double false_alarm_rate(const calibration *self)
{
    return (double)self->false_alarms / (double)self->reports;
}

static double seconds_a_report(const calibration *self)
{
    return (double)self->measuring_ms / 1e3 / (double)self->reports;
}

static double pairs_a_report(const calibration_row *row)
{
    return (double)row->pairs.count / (double)row->trials.count;
}

static const char *detectable_text(kp_arena *arena, double slowdown)
{
    return isfinite(slowdown) ? kp_sprintf(arena, "%.1f%%", 100 * slowdown) : "none";
}

kp_str calibration_text(kp_arena *arena, const calibration *self)
{
    kp_buf text = {.arena = arena};
    kp_buf_printf(&text, "%.7s against itself on %s, %.1f s a report\n\n", self->commit,
                  self->testbed, seconds_a_report(self));
    kp_buf_printf(&text,
                  "Reports with a false alarm: %zu of %zu (%.1f%%; at most %.2f%%, with 95%% "
                  "confidence)\n",
                  self->false_alarms, self->reports, 100 * false_alarm_rate(self),
                  100 * self->upper_bound);
    kp_buf_printf(&text, "Smallest detectable change: %s (a slowdown found 4 times in 5)\n\n",
                  detectable_text(arena, self->detectable));
    for (size_t i = 0; i < self->warnings.count; i++)
        kp_buf_printf(&text, "Warning: %s\n\n", self->warnings.items[i].message);

    kp_buf_puts(&text, "Detectable  False alarms  Inconclusive  Pairs  Benchmark\n");
    for (size_t i = 0; i < self->rows.count; i++) {
        const calibration_row *row = self->rows.items[i];
        kp_buf_printf(&text, "%10s  %12zu  %12zu  %5.1f  %s/%s (%s)\n",
                      detectable_text(arena, row->detectable), row->false_alarms, row->inconclusive,
                      pairs_a_report(row), row->id.suite, row->id.name, row->id.instrument);
    }
    return kp_str_of(kp_printable(arena, kp_buf_str(&text), true));
}

static void write_row(kp_writer *writer, const calibration_row *row)
{
    kp_write_object(writer, NULL);
    kp_id_write(writer, "name", row->id);
    kp_write_number(writer, "threshold", row->threshold);
    kp_write_number(writer, "smallest_detectable_change", row->detectable);
    kp_write_int(writer, "false_alarms", (int64_t)row->false_alarms);
    kp_write_int(writer, "inconclusive", (int64_t)row->inconclusive);
    kp_write_number(writer, "mean_pairs", pairs_a_report(row));
    kp_write_object_end(writer);
}

kp_str calibration_json(kp_arena *arena, const calibration *self)
{
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "commit", self->commit);
    kp_write_string(&writer, "testbed", self->testbed);
    kp_write_int(&writer, "reports", (int64_t)self->reports);
    kp_write_int(&writer, "false_alarms", (int64_t)self->false_alarms);
    kp_write_number(&writer, "false_alarm_rate", false_alarm_rate(self));
    kp_write_number(&writer, "false_alarm_upper_bound", self->upper_bound);
    kp_write_number(&writer, "smallest_detectable_change", self->detectable);
    kp_write_number(&writer, "mean_measuring_s", seconds_a_report(self));
    kp_warnings_write(&writer, "warnings", &self->warnings);
    kp_write_array(&writer, "benchmarks");
    for (size_t i = 0; i < self->rows.count; i++)
        write_row(&writer, self->rows.items[i]);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    kp_buf_putc(&writer.text, '\n');
    return kp_buf_str(&writer.text);
}
