#include "common/operation.h"

const operation NOISE_OPERATIONS[] = {
    {0},
};
