/* The families of kornia's operations. Each has a table, which ends in a row with no name. */
#ifndef KERNELS_FAMILIES_H
#define KERNELS_FAMILIES_H

#include "common/operation.h"

/* All the tables' rows, one after another, and then NULL. */
C_LINKAGE const operation *operation_at(int index);

#endif
