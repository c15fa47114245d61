#include "runner/measure/kernel_reach.h"

#include "core/base/clock.h"
#include "core/binaries/elf_file.h"
#include "core/binaries/names.h"
#include "runner/trace/tracer.h"
#include "runner/trace/untimed.h"

static bool add_changed_kernels(kp_strings *symbols, kp_arena *arena, const job_builds *builds,
                                const char *path)
{
    kp_arena scratch = {0};
    kp_str files[KP_SIDES];
    kp_error why;
    bool differs_only_there = builds_read(&files[KP_BASE], &scratch, builds, KP_BASE, path) &&
                              builds_read(&files[KP_HEAD], &scratch, builds, KP_HEAD, path) &&
                              kp_is_elf(files[KP_BASE]) && kp_is_elf(files[KP_HEAD]) &&
                              kp_code_compare_kernels(symbols, arena, files, &why) == KP_OK;
    kp_arena_free(&scratch);
    return differs_only_there;
}

/* Their symbols as keys. Empty unless they are all that differs in the suite's inputs. */
static kp_map find_changed_kernels(scheduler *s, kp_arena *arena, const suite_ledger *suite)
{
    suite_inputs inputs = suite->reach.inputs;
    kp_strings symbols = {0};
    kp_map changed = {0};
    if (inputs.unseen || inputs.written || s->builds.relinked)
        return changed;
    inputs.compared = 0;
    for (const suite_input *input; (input = inputs_next_difference(&inputs, &s->builds));)
        if (input->is_folder || !add_changed_kernels(&symbols, arena, &s->builds, input->path))
            return changed;
    for (size_t i = 0; i < symbols.count; i++)
        kp_map_put(&changed, arena, symbols.items[i], s);
    return changed;
}

/* A window with no kernel at all may be one that the trace has missed. */
static bool launches_only_others(kp_arena *arena, const kp_gpu_trace *trace, kp_trace_window window,
                                 const kp_map *changed)
{
    kp_map seen = {0};
    for (size_t i = 0; i < trace->records.count; i++) {
        const kp_gpu_record *record = &trace->records.items[i];
        if (record->kind != KP_GPU_KERNEL || !kp_window_holds(window, record->start_ns) ||
            kp_map_get(&seen, record->name))
            continue;
        if (kp_map_get(changed, kp_symbol_normalise(arena, record->name)))
            return false;
        kp_map_put(&seen, arena, record->name, &seen);
    }
    return seen.count;
}

/* The hosts' code is the same, so the head shows what both sides launch. */
static kp_status trace_together(size_t *spared, const suite_ledger *suite, tool_target target,
                                const ledger_entries *entries, const kp_map *changed, kp_error *err)
{
    kp_arena scratch = {0};
    untimed_part *parts = KP_NEW(&scratch, untimed_part, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        parts[i].benchmark = &entries->items[i]->sides[KP_HEAD];
    const char *folder;
    kp_gpu_trace trace;
    kp_status status = tracer_attach(&folder, &target, &scratch, err);
    if (status == KP_OK)
        status = untimed_run(parts, entries->count, &scratch, suite->tools[KP_HEAD], &target, err);
    if (status == KP_OK && tracer_read(&trace, &scratch, folder, err) != KP_OK)
        status = KP_NOT_FOUND;
    for (size_t i = 0; status == KP_OK && i < entries->count; i++) {
        if (parts[i].failure || !launches_only_others(&scratch, &trace, parts[i].whole, changed))
            continue;
        entries->items[i]->unreached = entries->items[i]->launches_no_change = true;
        ++*spared;
    }
    kp_arena_free(&scratch);
    return status;
}

typedef KP_LIST(ledger_entries *) process_list;

/* A tool that cannot be live needs a process for each set of benchmarks that are told apart. */
static process_list share_out(kp_arena *arena, const suite_ledger *suite)
{
    process_list processes = {0};
    kp_map by_group = {0};
    for (size_t i = 0; i < suite->entries.count; i++) {
        ledger_entry *entry = suite->entries.items[i];
        const kp_result *head = &entry->sides[KP_HEAD];
        if (entry->unreached || !entry_is_paired(entry))
            continue;
        const char *group = head->group ? head->group : head->id.name;
        group = tool_can_be_live(suite->tools[KP_HEAD]) ? "" : group;
        ledger_entries *entries = kp_map_get(&by_group, group);
        if (!entries) {
            entries = *KP_PUSH(arena, &processes) = KP_NEW(arena, ledger_entries, 1);
            kp_map_put(&by_group, arena, group, entries);
        }
        *KP_PUSH(arena, entries) = entry;
    }
    return processes;
}

static kp_status narrow(scheduler *s, kp_arena *scratch, suite_ledger *suite, kp_error *err)
{
    process_list processes = share_out(scratch, suite);
    bool can_tell_apart =
        processes.count > 1 || (processes.count && processes.items[0]->count > 1 &&
                                tool_can_be_live(suite->tools[KP_HEAD]));
    kp_map changed = can_tell_apart ? find_changed_kernels(s, scratch, suite) : (kp_map){0};
    if (changed.count == 0)
        return KP_OK;
    observer for_a_while =
        observer_until(s->watcher, kp_monotonic_ms() + (int64_t)scheduler_left_ms(s) / 10);
    tool_target target = suite->targets[KP_HEAD];
    target.watcher = &for_a_while;
    target.purpose = FOR_WATCHING;
    size_t spared = 0;
    kp_status status = KP_OK;
    for (size_t i = 0; status == KP_OK && i < processes.count; i++)
        status = trace_together(&spared, suite, target, processes.items[i], &changed, err);
    if (status == KP_NOT_FOUND)
        observer_note(s->watcher, "%s: its kernels cannot be traced: %s", suite->name,
                      err->message);
    if (spared)
        observer_note(s->watcher,
                      "%s: only kernels changed, and %zu of its benchmarks launch none of them",
                      suite->name, spared);
    if (status == KP_CANCELLED)
        return observer_check(s->watcher, err);
    return status == KP_NOT_FOUND ? KP_OK : status;
}

kp_status kernel_reach_narrow(scheduler *s, suite_ledger *suite, kp_error *err)
{
    bool runs_on_gpu = suite->tools[KP_HEAD] && suite->targets[KP_HEAD].may_use_gpu &&
                       kp_equal(suite->device[KP_HEAD], "gpu");
    if (s->sparing != KP_SPARE_BENCHMARKS || !runs_on_gpu || !suite->reach.everything ||
        suite->failure[KP_BASE] || suite->failure[KP_HEAD])
        return KP_OK;
    kp_arena scratch = {0};
    kp_status status = narrow(s, &scratch, suite, err);
    kp_arena_free(&scratch);
    return status;
}
