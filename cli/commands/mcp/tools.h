/* The tools that `kernelpace mcp` offers. Each is one call to the API, so the token's rights hold.
 */
#pragma once

#include "core/client/client.h"

typedef struct {
    kp_client *client;
    const char *project; /* For a call that names none; may be NULL. */
} mcp_server;

/* The member "tools", as tools/list has it. */
void mcp_write_tools(kp_writer *out, const mcp_server *server);

bool mcp_has_tool(const char *name);

/* Gives the answer as JSON text. An error's message is for the agent to read. */
KP_CHECKED kp_status mcp_call_tool(const char **out, kp_arena *arena, const mcp_server *server,
                                   const char *name, const kp_json *arguments, kp_error *err);
