/* Twelve CPU workloads that stress different parts of a processor, for any benchmark library.
 * An iteration is 100 equal steps, and EXTRA_PARTS more in a commit that is to be slower. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct workspace workspace;

typedef struct {
    const char *name;
    void (*step)(workspace *space, size_t part);
} workload;

/* Ends with a NULL name. */
extern const workload workloads[];

/* The same data in every process. Release it with free. */
workspace *workspace_new(void);
void workload_iterate(const workload *work, workspace *space);

#ifdef __cplusplus
}
#endif
