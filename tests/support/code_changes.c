/* code_changes BASE HEAD says how two builds of a program differ: "same", or "doubt" and why, or a
 * line for each side's changed functions. */
#include "core/binaries/code_changes.h"

#include "core/base/file.h"
#include "core/binaries/essence.h"

#include <stdio.h>

static kp_status show(kp_arena *arena, char **paths, kp_error *err)
{
    kp_str files[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++)
        KP_TRY(kp_file_map(&files[side], arena, paths[side], err));
    if (kp_equal(kp_essence_hash(arena, files[KP_BASE]), kp_essence_hash(arena, files[KP_HEAD]))) {
        puts("same");
        return KP_OK;
    }
    kp_changed_functions changed[KP_SIDES];
    KP_TRY(kp_code_compare(changed, arena, files, err));
    for (kp_side side = 0; side < KP_SIDES; side++)
        for (size_t i = 0; i < changed[side].count; i++)
            printf("%s %s\n", kp_side_names[side], changed[side].items[i].name);
    return KP_OK;
}

int main(int argc, char **argv)
{
    if (argc != 1 + KP_SIDES)
        return 2;
    kp_arena arena = {0};
    kp_error err;
    if (show(&arena, argv + 1, &err) != KP_OK)
        printf("doubt %s\n", err.message);
    kp_arena_free(&arena);
    return 0;
}
