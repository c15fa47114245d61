#include "server/service/results/matrix.h"

#include "core/compare/environment.h"
#include "server/store/projects.h"
#include "server/store/repository.h"
#include "server/store/runs.h"

#include <string.h>

/* What a matrix can vary. A driver or a kernel is the machine's, and changes between two tries. */
static bool can_be_axis(const char *key)
{
    return kp_after(key, "lib.") || kp_after(key, "compiler.") || kp_after(key, "cuda.runtime") ||
           kp_after(key, "os.name") || kp_after(key, "os.system");
}

/* The " [key=release, ...]" at the testbed's end, or else its end. */
static const char *cell_of(const char *testbed)
{
    for (const char *at = testbed; (at = strstr(at, " [")); at++)
        if (can_be_axis(at + 2) && kp_ends_with(at, "]"))
            return at;
    return testbed + strlen(testbed);
}

const char *matrix_machine(kp_arena *arena, const char *testbed)
{
    return kp_str_copy(arena, (kp_str){testbed, (size_t)(cell_of(testbed) - testbed)});
}

bool matrix_same_machine(const char *testbed, const char *other)
{
    size_t size = (size_t)(cell_of(testbed) - testbed);
    return size == (size_t)(cell_of(other) - other) && memcmp(testbed, other, size) == 0;
}

static bool conflicts(kp_arena *arena, const kp_property *fact, const kp_properties *other)
{
    const char *theirs = can_be_axis(fact->key) ? kp_properties_get(other, fact->key) : NULL;
    return theirs && !kp_equal(kp_release_of(arena, fact->value), kp_release_of(arena, theirs));
}

bool matrix_same_cell(kp_arena *arena, const kp_properties *one, const kp_properties *other)
{
    for (size_t i = 0; i < one->count; i++)
        if (conflicts(arena, &one->items[i], other))
            return false;
    return true;
}

typedef struct {
    const stored_run *run;
    kp_properties environment;
} cell;

typedef KP_LIST(cell) cell_list;

static kp_status load_cells(cell_list *out, lineage in, const char *sha, const char *machine,
                            kp_error *err)
{
    run_list runs = {0};
    if (sha)
        KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, sha, err));
    for (size_t i = 0; i < runs.count; i++) {
        if (!runs.items[i].uploaded || !matrix_same_machine(runs.items[i].testbed, machine))
            continue;
        cell *found = KP_PUSH(in.arena, out);
        found->run = &runs.items[i];
        KP_TRY(store_run_environment(&found->environment, in.txn, found->run->id, err));
    }
    return KP_OK;
}

static void add_conflicts(kp_properties *axes, kp_arena *arena, const kp_properties *environment,
                          const cell_list *cells)
{
    for (size_t i = 0; i < environment->count; i++)
        for (size_t j = 0; j < cells->count; j++)
            if (conflicts(arena, &environment->items[i], &cells->items[j].environment))
                kp_properties_set(axes, arena, environment->items[i].key, "");
}

static bool is_named_by(const char *testbed, kp_arena *arena, const char *key)
{
    return strstr(cell_of(testbed), kp_sprintf(arena, "%s=", key)) != NULL;
}

static const char *name_cell(kp_arena *arena, const char *machine, const kp_properties *axes,
                             const kp_properties *environment)
{
    kp_buf label = {.arena = arena};
    for (size_t i = 0; i < axes->count; i++) {
        const char *version = kp_properties_get(environment, axes->items[i].key);
        if (version)
            kp_buf_printf(&label, "%s%s=%s", label.size ? ", " : "", axes->items[i].key,
                          kp_release_of(arena, version));
    }
    return label.size ? kp_sprintf(arena, "%s [%s]", machine, kp_buf_text(&label)) : machine;
}

kp_status matrix_place(const char **out_testbed, lineage in, const char *sha, const char *machine,
                       const kp_properties *environment, kp_error *err)
{
    *out_testbed = machine;
    if (*cell_of(machine))
        return KP_OK;
    const char *main_branch, *tip;
    cell_list cells = {0}, of_tip = {0};
    KP_TRY(store_project_default_branch(&main_branch, in.txn, in.project_id, err));
    KP_TRY(store_ref_get(&tip, in.txn, in.project_id, main_branch, err));
    KP_TRY(load_cells(&cells, in, sha, machine, err));
    KP_TRY(load_cells(&of_tip, in, tip, machine, err));

    /* The default branch shows the axes before the commit's second job has come. */
    kp_properties axes = {0};
    add_conflicts(&axes, in.arena, environment, &cells);
    for (size_t i = 0; i < of_tip.count; i++)
        add_conflicts(&axes, in.arena, &of_tip.items[i].environment, &of_tip);
    for (size_t i = 0; i < cells.count; i++) {
        const kp_properties *facts = &cells.items[i].environment;
        for (size_t j = 0; j < facts->count; j++)
            if (is_named_by(cells.items[i].run->testbed, in.arena, facts->items[j].key))
                kp_properties_set(&axes, in.arena, facts->items[j].key, "");
    }
    kp_properties_sort(&axes);

    for (size_t i = 0; i < cells.count; i++) {
        const char *name = name_cell(in.arena, machine, &axes, &cells.items[i].environment);
        if (!kp_equal(name, cells.items[i].run->testbed))
            KP_TRY(store_run_set_testbed(in.txn, cells.items[i].run->id, name, err));
    }
    *out_testbed = name_cell(in.arena, machine, &axes, environment);
    return KP_OK;
}
