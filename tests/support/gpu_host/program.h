/* Makes a source with KP_MAIN a program on the stand-in runtime, whose host clock is scripted too.
 */
#pragma once

#include <kernelpace.h>

#include "standin.h"

#undef KP_MAIN
#define KP_MAIN(suite)                                                                         \
    static void define_suite(kp_suite *);                                                      \
    int main(int argc, char **argv)                                                            \
    {                                                                                          \
        standin::script_from_environment();                                                    \
        kp__process process = {argc, argv, stdout, stderr, {standin::now_ns, 1}, kp__restart}; \
        return kp__main(&process, define_suite);                                               \
    }                                                                                          \
    static void define_suite(kp_suite *suite) /* NOLINT(bugprone-macro-parentheses) */
