/* What has been measured so far, benchmark by benchmark. The schedules write to it. */
#pragma once

#include "core/base/map.h"
#include "core/model/measurement.h"
#include "runner/measure/pace.h"
#include "runner/reach/cubins.h"
#include "runner/reach/inputs.h"
#include "runner/reach/traps.h"
#include "runner/tools/tool.h"

typedef enum {
    ABSENT,
    ASSUMED, /* Its suite's survey failed here, but the other side has it. */
    PRESENT,
} presence;

/* One benchmark. Its pairs are in the head's result. */
typedef struct {
    kp_result sides[KP_SIDES];
    presence presence[KP_SIDES];
    kp_map
        metric_values[KP_SIDES]; /* From a metric's name to its kp_numbers, one for each process. */
    double first_best[KP_SIDES]; /* The best sample of the first run. */
    size_t position;             /* In its suite. */
    double threshold;
    bool ignored;
    int good_runs[KP_SIDES];
    int failures[KP_SIDES];                 /* In a row, of a side that is to be tried again. */
    const char *last_failure[KP_SIDES];     /* NULL if the side has never failed. */
    kp_result_status last_ending[KP_SIDES]; /* Whether that was a failure or a skip. */
    bool work_varies;                       /* Between the runs of one side. */
    bool settled;
    bool is_announced; /* The log has its verdict. */
    bool alone; /* Its sides cannot be live together, as when the GPU's memory is too small. */
    bool is_likeliest;       /* Its name is more like the changed functions' than most are. */
    bool untried;            /* It has been listed, and awaits its first pair. */
    bool unreached;          /* In that pair, it was not seen to meet anything that has changed. */
    bool launches_no_change; /* It was a trace of the GPU that showed this. */
    bool has_same_inputs;    /* Nor was any other of its suite. */
    double pair_ms,
        spent_ms; /* What its latest live pair took, and all of them; without start-ups. */
    int throttled_repeats;
    const char *throttled_by; /* The cause, if a throttled pair had to be kept. */
    double clock_gap_sum;     /* Over its pairs; see throttle.h. */
} ledger_entry;

typedef KP_LIST(ledger_entry *) ledger_entries;

/* What a suite's first pairs have shown of the change; see sparing.h. */
typedef struct {
    suite_inputs inputs;
    const char *everything;   /* What reaches each benchmark from now on; else NULL. */
    kp_strings followed;      /* Those inputs that its harness follows function by function. */
    suite_traps traps;        /* Those that are followed by breakpoints. */
    kp_strings changed_words; /* Of the changed functions' names. */
    const char *example;      /* What reached the first benchmark that was reached. */
    bool is_known;            /* Every benchmark has had its first pair. */
} suite_reach;

/* What a live pair of its processes takes to start. */
typedef struct {
    double ms, cpu_ms;
    int64_t memory_bytes;
    bool is_one_at_a_time; /* Several pairs have not fitted. */
} suite_start_up;

/* One suite, on the sides that have it. */
typedef struct {
    const char *name;
    const tool *tools[KP_SIDES]; /* NULL where the side has none to run. */
    tool_target targets[KP_SIDES];
    const char *failure[KP_SIDES]; /* Why it failed as a whole, or NULL. */
    bool base_list_is_unsure; /* Its survey failed, so it may have benchmarks that nobody saw. */
    const char *device[KP_SIDES];  /* For the results that do not say. */
    kp_strings binaries[KP_SIDES]; /* Its program, and the libraries that its side built. */
    kp_launch_list launches[KP_SIDES];
    loaded_cubins cubins[KP_SIDES]; /* What its later pairs took from the compilers' caches. */

    ledger_entries entries;
    kp_id_map by_id;
    bool is_listed; /* Else the budget ended before its benchmarks were known on both sides. */
    bool live;
    bool cannot_be_live;  /* Its command does not give us one harness to speak to. */
    int early_stops;      /* See first_pair.c. */
    bool has_fine_events; /* One of its benchmarks has shown that; see tick.h. */
    bool squeezed;        /* Its last chunk was cut to the time that was left. */
    size_t rounds;
    kp_side first;      /* Which side starts this round. */
    int isolation_left; /* See isolation.c. */
    pace pace;          /* Of its alternating pairs. */
    suite_start_up start_up;
    suite_reach reach;
} suite_ledger;

/* Adds a benchmark that `by_id` lacks, on neither side. */
ledger_entry *ledger_add(suite_ledger *suite, kp_arena *arena, const kp_result *result);

/* Copies in what a process gave. The samples of an unrecorded run are left out, and its value
 * stands only until there is a recorded one. A failure ends the head at once. The base is tried
 * again, or one crash of its would let any head through; after that, so is the head. */
void entry_record(ledger_entry *entry, kp_arena *arena, kp_side side, const kp_result *result,
                  bool recorded);
/* Ends the side as failed, with no more tries. */
void entry_fail(ledger_entry *entry, kp_side side, const char *reason);
/* Whether the side has the benchmark, and it has neither failed nor been skipped. */
bool entry_runs_on(const ledger_entry *entry, kp_side side);
bool entry_is_paired(const ledger_entry *entry);
/* How far apart the sides look so far, as the logarithm of a factor: the least over its pairs, or
 * with none, what the survey showed. */
double entry_suspicion(const ledger_entry *entry);
/* Whether that is far enough, for as many pairs as it has, to put it before the others. */
bool entry_looks_changed(const ledger_entry *entry);
/* What it adds to the length of a pair, for the suite's pace. */
double entry_weight(const ledger_entry *entry);

bool entry_is_live(const suite_ledger *suite, const ledger_entry *entry);
/* What one more pair is expected to take: to start, and then for the benchmark. */
double ledger_start_up_ms(const suite_ledger *suite);
double entry_cost_ms(const suite_ledger *suite, const ledger_entry *entry);
/* Starts a round, and gives the side that goes first. In every two rounds each side does so once.
 */
kp_side ledger_take_turns(suite_ledger *suite);
size_t ledger_untried(const suite_ledger *suite);

/* Appends the suite's results, and its warnings. */
void ledger_close(suite_ledger *suite, kp_arena *arena, kp_measurement *out);
