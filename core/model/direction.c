#include "core/model/direction.h"

#include "core/base/str.h"

#include <ctype.h>
#include <string.h>

const char *const kp_direction_words[] = {"lower", "higher", NULL};

const char *kp_direction_word(kp_direction direction)
{
    return kp_direction_words[direction == KP_HIGHER_IS_BETTER];
}

kp_direction kp_direction_at(int index)
{
    static const kp_direction directions[] = {KP_LOWER_IS_BETTER, KP_HIGHER_IS_BETTER};
    return index < 0 ? KP_DIRECTION_UNKNOWN : directions[index];
}

/* Each list has a space before and after every word. */
static const char times[] = " ps ns us \u00b5s \u03bcs ms s nsec usec msec sec secs second seconds "
                            "nanoseconds microseconds milliseconds min minute minutes h hr hour "
                            "hours cycle cycles tick ticks time latency duration ";
static const char amounts[] = " b byte bytes kb mb gb tb kib mib gib tib size memory alloc allocs "
                              "allocation allocations instruction instructions calls launches "
                              "branches accesses registers j joules mj w watts ";
static const char faults[] = " error errors failures faults misses stalls spills loss ";
static const char gains[] = " speedup throughput bandwidth accuracy efficiency fps qps rps tps ips "
                            "ipc ";
/* These take any prefix, as in GHz, TFLOPS and Mbps. */
static const char *const rate_endings[] = {"hz", "flops", "iops", "bps", NULL};

/* What the words of one side of a unit's first slash name. */
typedef struct {
    bool time, amount, fault, gain;
} meaning;

static bool lists(const char *list, const char *word)
{
    for (const char *at = list; (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[strlen(word)] == ' ')
            return true;
    return false;
}

static void add_word(meaning *to, const char *word)
{
    to->time |= lists(times, word);
    to->amount |= lists(amounts, word);
    to->fault |= lists(faults, word);
    to->gain |= lists(gains, word);
    for (const char *const *ending = rate_endings; *ending; ending++)
        to->gain |= kp_ends_with(word, *ending);
}

static bool is_letter(char c)
{
    return isalpha((unsigned char)c) || (c & 0x80);
}

kp_direction kp_direction_of_unit(const char *unit)
{
    if (kp_equal(unit, "ns")) /* Nearly every row, so it is worth a short cut. */
        return KP_LOWER_IS_BETTER;
    meaning above = {0}, below = {0}, *side = &above;
    for (const char *at = unit; *at;) {
        char word[32] = {0};
        size_t size = 0;
        for (; is_letter(*at); at++)
            if (size + 1 < sizeof word)
                word[size++] = (char)tolower((unsigned char)*at);
        if (kp_equal(word, "per") || (size == 0 && *at == '/'))
            side = &below;
        else if (size)
            add_word(side, word);
        at += size == 0;
    }
    /* Time over time is a share, and fewer errors a second may only mean less work. */
    if (below.time)
        return above.time || above.fault ? KP_DIRECTION_UNKNOWN : KP_HIGHER_IS_BETTER;
    /* Bytes that are a throughput, and a loss of accuracy, could each be either. */
    bool is_cost = above.time || above.amount || above.fault;
    if (is_cost == above.gain)
        return KP_DIRECTION_UNKNOWN;
    return is_cost ? KP_LOWER_IS_BETTER : KP_HIGHER_IS_BETTER;
}

bool kp_unit_tells_speed(const char *unit)
{
    return kp_equal(unit, "ns") || kp_equal(unit, "cycles") || kp_ends_with(unit, "/s") ||
           strcasestr(unit, "flops");
}
