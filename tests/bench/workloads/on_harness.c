#include "workloads.h"

#include <kernelpace.h>

static void run(kp_state *state)
{
    const workload *work = kp_data(state);
    workspace *space = workspace_new();
    while (kp_next(state))
        workload_iterate(work, space);
    free(space);
}

KP_MAIN(suite)
{
    for (const workload *work = workloads; work->name; work++)
        kp_set_data(kp_add(suite, work->name, NULL, run), work);
}
