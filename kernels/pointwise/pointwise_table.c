#include "common/operation.h"

const operation POINTWISE_OPERATIONS[] = {
    {0},
};
