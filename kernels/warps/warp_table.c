#include "common/operation.h"

const operation WARP_OPERATIONS[] = {
    {0},
};
