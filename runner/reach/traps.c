#include "runner/reach/traps.h"

#include "core/base/file.h"
#include "runner/probe/libraries.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern const kp_embedded_file preload_files[];

const char *traps_add(suite_traps *traps, job_builds *builds, const char *path)
{
    const built_program *program = builds_compare_code(builds, path);
    const char *doubt = traps->programs.count == MOST_TRAPPED_FILES
                            ? "it is one of many changed libraries"
                            : program->doubt;
    if (!program->is_elf)
        return builds_shown(path);
    if (doubt)
        return kp_sprintf(builds->arena, "%s (%s)", builds_shown(path), doubt);
    *KP_PUSH(builds->arena, &traps->programs) = program;
    return NULL;
}

static kp_str make_plan(suite_traps *traps, kp_arena *arena, const tool_target *target,
                        const job_side *side)
{
    size_t size = sizeof(trap_plan);
    for (size_t i = 0; i < traps->programs.count; i++)
        size += traps->programs.items[i]->changed[side->side].count * sizeof(uint64_t);
    trap_plan *plan = kp_arena_alloc(arena, 1, size);
    plan->socket_fd = CHILD_SOCKET_FD;
    for (size_t i = 0; i < traps->programs.count; i++) {
        const built_program *program = traps->programs.items[i];
        const kp_changed_functions *changed = &program->changed[side->side];
        trapped_file *file = &plan->files[plan->file_count++];
        snprintf(file->path, sizeof file->path, "%s",
                 tool_path(arena, target, kp_sprintf(arena, "%s%s", side->folder, program->path)));
        file->first = plan->address_count;
        for (size_t j = 0; j < changed->count; j++) {
            plan->addresses[plan->address_count++] = changed->items[j].address;
            *KP_PUSH(arena, &traps->sides[side->side].names) = changed->items[j].name;
        }
        file->end = plan->address_count;
    }
    return (kp_str){(const char *)plan, size};
}

static void close_fd(void *fd)
{
    close(*(int *)fd);
}

/* Ours comes last, so that one of the user's that wraps read() still does. */
static void preload(tool_target *target, kp_arena *arena, const char *library)
{
    kp_properties env = {0};
    kp_properties_merge(&env, arena, &target->env);
    const char *theirs = kp_properties_get(&env, "LD_PRELOAD");
    kp_properties_set(&env, arena, "LD_PRELOAD",
                      theirs && *theirs ? kp_sprintf(arena, "%s:%s", theirs, library) : library);
    target->env = env;
}

static kp_status lay_side(suite_traps *traps, tool_target *target, kp_arena *arena,
                          const job_side *side, kp_error *err)
{
    const char *folder;
    KP_TRY(tool_fresh_folder(&folder, arena, target, "traps", err));
    const char *library = kp_sprintf(arena, "%s/" OUR_PRELOADED_LIBRARY, folder);
    const char *plan = kp_sprintf(arena, "%s" TRAP_PLAN_SUFFIX, library);
    KP_TRY(kp_file_write_scratch(library, kp_embedded_find(preload_files, "preload"), err));
    KP_TRY(kp_file_write_scratch(plan, make_plan(traps, arena, target, side), err));
    int *fd = KP_NEW(arena, int, 1);
    *fd = traps->sides[side->side].plan_fd = open(plan, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (*fd >= 0)
        kp_arena_defer(arena, close_fd, fd);
    library = tool_path(arena, target, library);
    /* The loader would split such a path, and complain in each process. */
    if (!strpbrk(library, " :"))
        preload(target, arena, library);
    return KP_OK;
}

kp_status traps_lay(suite_traps *traps, tool_target targets[KP_SIDES], kp_arena *arena,
                    const job_builds *builds, kp_error *err)
{
    traps->laid_count = traps->programs.count;
    for (kp_side side = 0; traps->laid_count && side < KP_SIDES; side++) {
        traps->sides[side] = (trap_set){.plan_fd = -1};
        KP_TRY(lay_side(traps, &targets[side], arena, &builds->sides[side], err));
    }
    return KP_OK;
}

const char *traps_sprung(suite_traps *traps, kp_side side, bool has_set_up)
{
    if (!traps->laid_count)
        return NULL;
    trap_set *set = &traps->sides[side];
    trap_tally before = set->seen, now;
    /* It is read and not mapped, since its processes could shorten it. */
    if (pread(set->plan_fd, &now, sizeof now, 0) != sizeof now ||
        (has_set_up && now.set_ups == before.set_ups))
        return "a changed program or library that could not be followed as it ran";
    set->seen = now;
    if (now.hits == before.hits && !now.is_lasting)
        return NULL;
    return now.last_hit < set->names.count ? set->names.items[now.last_hit] : "a changed function";
}
