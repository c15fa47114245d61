#include "core/report/values.h"

#include "core/model/instrument.h"

#include <math.h>

/* Three significant digits, with no exponent. */
static int decimals(double value)
{
    return fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
}

const char *kp_value_text(kp_arena *arena, double value, const char *unit)
{
    static const char *const time_units[] = {"ns", "µs", "ms", "s"};
    if (isnan(value))
        return "";
    static const char *const large_units[] = {KP_CYCLES, KP_BYTES, "B/s", "items/s", NULL};
    unit = kp_equal(unit, "bytes") && fabs(value) >= 999.5 ? KP_BYTES : unit;
    if (kp_word_index(unit, large_units) >= 0 && fabs(value) >= 999.5)
        return kp_rate_text(arena, value, unit);
    if (!kp_equal(unit, KP_NS))
        return kp_sprintf(arena, "%.6g %s", value, unit);
    size_t scale = 0;
    for (; scale + 1 < KP_COUNT(time_units) && fabs(value) >= 999.5; scale++)
        value /= 1000;
    return kp_sprintf(arena, "%.*f %s", decimals(value), value, time_units[scale]);
}

const char *kp_rate_text(kp_arena *arena, double rate, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t scale = 0;
    for (; scale + 1 < KP_COUNT(prefixes) && fabs(rate) >= 999.5; scale++)
        rate /= 1000;
    return kp_sprintf(arena, "%.*f %s%s", decimals(rate), rate, prefixes[scale], unit);
}
