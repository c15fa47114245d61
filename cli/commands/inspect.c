#include "cli/command.h"
#include "cli/terminal.h"
#include "core/base/file.h"
#include "core/binaries/binary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { LARGEST_PIPED_BYTES = 1 << 30 };

typedef struct {
    const char *filter;
    int64_t block_size; /* 0 leaves each kernel's own. */
} choices;

static kp_status read_file(kp_binary *out, kp_arena *arena, const char *path, kp_error *err)
{
    kp_arena *held = kp_arena_nested(arena);
    kp_str bytes;
    if (kp_equal(path, "-"))
        KP_TRY(kp_file_read_stream(&bytes, held, NULL, LARGEST_PIPED_BYTES, err));
    else
        KP_TRY(kp_file_map(&bytes, held, path, err));
    kp_status status = kp_binary_read(out, arena, bytes, err);
    kp_arena_free(held);
    return status == KP_OK ? KP_OK : kp_context(err, status, "%s", path);
}

static void note_what_is_missing(const kp_binary *binary, const char *path)
{
    if (binary->unfamiliar)
        terminal_note("%s: kernels may be missing; pieces of GPU code in an unknown form: %zu",
                      path, binary->unfamiliar);
    else if (!binary->kernels.count && binary->uncompiled)
        terminal_note("%s has only PTX or LTO code, which is compiled later. Build it for a real "
                      "architecture, as with -arch=sm_90.",
                      path);
    else if (!binary->kernels.count)
        terminal_note("%s has no CUDA kernels.", path);
}

static kp_status load(kp_kernels *out, kp_arena *arena, const char *path, choices chosen,
                      kp_error *err)
{
    kp_binary binary;
    KP_TRY(read_file(&binary, arena, path, err));
    note_what_is_missing(&binary, path);
    const char *pattern = kp_sprintf(arena, "*%s*", chosen.filter);
    *out = binary.kernels;
    out->count = 0;
    for (size_t i = 0; i < binary.kernels.count; i++) {
        kp_kernel kernel = binary.kernels.items[i];
        if (chosen.block_size)
            kernel.block_size = chosen.block_size;
        if (kp_glob_match(pattern, kernel.name) || kp_equal(chosen.filter, kernel.arch))
            out->items[out->count++] = kernel;
    }
    if (binary.kernels.count && !out->count)
        terminal_note("No kernel of %s matches \"%s\".", path, chosen.filter);
    return KP_OK;
}

static void print_number(int width, int64_t number)
{
    if (number < 0)
        printf("%*s", width, "?");
    else
        printf("%*" PRId64, width, number);
}

/* Names come last, as they can be of any length. */
static void print_table(const kp_kernels *kernels)
{
    if (kernels->count)
        printf("%-8s%9s%8s%7s%8s%9s%7s%11s  %-8s  %s\n", "arch", "registers", "shared", "stack",
               "spills", "code", "block", "occupancy", "hash", "kernel");
    for (size_t i = 0; i < kernels->count; i++) {
        const kp_kernel *kernel = &kernels->items[i];
        double occupancy = kp_kernel_occupancy(kernel);
        printf("%-8s", kernel->arch);
        print_number(9, kernel->registers);
        print_number(8, kernel->shared_bytes);
        print_number(7, kernel->stack_bytes);
        print_number(8, kernel->spill_bytes);
        print_number(9, kernel->code_bytes);
        print_number(7, kernel->block_size);
        if (isnan(occupancy))
            print_number(11, -1);
        else
            printf("%10.0f%%", round(100 * occupancy));
        printf("  %.8s  %s\n", kernel->hash, kernel->name);
    }
}

static void print_changes(kp_arena *arena, const kp_kernel_changes *changes, size_t head_count)
{
    size_t unchanged = head_count;
    for (size_t i = 0; i < changes->count; i++) {
        kp_kernel_change change = changes->items[i];
        const kp_kernel *kernel = change.head ? change.head : change.base;
        printf("%s\n  %s: %s\n", kernel->name, kernel->arch, kp_kernel_change_text(arena, change));
        unchanged -= change.head != NULL;
    }
    printf("%s%zu different, %zu the same\n", changes->count ? "\n" : "", changes->count,
           unchanged);
}

/* `changes` is NULL for one binary. */
static void print_json(kp_arena *arena, const kp_kernels *kernels, const kp_kernel_changes *changes)
{
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, "kernels");
    for (size_t i = 0; !changes && i < kernels->count; i++)
        kp_kernel_write(&writer, NULL, &kernels->items[i]);
    for (size_t i = 0; changes && i < changes->count; i++) {
        kp_kernel_change change = changes->items[i];
        kp_kernel_write(&writer, NULL, change.head ? change.head : change.base);
    }
    kp_write_array_end(&writer);
    if (changes) {
        kp_write_array(&writer, "changes");
        for (size_t i = 0; i < changes->count; i++) {
            kp_write_object(&writer, NULL);
            kp_write_string(&writer, "text", kp_kernel_change_text(arena, changes->items[i]));
            kp_kernel_write(&writer, "base", changes->items[i].base);
            kp_kernel_write(&writer, "head", changes->items[i].head);
            kp_write_object_end(&writer);
        }
        kp_write_array_end(&writer);
    }
    kp_write_object_end(&writer);
    puts(kp_buf_text(&writer.text));
}

kp_status cli_inspect(cli_call *call, kp_error *err)
{
    choices chosen = {.filter = ""};
    const char *block_size = NULL;
    bool as_json = false;
    const cli_flag flags[] = {
        {"--filter", "PATTERN", "Only kernels with this in their name, or of this architecture",
         .value = &chosen.filter},
        {"--block-size", "THREADS", "For occupancy (default: each kernel's launch bounds)",
         .value = &block_size},
        {"--json", .help = "Print it as JSON", .given = &as_json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 1, 2, err));
    if (block_size && (!kp_parse_int(&chosen.block_size, block_size) || chosen.block_size < 1 ||
                       chosen.block_size > 1024))
        return kp_fail(err, KP_INVALID, "--block-size is \"%s\", but must be from 1 to 1024",
                       block_size);
    kp_kernels sides[2] = {0};
    for (size_t i = 0; i < call->operands.count; i++)
        KP_TRY(load(&sides[i], call->arena, call->operands.items[i], chosen, err));

    bool compares = call->operands.count == 2;
    kp_kernel_changes changes = {0};
    if (compares)
        changes = kp_kernels_compare(call->arena, &sides[0], &sides[1]);
    if (as_json)
        print_json(call->arena, &sides[0], compares ? &changes : NULL);
    else if (compares)
        print_changes(call->arena, &changes, sides[1].count);
    else
        print_table(&sides[0]);
    return KP_OK;
}
