/* Groups and axes, and the named benchmarks that they multiply out to. */
#pragma once

#include "outcome.h"
#include "pool.h"
#include "text.h"

/* The first two keep a benchmark's announcement within one protocol line. */
enum { KP__MAX_AXES = 16, KP__MAX_NAME_BYTES = 1024, KP__MAX_GROUP_SIZE = 100000 };

typedef struct {
    const char *name;
    const char **values;
    size_t count;
} kp__axis;

typedef struct kp__launch {
    struct kp__launch *next;
    const char *pattern;
    int block_size;
} kp__launch;

struct kp_group {
    kp_suite *suite;
    kp_group *next;
    const char *name;
    kp_function *on_gpu, *on_cpu;
    const void *data;
    kp__launch *launches;
    kp__axis axes[KP__MAX_AXES];
    int axis_count;
    size_t size; /* The product of the axes' counts. */
};

typedef struct {
    const kp_group *group;
    const char *name;
    const char *values[KP__MAX_AXES];
} kp__benchmark;

struct kp_suite {
    kp__pool *pool;
    kp__outcome *outcome; /* Takes the first mistake in the definitions. */
    bool on_gpu;
    kp_group *first, *last;
    kp__benchmark *benchmarks; /* Set by kp__suite_expand. */
    size_t count;
};

/* Names are listed one a line and must read back unambiguously. */
static inline void kp__require_label(kp_suite *suite, const char *label, const char *forbidden)
{
    bool valid = *label && !strpbrk(label, forbidden);
    for (const char *c = label; *c; c++)
        valid = valid && (unsigned char)*c >= ' ';
    if (!valid)
        kp__end_with(suite->outcome, KP__FAILED_ERROR,
                     "\"%s\" cannot be part of a benchmark's name: it is empty, or holds a control "
                     "character or one of \"%s\"",
                     label, forbidden);
}

static inline kp_group *kp_add(kp_suite *suite, const char *name, kp_function *on_gpu,
                               kp_function *on_cpu)
{
    kp_group *group = (kp_group *)kp__pool_alloc(suite->pool, sizeof *group);
    kp__require_label(suite, name, "[]");
    if (!on_gpu && !on_cpu)
        kp__end_with(suite->outcome, KP__FAILED_ERROR, "%s has no function", name);
    group->suite = suite;
    group->name = kp__pool_text(suite->pool, name, strlen(name));
    group->on_gpu = on_gpu;
    group->on_cpu = on_cpu;
    group->size = 1;
    if (suite->last)
        suite->last->next = group;
    else
        suite->first = group;
    return suite->last = group;
}

static inline int kp__find_axis(const kp_group *group, const char *axis)
{
    for (int i = 0; i < group->axis_count; i++)
        if (!strcmp(group->axes[i].name, axis))
            return i;
    return -1;
}

static inline kp_group *kp_axis(kp_group *group, const char *axis, const char *values)
{
    kp_suite *suite = group->suite;
    kp__axis added = {kp__pool_text(suite->pool, axis, strlen(axis)), NULL, 0};
    const char *word, *mistake = NULL;
    size_t length, most_values = strlen(values) / 2 + 1;
    kp__require_label(suite, axis, "[]= ");
    added.values = (const char **)kp__pool_alloc(suite->pool, most_values * sizeof *added.values);
    while ((length = kp__next_word(&word, &values, " "))) {
        added.values[added.count] = kp__pool_text(suite->pool, word, length);
        kp__require_label(suite, added.values[added.count++], "[]");
    }

    if (added.count == 0)
        mistake = "has no values";
    else if (kp__find_axis(group, axis) >= 0)
        mistake = "is given twice";
    else if (group->axis_count == KP__MAX_AXES)
        mistake = "is one more than the 16 allowed";
    else if (added.count > KP__MAX_GROUP_SIZE / group->size)
        mistake = "makes more than 100000 benchmarks";
    if (mistake) {
        kp__end_with(suite->outcome, KP__FAILED_ERROR, "axis %s of %s %s", axis, group->name,
                     mistake);
        return group;
    }
    group->axes[group->axis_count++] = added;
    group->size *= added.count;
    return group;
}

static inline kp_group *kp_set_data(kp_group *group, const void *data)
{
    group->data = data;
    return group;
}

static inline kp_group *kp_launches(kp_group *group, const char *pattern, int block_size)
{
    kp_suite *suite = group->suite;
    if (!*pattern || strlen(pattern) > KP__MAX_NAME_BYTES || block_size < 0 || block_size > 1024)
        kp__end_with(suite->outcome, KP__FAILED_ERROR,
                     "kp_launches of %s takes a pattern of 1 to %d bytes and a block size of 0 to "
                     "1024",
                     group->name, KP__MAX_NAME_BYTES);
    kp__launch **last = &group->launches;
    while (*last)
        last = &(*last)->next;
    *last = (kp__launch *)kp__pool_alloc(suite->pool, sizeof **last);
    (*last)->pattern = kp__pool_text(suite->pool, pattern, strlen(pattern));
    (*last)->block_size = block_size;
    return group;
}

static inline bool kp_suite_on_gpu(const kp_suite *suite)
{
    return suite->on_gpu;
}

static inline kp__benchmark kp__combination(const kp_group *group, size_t index)
{
    kp__benchmark benchmark = {group, NULL, {NULL}};
    char name[KP__MAX_NAME_BYTES + 1];
    size_t length = (size_t)snprintf(name, sizeof name, "%s", group->name);
    size_t period = group->size;
    for (int i = 0; i < group->axis_count && length < sizeof name; i++) {
        const kp__axis *axis = &group->axes[i];
        period /= axis->count;
        benchmark.values[i] = axis->values[index / period % axis->count];
        length += (size_t)snprintf(name + length, sizeof name - length, "%s%s=%s%s", i ? " " : "[",
                                   axis->name, benchmark.values[i],
                                   i + 1 == group->axis_count ? "]" : "");
    }
    if (length >= sizeof name)
        kp__end_with(group->suite->outcome, KP__FAILED_ERROR,
                     "the name %.60s... is longer than %d bytes", name, KP__MAX_NAME_BYTES);
    benchmark.name = kp__pool_text(group->suite->pool, name, strlen(name));
    return benchmark;
}

static inline int kp__compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static inline void kp__require_unique_names(kp_suite *suite)
{
    const char **names = (const char **)kp__pool_alloc(suite->pool, suite->count * sizeof *names);
    for (size_t i = 0; i < suite->count; i++)
        names[i] = suite->benchmarks[i].name;
    qsort(names, suite->count, sizeof *names, kp__compare_names);
    for (size_t i = 1; i < suite->count; i++)
        if (!strcmp(names[i - 1], names[i]))
            kp__end_with(suite->outcome, KP__FAILED_ERROR, "two benchmarks are named %s", names[i]);
}

static inline void kp__suite_expand(kp_suite *suite)
{
    size_t total = 0;
    for (const kp_group *group = suite->first; group; group = group->next)
        total += group->size;
    suite->benchmarks = (kp__benchmark *)kp__pool_alloc(suite->pool, total * sizeof(kp__benchmark));
    for (const kp_group *group = suite->first; group; group = group->next)
        for (size_t i = 0; i < group->size; i++)
            suite->benchmarks[suite->count++] = kp__combination(group, i);
    kp__require_unique_names(suite);
}
