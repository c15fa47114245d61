#include "pointwise/pointwise.h"
#include "pointwise/rows.h"

POINTWISE_LIST(POINTWISE_FUNCTIONS)

const operation POINTWISE_OPERATIONS[] = {POINTWISE_LIST(POINTWISE_ENTRY){0}};
