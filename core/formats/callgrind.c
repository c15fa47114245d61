#include "core/formats/callgrind.h"

#include <string.h>

enum { MOST_EVENTS = 32, MOST_DIGITS = 19 };

/* The cost model of docs/cpu-simulation.md. A change here is a step in every history. */
static const double cycles_of[KP_COUNTERS] = {1, 10, 100};
static const char *const counted_events[] = {"Ir",   "I1mr", "D1mr", "D1mw",
                                             "ILmr", "DLmr", "DLmw", NULL};
static const kp_counter counter_of[] = {KP_INSTRUCTIONS, KP_L1_MISSES, KP_L1_MISSES, KP_L1_MISSES,
                                        KP_LL_MISSES,    KP_LL_MISSES, KP_LL_MISSES};

typedef struct {
    kp_callgrind *sum;
    kp_arena *arena;
    kp_map by_id;
    int events[MOST_EVENTS]; /* Indexes of counted_events, or -1. */
    size_t event_count;
    struct kp_stack *stack;
    bool in_call, ended;
} reader;

static const char *read_events(reader *from, char *names)
{
    unsigned seen = 0;
    from->event_count = 0;
    for (char *rest, *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        if (from->event_count == MOST_EVENTS)
            return "there are too many events";
        int event = from->events[from->event_count++] = kp_word_index(name, counted_events);
        seen |= event < 0 ? 0 : 1U << event;
    }
    return seen == (1U << KP_COUNT(counter_of)) - 1 ? NULL : "the caches were not simulated";
}

static struct kp_stack *stack_named(reader *from, const char *text)
{
    struct kp_stack *stack = kp_map_get(&from->sum->by_text, text);
    if (!stack) {
        stack = *KP_PUSH(from->arena, &from->sum->stacks) = KP_NEW(from->arena, struct kp_stack, 1);
        stack->text = kp_strdup(from->arena, text);
        kp_map_put(&from->sum->by_text, from->arena, stack->text, stack);
    }
    return stack;
}

/* "(7) name" defines a number, and "(7)" uses it. NULL if it was never defined. */
static struct kp_stack *read_name(reader *from, char *text)
{
    size_t digits = *text == '(' ? strspn(text + 1, "0123456789") : 0;
    if (digits == 0 || text[1 + digits] != ')')
        return stack_named(from, text);
    text[1 + digits] = '\0';
    const char *name = text + 2 + digits;
    if (!*name)
        return kp_map_get(&from->by_id, text);
    struct kp_stack *stack = stack_named(from, name + (*name == ' '));
    kp_map_put(&from->by_id, from->arena, text, stack);
    return stack;
}

/* A position, then a count for each event, of which trailing zeros are left out. */
static const char *read_costs(reader *from, const char *line)
{
    if (!from->stack || !from->event_count)
        return "there are counts before their events or their function";
    line += strcspn(line, " ");
    for (size_t i = 0; *(line += strspn(line, " ")); i++) {
        size_t digits = strspn(line, "0123456789");
        if (digits == 0 || digits > MOST_DIGITS || i == from->event_count)
            return "a count is malformed";
        double count = 0;
        for (; digits; digits--)
            count = 10 * count + (*line++ - '0');
        /* What a call cost is counted again in the callee's own lines. */
        if (from->in_call || from->events[i] < 0)
            continue;
        kp_counter counter = counter_of[from->events[i]];
        from->sum->counts[counter] += count;
        from->stack->cycles += count * cycles_of[counter];
    }
    from->in_call = false;
    return NULL;
}

/* Gives what is wrong with it, or NULL. */
static const char *read_line(reader *from, char *line)
{
    if (*line && strchr("0123456789+-*", *line)) {
        from->ended = false;
        return read_costs(from, line);
    }
    if (kp_after(line, "events:"))
        return read_events(from, line + strlen("events:"));
    if (kp_after(line, "positions:") && !kp_equal(line, "positions: line"))
        return "positions must be lines";
    if (kp_after(line, "fn=") || kp_after(line, "cfn=")) {
        struct kp_stack *stack = read_name(from, strchr(line, '=') + 1);
        from->stack = *line == 'f' ? stack : from->stack;
        return stack ? NULL : "a function's number has no name";
    }
    from->in_call |= kp_after(line, "calls=") != NULL;
    from->ended |= kp_after(line, "totals:") != NULL;
    return NULL;
}

kp_status kp_callgrind_add(kp_callgrind *sum, kp_arena *arena, kp_str text, kp_error *err)
{
    kp_arena scratch = {0};
    reader from = {.sum = sum, .arena = arena};
    const char *fault = NULL;
    size_t number = 0;
    for (char *rest = kp_str_copy(&scratch, text); rest && !fault; number++)
        fault = read_line(&from, strsep(&rest, "\n"));
    kp_arena_free(&scratch);
    if (fault)
        return kp_fail(err, KP_INVALID, "line %zu: %s", number, fault);
    return from.ended ? KP_OK : kp_fail(err, KP_INVALID, "it ends before its totals");
}
