/* Fatbins: containers of cubins and PTX for several architectures, one after another. */
#pragma once

#include "core/binaries/elf_file.h"

bool kp_is_fatbin(kp_str bytes);
KP_CHECKED kp_status kp_fatbins_scan(kp_scan *scan, kp_str bytes);
/* The section that holds a host file's; an empty one if there is none. */
kp_section kp_fatbins_section(const kp_elf *elf);

typedef struct {
    const char *target; /* Its kind and architecture, in words for a hash. */
    kp_str options;     /* For the driver's compiler. */
    kp_str code;        /* Unpacked. */
    bool is_ptx;
} kp_fatbin_entry;

/* The entry and `brief` last until it returns. */
typedef kp_status kp_fatbin_visitor(void *context, kp_arena *brief, kp_fatbin_entry entry);
/* KP_INVALID if some of it is in a form that we cannot read. */
KP_CHECKED kp_status kp_fatbins_each(kp_scan *scan, kp_str bytes, kp_fatbin_visitor *visit,
                                     void *context);
