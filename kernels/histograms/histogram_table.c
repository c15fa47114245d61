#include "common/operation.h"

const operation HISTOGRAM_OPERATIONS[] = {
    {0},
};
