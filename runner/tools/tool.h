/* Drivers for the `tool` of a suite. Each is one file here and one row of the table in tool.c. */
#pragma once

#include "core/config/config.h"
#include "core/model/result.h"
#include "runner/sandbox/child.h"

typedef enum {
    FOR_TIMING,
    FOR_WATCHING,  /* A few calls are enough, since something else looks at what they do. */
    FOR_PROFILING, /* The same, and the Python harness also finds where their time goes. */
} tool_purpose;

/* One suite, ready to run on one side. */
typedef struct {
    const kp_suite *suite; /* With `name` and `run` set. */
    const char *command;   /* NULL: the suite's `run`. */
    const char *checkout;
    const char *scratch_dir;
    sandbox *box; /* May be NULL. */
    kp_properties env;
    unsigned core_from_last; /* For the tools that hold their process to a core. */
    /* Then that waits until it has a context, so that both sides can start at once, and CUDA's own
     * threads stay free. CPU code is held from the start, when it counts its cores. */
    bool may_use_gpu;
    const observer *watcher;
    void *notes; /* What the tool's `prepare` found out. */
    /* If set, it takes what a program says of its kernels, allocated in `launches_arena`. */
    kp_launch_list *launches;
    kp_arena *launches_arena;
    const char *const *wrapper; /* As in child_spec. */
    tool_purpose purpose;
} tool_target;

/* Which benchmarks the job is about. */
typedef struct {
    const char *filter; /* May be NULL. */
    const kp_policy *policy;
    kp_benchmark_id only; /* Within the filter. */
} tool_selection;

typedef enum { SELECTED, IGNORED, FILTERED_OUT } tool_choice;
/* The id's instrument may be NULL, if that is not yet known. */
tool_choice tool_choose(const tool_selection *selection, kp_benchmark_id id);

typedef struct {
    const tool_target *target;
    const tool_selection *selection;
    /* The benchmarks to run; a `batch` among them is the other side's. With none, this is the
     * survey: an unrecorded run of all that are selected, which also checks their output. */
    const kp_result *wanted;
    size_t wanted_count;
} tool_request;

typedef struct {
    const char *name;
    /* Runs one fresh process. It may give more benchmarks than were wanted, and gives a result that
     * is skipped for one that is ignored. A failure of the process as a whole is KP_FAILED or
     * KP_TIMEOUT, with whatever results there are. KP_INVALID says that kernelpace.yml does not
     * make it measure this side's code. Any other error ends the job. */
    kp_status (*run)(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err);
    /* Optional, and called once before the others. It fails as `run` does. */
    kp_status (*prepare)(tool_target *target, kp_arena *arena, kp_error *err);
    /* Optional: the benchmarks, in their order, with none of them run. A tool that has it leaves
     * the selection to its caller. It fails as `run` does; KP_NOT_FOUND if the program cannot. */
    kp_status (*list)(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err);
    /* Optional: makes the target a command that speaks the harness protocol, though `run` does not
     * use that. It need only offer the `wanted` benchmarks, or with none, all. Call it while no
     * process of the side is alive. KP_FAILED or KP_TIMEOUT if a run that it needs fails. */
    kp_status (*adapt_to_protocol)(tool_target *target, kp_arena *arena, const kp_results *wanted,
                                   kp_error *err);
    bool speaks_protocol; /* It is a harness program, and keeps one failure from the rest itself. */
    bool prefers_gpu_time; /* Its instrument on a GPU, unless the suite names others. */
    /* Its benchmarks come in one order, and going back costs a start-up. It is at work on the first
     * of them when it is ready, so a side has one process at a time. */
    bool is_script;
    bool times_process;      /* Its time includes the program's start. */
    bool reports_as_it_goes; /* After a crash it gives the benchmarks that had ended. */
    bool is_on_python_harness;
    /* Optional, for a tool that iterates as often as it likes: the flags that make Callgrind write
     * a numbered file for a benchmark's timed loop, and how many batches that holds. */
    const char *const *callgrind_marks;
    int batches_in_a_mark;
} tool;

extern const tool tool_harness, tool_nvbench, tool_google_benchmark, tool_catch2, tool_pytest,
    tool_python, tool_asv, tool_command, tool_process;

static inline bool tool_can_be_live(const tool *driver)
{
    return driver && (driver->speaks_protocol || driver->adapt_to_protocol);
}

/* The timers of a target on a harness. With no GPU, wall time stands in for GPU time. */
kp_strings tool_timers(kp_arena *arena, const tool *driver, const kp_suite *suite, bool on_gpu);

/* KP_INVALID names the line of kernelpace.yml. */
KP_CHECKED kp_status tool_find(const tool **out, const kp_suite *suite, kp_error *err);

/* What the target's command must call a path of ours. */
const char *tool_path(kp_arena *arena, const tool_target *target, const char *path);
/* How to start the target's command. */
child_spec tool_child_spec(const tool_target *target);
/* Runs the child to its end. The message of a failure starts with the command. */
KP_CHECKED kp_status tool_run_child(child **out, kp_arena *arena, const tool_target *target,
                                    const child_spec *spec, kp_error *err);
/* An empty folder for what one process writes, so that an earlier one's is never read as its. */
KP_CHECKED kp_status tool_output_folder(const char **out, kp_arena *arena,
                                        const tool_target *target, kp_error *err);
/* The same under another name, which that leaves alone. */
KP_CHECKED kp_status tool_fresh_folder(const char **out, kp_arena *arena, const tool_target *target,
                                       const char *name, kp_error *err);
/* Explains, as a failure of the command, why reading its `what` gave `status`. */
KP_CHECKED kp_status tool_blame_output(const tool_target *target, kp_status status,
                                       const char *what, kp_error *err);
bool tool_names_a_failure(const kp_results *given);
/* Puts the target's command before a message from child_wait. */
void tool_name_command(const tool_target *target, kp_error *err);
