#include "server/forge/forge.h"

static const forge *const forges[] = {&forge_github, &forge_gitlab, &forge_gitea};

kp_status forge_find(const forge **out, const char *name, kp_error *err)
{
    const char *names[KP_COUNT(forges) + 1] = {0};
    for (size_t i = 0; i < KP_COUNT(forges); i++)
        names[i] = forges[i]->name;
    int index;
    KP_TRY(kp_word_choose(&index, "the forge", name, names, err));
    *out = forges[index];
    return KP_OK;
}
