/* Just enough of x86-64 to find where an instruction ends, and what address it names. */
#pragma once

#include "core/base/str.h"

typedef struct {
    size_t size;
    /* Where it holds a distance from its own end; `distance_bytes` is 0 if it has none. */
    size_t distance_at, distance_bytes;
    int64_t distance;
    size_t access_bytes; /* At most how much it reads or writes there; 0 for the address alone. */
    uint64_t wide_immediate; /* Its operand of 8 bytes; else 0. */
    bool is_branch;          /* A call or a jump, direct or not. */
    bool is_padding;
} kp_instruction;

/* Decodes the start of `code`. False if that is cut off, or no instruction that we know. */
bool kp_x86_decode(kp_instruction *out, kp_str code);
