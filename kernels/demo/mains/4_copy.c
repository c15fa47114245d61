#include "bench/groups.h"

KP_MAIN(suite)
{
    add_resize(suite);
    add_gaussian(suite);
    add_variance(suite);
    add_copy(suite);
}
