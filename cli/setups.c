#include "cli/setups.h"

#include <string.h>

static kp_status add_variable(kp_properties *env, kp_arena *arena, const char *given, kp_error *err)
{
    const char *sign = strchr(given, '=');
    if (!sign || sign == given)
        return kp_fail(err, KP_INVALID, "\"%s\" is not NAME=VALUE", given);
    const char *name = kp_str_copy(arena, (kp_str){given, (size_t)(sign - given)});
    if (kp_equal(name, "CUDA_VISIBLE_DEVICES"))
        return kp_fail(err, KP_INVALID, "both sides run on one GPU; choose it with --gpu");
    kp_properties_set(env, arena, name, sign + 1);
    return KP_OK;
}

kp_status setups_apply(job_request *request, kp_arena *arena, const setup_flags *flags,
                       kp_error *err)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        request->setups[side].build = flags->builds[side];
        for (size_t i = 0; i < flags->variables[side].count; i++) {
            kp_status status = add_variable(&request->setups[side].env, arena,
                                            flags->variables[side].items[i], err);
            if (status != KP_OK)
                return kp_context(err, status, "--%s-env", kp_side_names[side]);
        }
    }
    if (request_has_setups(request))
        request->spec.sparing = KP_SPARE_NOTHING;
    return KP_OK;
}
