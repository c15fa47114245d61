#include "pointwise/engine.cuh"
#include "pointwise/pointwise.h"

POINTWISE_LIST(POINTWISE_KERNEL)
