/* kernelpace.yml, which docs/configuration.md describes. It lives in core because the runner builds
 * by it and the server judges by it. */
#pragma once

#include "core/model/columns.h"
#include "core/model/launch.h"
#include "core/model/policy.h"
#include "core/model/properties.h"

#define KP_CONFIG_FILE "kernelpace.yml"
enum { KP_CONFIG_LIMIT_BYTES = 256 * 1024 };

typedef enum { KP_DEVICE_AUTO, KP_DEVICE_GPU, KP_DEVICE_CPU } kp_device;
extern const char *const kp_device_names[];

typedef struct {
    size_t line;
    const char *name, *run; /* NULL where `each` is set. One that only inspects has no `run`. */
    const char *each;       /* A pattern of executables, each of them a suite; may be NULL. */
    const char *tool;       /* Not checked here: only a runner knows its tools. */
    size_t tool_line;
    kp_device device;
    kp_strings timers; /* Its instruments that go by pairs. With no instrument, the tool chooses. */
    kp_strings counters; /* Its exact instruments. */
    /* Its tool gives peak_memory along with its times. A runner sets it, and drops that counter. */
    bool times_give_memory;
    kp_strings inspect, fail_on;
    kp_strings paths;          /* Patterns of all the files that it depends on. Empty: any file. */
    const kp_columns *columns; /* Set if its command writes a table. */
    int64_t timeout_ms;
    bool pin; /* Whether a harness program is held to one core. */
} kp_suite;

typedef KP_LIST(kp_suite) kp_suites;

static inline bool kp_suite_only_inspects(const kp_suite *suite)
{
    return !suite->run && !suite->each;
}

static inline bool kp_suite_is_timed(const kp_suite *suite)
{
    if (kp_suite_only_inspects(suite))
        return false;
    return suite->timers.count || !suite->counters.count;
}

/* Another repository with benchmarks, whose files both sides get. */
typedef struct {
    const char *url, *commit, *path;
} kp_pinned_repository;

typedef struct {
    const char *build; /* May be NULL. */
    int64_t build_timeout_ms;
    kp_properties env;
    kp_suites suites;
    KP_LIST(kp_pinned_repository) benchmark_repositories;
    kp_policy policy;
    kp_launch_list launches; /* They decide no verdict, so they are no part of the policy. */
} kp_config;

/* KP_INVALID names the file, the line and the cause. */
KP_CHECKED kp_status kp_config_parse(kp_config *out, kp_arena *arena, kp_str text, kp_error *err);
/* Only the policy, and with no regard for keys that are not known. So a server judges by a file
 * that a newer runner has checked, and a stored report opens whatever keys come later. */
KP_CHECKED kp_status kp_policy_read(kp_policy *out, kp_arena *arena, kp_str text, kp_error *err);
