/* Which kernel of the head is which of the base. */
#include "core/base/map.h"
#include "core/model/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef KP_LIST(const kp_kernel *) kernel_list;

static const char *by_symbol(kp_arena *arena, const kp_kernel *kernel)
{
    return kp_str_copy(arena, (kp_str){kernel->symbol, strcspn(kernel->symbol, " ")});
}

static const char *by_short_name(kp_arena *arena, const kp_kernel *kernel)
{
    return kp_kernel_short_name(arena, kernel->name);
}

static const char *by_code(kp_arena *arena, const kp_kernel *kernel)
{
    return kp_sprintf(arena, "%s %jd", kernel->hash, (intmax_t)kernel->code_bytes);
}

static const char *by_template(kp_arena *arena, const kp_kernel *kernel)
{
    const char *name = by_short_name(arena, kernel);
    return kp_str_copy(arena, (kp_str){name, strcspn(name, "<")});
}

/* Each is tried on the kernels that those before it have left. */
static const struct rule {
    const char *(*key_of)(kp_arena *arena, const kp_kernel *kernel);
    enum { ANY_NUMBER, EQUAL_NUMBERS, ONLY_ONE } needs; /* Of the sides' kernels with one key. */
} rules[] = {
    {kp_kernel_identity, ANY_NUMBER}, {by_symbol, EQUAL_NUMBERS},
    {by_short_name, ONLY_ONE},        {by_code, ONLY_ONE},
    {by_template, ONLY_ONE},
};

/* The kernels with one key. */
typedef struct {
    kernel_list base;
    size_t of_head, matched, passed;
} namesakes;

static namesakes *namesakes_of(kp_map *all, kp_arena *arena, const struct rule *rule,
                               const kp_kernel *kernel)
{
    const char *key = kp_sprintf(arena, "%s %s", kernel->arch, rule->key_of(arena, kernel));
    namesakes *group = kp_map_get(all, key);
    if (!group)
        kp_map_put(all, arena, key, group = KP_NEW(arena, namesakes, 1));
    return group;
}

/* Takes what the rule matches out of both lists, and adds the pairs that differ. */
static void match(kp_kernel_changes *changes, kp_arena *arena, const struct rule *rule,
                  kernel_list *base, kernel_list *head)
{
    kp_arena scratch = {0};
    kp_map all = {0};
    namesakes **of_base = KP_NEW(&scratch, namesakes *, base->count + 1);
    namesakes **of_head = KP_NEW(&scratch, namesakes *, head->count + 1);
    for (size_t i = 0; i < base->count; i++) {
        of_base[i] = namesakes_of(&all, &scratch, rule, base->items[i]);
        *KP_PUSH(&scratch, &of_base[i]->base) = base->items[i];
    }
    for (size_t i = 0; i < head->count; i++)
        (of_head[i] = namesakes_of(&all, &scratch, rule, head->items[i]))->of_head++;
    size_t left = 0;
    for (size_t i = 0; i < head->count; i++) {
        namesakes *group = of_head[i];
        bool is_clear =
            rule->needs == ANY_NUMBER || (group->of_head == group->base.count &&
                                          (rule->needs == EQUAL_NUMBERS || group->of_head == 1));
        if (!is_clear || group->matched == group->base.count) {
            head->items[left++] = head->items[i];
            continue;
        }
        kp_kernel_change change = {group->base.items[group->matched++], head->items[i]};
        if (kp_kernel_has_changed(change))
            *KP_PUSH(arena, changes) = change;
    }
    head->count = left;
    left = 0;
    for (size_t i = 0; i < base->count; i++)
        if (of_base[i]->passed++ >= of_base[i]->matched)
            base->items[left++] = base->items[i];
    base->count = left;
    kp_arena_free(&scratch);
}

/* From 0 to 1. */
static double distance(int64_t base, int64_t head)
{
    return base >= 0 && head >= 0 && base != head
               ? fabs((double)(head - base)) / fmax((double)base, (double)head)
               : 0;
}

static double weight(const kp_kernel_change *change)
{
    const kp_kernel *base = change->base, *head = change->head;
    if (!base || !head)
        return head ? -1 : -2;
    double occupancy = fabs(kp_kernel_occupancy(head) - kp_kernel_occupancy(base));
    return 16 * distance(base->spill_bytes, head->spill_bytes) + 16 * fmax(occupancy, 0) +
           4 * distance(base->stack_bytes, head->stack_bytes) +
           4 * distance(base->registers, head->registers) +
           2 * distance(base->shared_bytes, head->shared_bytes) +
           distance(base->code_bytes, head->code_bytes);
}

static int by_weight(const void *left, const void *right)
{
    const kp_kernel_change *a = left, *b = right;
    double lead = weight(a) - weight(b);
    if (lead != 0)
        return lead > 0 ? -1 : 1;
    const kp_kernel *x = a->head ? a->head : a->base, *y = b->head ? b->head : b->base;
    int order = strcmp(x->symbol, y->symbol);
    return order ? order : strverscmp(x->arch, y->arch);
}

kp_kernel_changes kp_kernels_compare(kp_arena *arena, const kp_kernels *base,
                                     const kp_kernels *head)
{
    kp_arena scratch = {0};
    kp_kernel_changes changes = {0};
    kernel_list removed = {0}, added = {0};
    for (size_t i = 0; i < base->count; i++)
        *KP_PUSH(&scratch, &removed) = &base->items[i];
    for (size_t i = 0; i < head->count; i++)
        *KP_PUSH(&scratch, &added) = &head->items[i];
    for (size_t i = 0; i < KP_COUNT(rules); i++)
        match(&changes, arena, &rules[i], &removed, &added);
    for (size_t i = 0; i < added.count; i++)
        *KP_PUSH(arena, &changes) = (kp_kernel_change){.head = added.items[i]};
    for (size_t i = 0; i < removed.count; i++)
        *KP_PUSH(arena, &changes) = (kp_kernel_change){.base = removed.items[i]};
    kp_arena_free(&scratch);
    if (changes.count)
        qsort(changes.items, changes.count, sizeof *changes.items, by_weight);
    return changes;
}
