#include "bench/families.h"

extern const operation POINTWISE_OPERATIONS[], FILTER_OPERATIONS[], WARP_OPERATIONS[],
    HISTOGRAM_OPERATIONS[], NOISE_OPERATIONS[];

static const operation *const FAMILIES[] = {
    POINTWISE_OPERATIONS, FILTER_OPERATIONS, WARP_OPERATIONS,
    HISTOGRAM_OPERATIONS, NOISE_OPERATIONS,
};

const operation *operation_at(int index)
{
    for (size_t family = 0; family < sizeof FAMILIES / sizeof(const operation *); family++)
        for (const operation *row = FAMILIES[family]; row->name; row++)
            if (index-- == 0)
                return row;
    return NULL;
}
