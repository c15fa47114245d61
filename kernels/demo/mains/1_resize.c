#include "bench/groups.h"

KP_MAIN(suite)
{
    add_resize(suite);
}
