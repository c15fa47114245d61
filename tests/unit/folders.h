/* For tests that need files. */
#pragma once

#include "core/base/file.h"
#include "tests/unit/testing.h"

static inline void remove_folder(void *path)
{
    kp_error ignored;
    assert_int_equal(kp_file_remove(path, &ignored), KP_OK);
}

/* It is removed with the arena. */
static inline const char *new_folder(kp_arena *arena)
{
    char *folder = mkdtemp(kp_strdup(arena, "/tmp/kernelpace-test-XXXXXX"));
    REQUIRE(folder, "cannot make a folder");
    kp_arena_defer(arena, remove_folder, folder);
    return folder;
}
