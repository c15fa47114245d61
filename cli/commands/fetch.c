/* The runner's fetch, in a process of its own so that it can be given a deadline. */
#include "cli/command.h"
#include "runner/git/repo.h"

kp_status cli_fetch(cli_call *call, kp_error *err)
{
    kp_strings words = {0};
    for (char **at = call->args; *at; at++)
        *KP_PUSH(call->arena, &words) = *at;
    if (words.count < 2)
        return kp_fail(err, KP_INVALID, "usage: %s", call->command->operands);
    repo *mirror;
    KP_TRY(repo_open_bare(&mirror, call->arena, words.items[0], err));
    kp_strings wanted = {words.items + 2, words.count - 2, words.count - 2};
    return repo_fetch(mirror, words.items[1], &wanted, err);
}
