#include "cli/draft.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void discard(void *object)
{
    draft *self = object;
    fclose(self->file);
    unlink(self->path);
}

kp_status draft_start(draft **out, kp_arena *arena, const char *target, kp_error *err)
{
    struct stat facts;
    if (kp_equal(target, "-") || (lstat(target, &facts) == 0 && !S_ISREG(facts.st_mode)))
        return kp_fail(err, KP_INVALID, "%s is not a regular file; name one", target);
    draft *self = *out = KP_NEW(arena, draft, 1);
    self->path = kp_sprintf(arena, "%s.partial-XXXXXX", target);
    int fd = mkostemp(self->path, O_CLOEXEC);
    self->file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!self->file)
        return kp_fail_errno(err, "cannot write %s", target);
    kp_arena_defer(arena, discard, self);
    return KP_OK;
}

kp_status draft_flush(draft *self, kp_error *err)
{
    if (fflush(self->file) != 0 || ferror(self->file) || fsync(fileno(self->file)) != 0)
        return kp_fail_errno(err, "cannot write the copy");
    return KP_OK;
}
