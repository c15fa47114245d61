#include "core/model/columns.h"

static bool same_strings(const kp_strings *a, const kp_strings *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = kp_equal(a->items[i], b->items[i]);
    return same;
}

bool kp_columns_equal(const kp_columns *a, const kp_columns *b)
{
    if (!a || !b)
        return a == b;
    bool same = same_strings(&a->names, &b->names) && same_strings(&a->values, &b->values) &&
                kp_equal(a->unit, b->unit) && kp_equal(a->unit_column, b->unit_column) &&
                a->better == b->better && a->where.count == b->where.count;
    for (size_t i = 0; same && i < a->where.count; i++)
        same =
            kp_equal(a->where.items[i].value, kp_properties_get(&b->where, a->where.items[i].key));
    return same;
}
