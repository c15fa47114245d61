/* Narrowing a suite to the benchmarks that were asked for. */
#pragma once

#include "options.h"
#include "suite.h"

static inline void kp__keep_marked(kp_suite *suite, const bool *marks)
{
    size_t kept = 0;
    for (size_t i = 0; i < suite->count; i++)
        if (marks[i])
            suite->benchmarks[kept++] = suite->benchmarks[i];
    suite->count = kept;
}

/* Keeps the benchmarks that match any --filter. */
static inline void kp__select_matching(kp_suite *suite, const kp__options *options)
{
    bool *marks = (bool *)kp__pool_alloc(suite->pool, suite->count * sizeof *marks);
    for (size_t i = 0; i < suite->count; i++)
        for (int j = 0; j < options->filter_count && !marks[i]; j++)
            marks[i] = kp__matches(options->filters[j], suite->benchmarks[i].name);
    kp__keep_marked(suite, marks);
}

/* Keeps those named in the file, one a line, or all if it names none. An unknown name is no error,
 * because base and head get the same list. */
static inline void kp__select_listed(kp_suite *suite, const char *path)
{
    bool *marks = (bool *)kp__pool_alloc(suite->pool, suite->count * sizeof *marks);
    bool names_any = false;
    char line[2 * KP__MAX_NAME_BYTES];
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\r\n")] = '\0';
        names_any = names_any || *line;
        for (size_t i = 0; i < suite->count; i++)
            marks[i] = marks[i] || !strcmp(suite->benchmarks[i].name, line);
    }
    if (!file || ferror(file))
        kp__end_with(suite->outcome, KP__FAILED_ERROR, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    if (names_any)
        kp__keep_marked(suite, marks);
}
