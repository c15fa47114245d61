/* What the columns of a table mean, as a suite's `columns` or a command's flags say. */
#pragma once

#include "core/model/direction.h"
#include "core/model/properties.h"

typedef struct {
    kp_strings names;               /* Together they name a row. There is at least one. */
    kp_strings values;              /* Empty: all other columns of numbers. */
    const char *unit, *unit_column; /* At most one is set. With neither, the headers must say. */
    kp_direction better;
    kp_properties where; /* Only the rows with these cells count. */
} kp_columns;

/* NULL equals only NULL. */
bool kp_columns_equal(const kp_columns *a, const kp_columns *b);
