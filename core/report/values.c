#include "core/report/values.h"

#include "core/model/instrument.h"

#include <math.h>

/* Three significant digits, with no exponent. */
static int decimals(double value)
{
    return fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
}

static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};

/* The unit without its prefix, whose worth goes into `value`; NULL if it takes no prefixes. */
static const char *bare_unit(double *value, const char *unit)
{
    static const char *const scalable[] = {KP_CYCLES, KP_BYTES, "B/s",     "FLOP/s",
                                           "FLOPS",   "ops/s",  "items/s", NULL};
    if (kp_equal(unit, "bytes"))
        return KP_BYTES;
    for (size_t i = 0; i < KP_COUNT(prefixes); i++) {
        const char *rest = kp_after(unit, prefixes[i]);
        if (rest && kp_word_index(rest, scalable) >= 0) {
            *value *= pow(1000, (double)i);
            return rest;
        }
    }
    return NULL;
}

const char *kp_value_text(kp_arena *arena, double value, const char *unit)
{
    static const char *const time_units[] = {"ns", "µs", "ms", "s"};
    if (isnan(value))
        return "";
    double bare_value = value;
    const char *bare = bare_unit(&bare_value, unit);
    if (bare && fabs(bare_value) >= 999.5)
        return kp_rate_text(arena, bare_value, bare);
    if (!kp_equal(unit, KP_NS))
        return kp_sprintf(arena, "%.6g %s", value, unit);
    size_t scale = 0;
    for (; scale + 1 < KP_COUNT(time_units) && fabs(value) >= 999.5; scale++)
        value /= 1000;
    return kp_sprintf(arena, "%.*f %s", decimals(value), value, time_units[scale]);
}

const char *kp_rate_text(kp_arena *arena, double rate, const char *unit)
{
    size_t scale = 0;
    for (; scale + 1 < KP_COUNT(prefixes) && fabs(rate) >= 999.5; scale++)
        rate /= 1000;
    return kp_sprintf(arena, "%.*f %s%s", decimals(rate), rate, prefixes[scale], unit);
}
