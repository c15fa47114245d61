/* From stacks to a call tree and a list of functions, both of a bounded size. */
#include "core/formats/callgrind.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FRAMES = 64 };

typedef struct node {
    kp_cost cost;
    size_t id;
    struct node *caller;
    KP_LIST(struct node *) callees; /* Only those that are kept. */
} node;

typedef struct {
    kp_arena *arena;
    kp_map by_key;
    KP_LIST(node *) nodes;
} forest;

static node *node_in(forest *in, node *caller, const char *name)
{
    char key[KP_LONGEST_FUNCTION_BYTES + 32];
    snprintf(key, sizeof key, "%zu %s", caller ? caller->id : 0, name);
    node *found = kp_map_get(&in->by_key, key);
    if (!found) {
        found = *KP_PUSH(in->arena, &in->nodes) = KP_NEW(in->arena, node, 1);
        found->id = in->nodes.count;
        found->caller = caller;
        found->cost.name = kp_strdup(in->arena, name);
        found->cost.depth = caller ? caller->cost.depth + 1 : 0;
        kp_map_put(&in->by_key, in->arena, kp_strdup(in->arena, key), found);
    }
    return found;
}

/* Code with no symbol is named by its address, which differs between builds. */
static const char *clean_name(kp_arena *arena, kp_str frame)
{
    char *name = kp_printable(arena, frame, false);
    if (!*name || kp_after(name, "0x"))
        return "(no symbol)";
    if (strlen(name) > KP_LONGEST_FUNCTION_BYTES) {
        size_t end = KP_LONGEST_FUNCTION_BYTES - strlen("...");
        while ((name[end] & 0xc0) == 0x80)
            end--;
        memcpy(name + end, "...", sizeof "...");
    }
    return name;
}

/* The innermost first. Recursion is one frame, and the C library's way to main is left out. */
static kp_strings frames_of(kp_arena *arena, const char *text)
{
    kp_strings frames = {0};
    do {
        kp_str frame = {text, strcspn(text, "'")};
        text += frame.size;
        const char *name = clean_name(arena, frame);
        bool is_level = frames.count && !name[strspn(name, "0123456789")];
        if (frames.count && kp_equal(name, "(below main)"))
            break;
        if (!is_level && !(frames.count && kp_equal(name, frames.items[frames.count - 1])))
            *KP_PUSH(arena, &frames) = name;
    } while (*text++ && frames.count < MOST_FRAMES);
    return frames;
}

static void add_stack(forest *calls, forest *functions, const struct kp_stack *stack)
{
    kp_arena scratch = {0};
    kp_strings frames = frames_of(&scratch, stack->text);
    node_in(functions, NULL, frames.items[0])->cost.amount += stack->cycles;
    node *call = NULL;
    for (size_t i = frames.count; i-- > 0;) {
        call = node_in(calls, call, frames.items[i]);
        call->cost.amount += stack->cycles;
    }
    kp_arena_free(&scratch);
}

/* A caller costs at least as much as its callee, so it comes first. */
static int costliest_first(const void *first, const void *second)
{
    const kp_cost *a = &(*(node *const *)first)->cost, *b = &(*(node *const *)second)->cost;
    if (a->amount != b->amount)
        return a->amount < b->amount ? 1 : -1;
    return a->depth != b->depth ? (a->depth < b->depth ? -1 : 1) : strcmp(a->name, b->name);
}

/* The costliest nodes, each followed by its callees. */
static kp_costs flatten(kp_arena *arena, forest *all, size_t most, double iterations)
{
    if (all->nodes.count)
        qsort(all->nodes.items, all->nodes.count, sizeof(node *), costliest_first);
    node top = {0};
    for (size_t i = all->nodes.count < most ? all->nodes.count : most; i-- > 0;) {
        node *kept = all->nodes.items[i], *caller = kept->caller ? kept->caller : &top;
        *KP_PUSH(all->arena, &caller->callees) = kept;
    }
    kp_costs costs = {0};
    for (node *at = &top; at != &top || top.callees.count;) {
        if (at->callees.count == 0) {
            at = at->caller ? at->caller : &top;
            continue;
        }
        at = at->callees.items[--at->callees.count];
        *KP_PUSH(arena, &costs) = (kp_cost){kp_strdup(arena, at->cost.name),
                                            round(at->cost.amount / iterations), at->cost.depth};
    }
    return costs;
}

void kp_callgrind_fill(kp_result *result, kp_arena *arena, const kp_callgrind *sum,
                       double iterations)
{
    static const char *const metrics[KP_COUNTERS] = {"instructions", "l1_misses", "ll_misses"};
    kp_arena scratch = {0};
    forest calls = {.arena = &scratch}, functions = {.arena = &scratch};
    double cycles = 0;
    for (size_t i = 0; i < sum->stacks.count; i++) {
        cycles += sum->stacks.items[i]->cycles;
        if (sum->stacks.items[i]->cycles > 0)
            add_stack(&calls, &functions, sum->stacks.items[i]);
    }
    result->figures.unit = KP_CYCLES;
    result->figures.statistic = "mean";
    result->figures.value = cycles / iterations;
    for (kp_counter counter = 0; counter < KP_COUNTERS; counter++)
        kp_metrics_set(&result->metrics, arena, metrics[counter],
                       round(sum->counts[counter] / iterations));
    result->profile.calls = flatten(arena, &calls, KP_MOST_CALLS, iterations);
    result->profile.functions = flatten(arena, &functions, KP_MOST_FUNCTIONS, iterations);
    kp_arena_free(&scratch);
}
