#include "runner/probe/usage.h"

#include "core/base/file.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_LIMIT_BYTES = 1 << 16 };

process_usage usage_of_process(pid_t pid)
{
    /* Counted from the field after the program's name; see proc(5). */
    enum { FIRST_TIME = 11, LAST_TIME = 14, RESIDENT_PAGES = 21 };
    kp_arena scratch = {0};
    kp_str text;
    kp_error unread;
    process_usage usage = {0};
    const char *path = kp_sprintf(&scratch, "/proc/%d/stat", pid);
    bool is_read = kp_file_read_stream(&text, &scratch, path, FILE_LIMIT_BYTES, &unread) == KP_OK;
    const char *at = is_read ? strrchr(text.data, ')') : NULL;
    for (int field = 0; at && (at = strchr(at + 1, ' ')); field++) {
        if (field >= FIRST_TIME && field <= LAST_TIME)
            usage.cpu_ms += 1e3 * strtod(at, NULL) / (double)sysconf(_SC_CLK_TCK);
        if (field == RESIDENT_PAGES)
            usage.memory_bytes = strtoll(at, NULL, 10) * sysconf(_SC_PAGESIZE);
    }
    kp_arena_free(&scratch);
    return usage;
}

int usage_cores(void)
{
    cpu_set_t ours;
    return sched_getaffinity(0, sizeof ours, &ours) == 0 ? CPU_COUNT(&ours) : 1;
}

int64_t usage_free_memory_bytes(void)
{
    static const char key[] = "MemAvailable:";
    kp_arena scratch = {0};
    kp_str text;
    kp_error unread;
    bool is_read =
        kp_file_read_stream(&text, &scratch, "/proc/meminfo", FILE_LIMIT_BYTES, &unread) == KP_OK;
    const char *at = is_read ? strstr(text.data, key) : NULL;
    int64_t bytes = at ? 1024 * strtoll(at + strlen(key), NULL, 10) : 0;
    kp_arena_free(&scratch);
    return bytes;
}
