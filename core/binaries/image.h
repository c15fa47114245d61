/* A linked x86-64 program or library as it will lie in memory, cut into pieces by its symbols.
 * Addresses count from where it is loaded. It points into the file's bytes. */
#pragma once

#include "core/binaries/elf_file.h"

typedef enum { KP_FUNCTION, KP_OBJECT, KP_UNNAMED } kp_piece_kind;

typedef struct kp_piece kp_piece;

typedef struct {
    kp_piece *user;
    bool is_branch;
    bool is_inside; /* It names a place after the piece's start. */
} kp_use;

struct kp_piece {
    kp_piece_kind kind;
    const char *symbol; /* Without what varies between builds. Words, for an unnamed piece. */
    const char *key;    /* Unique in its image, and the same in another build of it. */
    uint64_t address, size;
    const kp_section *section; /* NULL for one that stands for scattered facts. */
    const char *exported_as;   /* May be NULL. */
    bool is_resolver;          /* The loader calls it, before any constructor. */

    /* The rest is set by kp_outline_read. */
    const char *hash; /* Of all that it is and names, wherever that lies. */
    KP_LIST(kp_use) uses;
    bool uses_variable, calls_once;
};

/* Eight bytes that the loader fills in. */
typedef struct {
    uint64_t address, type;
    const char *symbol; /* "" if it has none. */
    uint64_t target;    /* An address if `is_own`; else what is added to the symbol's. */
    bool is_own;
} kp_relocation;

typedef struct {
    kp_elf elf;
    KP_LIST(kp_section) sections; /* Those with an address. These three are in its order. */
    KP_LIST(kp_piece) pieces;
    KP_LIST(kp_relocation) relocations;
    uint64_t offset_table; /* The address of _GLOBAL_OFFSET_TABLE_, or 0. */
    kp_strings imports;    /* With their versions, and its thread-local variables; sorted. */
} kp_image;

/* KP_INVALID says why its code cannot be followed. */
KP_CHECKED kp_status kp_image_read(kp_image *out, kp_scan *scan, kp_str file);

/* Each gives the last that starts at or before the address, or NULL. */
const kp_section *kp_image_section(const kp_image *image, uint64_t address);
kp_piece *kp_image_piece(const kp_image *image, uint64_t address);
/* The first at or after the address, or NULL. */
const kp_relocation *kp_image_relocation(const kp_image *image, uint64_t address);
/* What the file has of that range, as far as it is in the section. */
kp_str kp_section_bytes(const kp_section *section, uint64_t address, uint64_t size);
/* Whether it holds the stubs through which other files' functions are called. */
bool kp_section_is_stubs(const kp_section *section);
