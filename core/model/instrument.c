#include "core/model/instrument.h"

const kp_instrument kp_instruments[] = {
#define TIMER(name) {name, KP_NS, KP_LOWER_IS_BETTER, KP_RULE_PAIRS, "paired", true},
#define COUNTER(name, unit, better, evidence, holds_gpu, collector) \
    {name, unit, better, KP_RULE_EXACT, evidence, holds_gpu},
#include "core/model/instrument_table.h"
#undef TIMER
#undef COUNTER
    {0},
};

const char *const kp_instrument_names[] = {
#define TIMER(name) name,
#define COUNTER(name, ...) name,
#include "core/model/instrument_table.h"
    NULL,
};

const kp_instrument *kp_instrument_named(const char *name)
{
    int index = kp_word_index(name, kp_instrument_names);
    return index < 0 ? NULL : &kp_instruments[index];
}

bool kp_instrument_is_exact(const char *name)
{
    const kp_instrument *known = kp_instrument_named(name);
    return known && known->rule == KP_RULE_EXACT;
}
