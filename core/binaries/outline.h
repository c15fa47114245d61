/* A hash for each piece of a program, which stays the same when things only move.
 *
 * An address in a piece counts as the key of the piece that it leads to. One that leads to a
 * constant with no symbol, such as a string or a jump table, counts as that constant's contents. */
#pragma once

#include "core/binaries/device_code.h"
#include "core/binaries/image.h"

typedef struct {
    kp_image image;
    /* The image's, and then unnamed ones for all else that bears on how it runs, apart from its
     * tables for exceptions. */
    KP_LIST(kp_piece *) pieces;
    kp_device_code device;
} kp_outline;

/* KP_INVALID or KP_TOO_LARGE says why it cannot be followed. The bytes may be anyone's, and must
 * outlive it. */
KP_CHECKED kp_status kp_outline_read(kp_outline *out, kp_arena *arena, kp_str file, kp_error *err);
