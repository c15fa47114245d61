/* The demo's three groups, with scripted times. $STANDIN_DEMO_AFTER says which commit it is. */
#include "program.h"

template <int64_t before_ns, int64_t after_ns> static void run(kp_state *state)
{
    const bool is_after = standin::setting("STANDIN_DEMO_AFTER", 0);
    const int64_t times_ns[] = {before_ns, after_ns};
    const float expected = 1, given = is_after ? 1.001F : 1.1F;
    auto *out = (float *)kp_alloc(state, sizeof given);
    kp_upload(state, out, &given, sizeof given);
    while (kp_next(state))
        standin::launch(kp_stream(state), times_ns[is_after]);
    kp_check_f32(state, out, &expected, 1, 1, 0);
}

KP_MAIN(suite)
{
    kp_add(suite, "gaussian", run<900000, 300000>, nullptr);
    kp_add(suite, "variance", run<300000, 900000>, nullptr);
    kp_add(suite, "pillow_resize", run<200000, 200000>, nullptr);
}
