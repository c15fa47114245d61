/* Comments that start with /kernelpace. One is stored when it comes, and obeyed from the outbox,
 * since only the forge can say whether its author has write access. */
#pragma once

#include "server/forge/forge.h"
#include "server/service/pulls/intake.h"
#include "server/store/pulls.h"

KP_CHECKED kp_status command_receive(const intake *in, const forge_comment *comment, kp_error *err);

/* For a command whose author has write access. The answer, also to one that cannot be obeyed, goes
 * into our comment. */
KP_CHECKED kp_status command_obey(const intake *in, const stored_command *stored, kp_error *err);
