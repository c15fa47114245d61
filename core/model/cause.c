#include "core/model/cause.h"

#include <ctype.h>

const char *const kp_conclusion_names[] = {"pass", "neutral", "incomplete", "fail", NULL};

/* A forge shows about 140 characters of a status, so the words are few. */
const kp_cause_facts kp_causes[KP_CAUSES] = {
    [KP_CAUSE_NONE] = {NULL, KP_PASS, KP_ACCEPT_NEVER, NULL, NULL, NULL},
    [KP_CAUSE_NOTHING_JUDGED] = {"nothing_judged", KP_NEUTRAL, KP_ACCEPT_NEVER,
                                 "no benchmark has a verdict", NULL, "measure one on both sides"},
    [KP_CAUSE_UNGUARDED] = {"unguarded", KP_NEUTRAL, KP_ACCEPT_NEVER,
                            "seems unaffected, but got no guard pair",
                            "seem unaffected, but got no guard pair", "raise the budget"},
    [KP_CAUSE_NOT_TIMED] = {"not_timed", KP_NEUTRAL, KP_ACCEPT_NEVER,
                            "was not timed on both commits", "were not timed on both commits",
                            "queue a paired run of the two"},
    [KP_CAUSE_OTHER_HARDWARE] = {"other_hardware", KP_NEUTRAL, KP_ACCEPT_NEVER,
                                 "base and head ran on different hardware", NULL,
                                 "measure both on one machine"},
    [KP_CAUSE_TOO_NOISY] = {"too_noisy", KP_NEUTRAL, KP_ACCEPT_NEVER,
                            "is too noisy to rule out a slowdown",
                            "are too noisy to rule out a slowdown",
                            "measure for longer, or on a quieter machine"},
    [KP_CAUSE_NOT_COMPARABLE] = {"not_comparable", KP_NEUTRAL, KP_ACCEPT_NEVER,
                                 "cannot be compared", "cannot be compared",
                                 "give both sides one unit and device, and no negative value"},
    [KP_CAUSE_MISSING] = {"missing", KP_NEUTRAL, KP_ACCEPT_NEVER, "of the base is missing",
                          "of the base are missing", "send the rest, or archive what is gone"},
    [KP_CAUSE_MATRIX_JOB_MISSING] = {"matrix_job_missing", KP_NEUTRAL, KP_ACCEPT_NEVER,
                                     "fewer matrix jobs have sent results than for the base", NULL,
                                     "send the rest"},
    [KP_CAUSE_FAILS_ON_BASE] = {"fails_on_base", KP_NEUTRAL, KP_ACCEPT_NEVER, "fails on the base",
                                "fail on the base",
                                "compare with an older commit to check the repair"},
    [KP_CAUSE_FAILS_ON_BOTH] = {"fails_on_both", KP_NEUTRAL, KP_ACCEPT_NEVER, "fails on both sides",
                                "fail on both sides", "repair or ignore what fails"},
    [KP_CAUSE_SLOWER_WITHOUT_HISTORY] = {"slower_without_history", KP_NEUTRAL, KP_ACCEPT_SLOWDOWN,
                                         "has too little history", "have too little history",
                                         "upload more runs of the base's branch"},
    [KP_CAUSE_SLOWER_IN_OTHER_ENVIRONMENT] = {"slower_in_other_environment", KP_NEUTRAL,
                                              KP_ACCEPT_SLOWDOWN,
                                              "is slower, but the environments differ",
                                              "are slower, but the environments differ",
                                              "measure both sides in one"},
    [KP_CAUSE_PARTLY_MEASURED] = {"partly_measured", KP_NEUTRAL, KP_ACCEPT_NEVER,
                                  "only some benchmarks were measured", NULL,
                                  "run it with no pattern"},
    [KP_CAUSE_NO_BASE] = {"no_base", KP_NEUTRAL, KP_ACCEPT_NEVER, "there is no base", NULL,
                          "measure an earlier commit"},
    [KP_CAUSE_BASE_DOES_NOT_BUILD] = {"base_does_not_build", KP_NEUTRAL, KP_ACCEPT_NEVER,
                                      "the base does not build", NULL,
                                      "compare with a commit that does"},
    [KP_CAUSE_NO_PAIR] = {"no_pair", KP_INCOMPLETE, KP_ACCEPT_ONE_HEAD,
                          "was not measured within the budget",
                          "were not measured within the budget",
                          "raise the budget, or measure fewer"},
    [KP_CAUSE_KERNELS_UNCHECKED] = {"kernels_unchecked", KP_INCOMPLETE, KP_ACCEPT_ONE_HEAD,
                                    "some kernels could not be checked", NULL, "see the warning"},
    [KP_CAUSE_UNKNOWN_DIRECTION] = {"unknown_direction", KP_INCOMPLETE, KP_ACCEPT_CHANGE,
                                    "changed in a unit of unknown direction",
                                    "changed in a unit of unknown direction",
                                    "say whether higher or lower is better"},
    [KP_CAUSE_SLOWER_ON_OTHER_HARDWARE] = {"slower_on_other_hardware", KP_INCOMPLETE,
                                           KP_ACCEPT_SLOWDOWN,
                                           "is far slower, but on other hardware",
                                           "are far slower, but on other hardware",
                                           "measure both sides on one machine"},
    [KP_CAUSE_SUSPECT] = {"suspect", KP_INCOMPLETE, KP_ACCEPT_SLOWDOWN,
                          "looked slower when the budget ended",
                          "looked slower when the budget ended",
                          "raise the budget, or measure fewer"},
    [KP_CAUSE_BASE_LOST] = {"base_lost", KP_INCOMPLETE, KP_ACCEPT_ONE_HEAD,
                            "stopped working on the base part way",
                            "stopped working on the base part way", "run it again"},
    [KP_CAUSE_BASE_UNAVAILABLE] = {"base_unavailable", KP_INCOMPLETE, KP_ACCEPT_ONE_HEAD,
                                   "the base could not be fetched or built on this machine", NULL,
                                   "remove the cause, and run it again"},
    [KP_CAUSE_JOB_MISSING] = {"job_missing", KP_INCOMPLETE, KP_ACCEPT_ONE_HEAD,
                              "a job gave no results", NULL, "run it again"},
    [KP_CAUSE_UNIT_CHANGED] = {"unit_changed", KP_FAIL, KP_ACCEPT_CHANGE,
                               "changed its unit or device", "changed their unit or device",
                               "undo that, or accept it with a reason"},
    [KP_CAUSE_REMOVED] = {"removed", KP_FAIL, KP_ACCEPT_SAME_CAUSE, "was removed or renamed",
                          "were removed or renamed", "undo that, or accept it with a reason"},
    [KP_CAUSE_SKIPPED] = {"skipped", KP_FAIL, KP_ACCEPT_SAME_CAUSE, "is no longer run",
                          "are no longer run", "undo that, or accept it with a reason"},
    [KP_CAUSE_NOTHING_MEASURED] = {"nothing_measured", KP_FAIL, KP_ACCEPT_SAME_CAUSE,
                                   "the head measures nothing", NULL, "make its benchmarks run"},
    [KP_CAUSE_FAIL_ON] = {"fail_on", KP_FAIL, KP_ACCEPT_ONE_HEAD,
                          "a kernel gained what fail_on forbids", NULL,
                          "fix that, or accept it with a reason"},
    [KP_CAUSE_REGRESSION] = {"regression", KP_FAIL, KP_ACCEPT_SLOWDOWN, "got slower", "got slower",
                             "fix that, or accept it with a reason"},
    [KP_CAUSE_FAILED] = {"failed", KP_FAIL, KP_ACCEPT_NEVER, "fails", "fail", "fix that"},
    [KP_CAUSE_HEAD_DOES_NOT_BUILD] = {"head_does_not_build", KP_FAIL, KP_ACCEPT_NEVER,
                                      "the head does not build", NULL, "fix the build"},
};

kp_cause kp_cause_named(const char *code)
{
    for (kp_cause cause = KP_CAUSE_NONE; cause < KP_CAUSES; cause++)
        if (kp_equal(kp_causes[cause].code, code))
            return cause;
    return KP_CAUSE_NONE;
}

const char *kp_cause_text(kp_arena *arena, kp_cause cause, size_t rows)
{
    static const char *const openings[] = {
        [KP_NEUTRAL] = "Not judged: ", [KP_INCOMPLETE] = "Incomplete: ", [KP_FAIL] = ""};
    const kp_cause_facts *facts = &kp_causes[cause];
    const char *why = facts->why;
    if (rows == 1)
        why = kp_sprintf(arena, "1 benchmark %s", facts->why);
    else if (rows > 1)
        why = kp_sprintf(arena, "%zu benchmarks %s", rows, facts->why_of_many);
    char *text = kp_sprintf(arena, "%s%s; %s", openings[facts->conclusion], why, facts->advice);
    *text = (char)toupper((unsigned char)*text);
    return text;
}
