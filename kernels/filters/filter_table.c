#include "common/operation.h"

const operation FILTER_OPERATIONS[] = {
    {0},
};
