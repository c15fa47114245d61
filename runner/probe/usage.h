/* What a running process has taken of this machine, and what the machine has to give. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Each is 0 if it cannot be read. */
typedef struct {
    double cpu_ms; /* With that of the children that it has waited for. */
    int64_t memory_bytes;
} process_usage;

process_usage usage_of_process(pid_t pid);
/* The cores that we may use. */
int usage_cores(void);
int64_t usage_free_memory_bytes(void);
