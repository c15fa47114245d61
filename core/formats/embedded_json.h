/* Finds the JSON among a log's lines. */
#pragma once

/* The first array or object that starts a line, from `text` on; NULL if there is none. */
const char *kp_next_json(const char *text);
