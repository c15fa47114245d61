#include "cli/command.h"
#include "cli/settings.h"
#include "cli/terminal.h"
#include "core/base/file.h"
#include "core/files/kernel_files.h"
#include "runner/explain/disassembly.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_PIPED_BYTES = 1 << 30, USUALLY_DISASSEMBLED = 20 };

typedef struct {
    const char *filter;
    int64_t block_size; /* 0 leaves each kernel's own. */
} choices;

static kp_status read_folder(kp_binary *out, kp_arena *arena, const char *folder, kp_error *err)
{
    kp_strings paths = kp_kernel_files_in(arena, folder);
    kp_map seen = {0};
    *out = (kp_binary){0};
    for (size_t i = 0; i < paths.count; i++) {
        kp_binary one;
        KP_TRY(kp_kernel_file_read(&one, arena, paths.items[i], err));
        out->uncompiled += one.uncompiled;
        out->unfamiliar += one.unfamiliar;
        for (size_t j = 0; j < one.kernels.count; j++) {
            const char *identity = kp_kernel_identity(arena, &one.kernels.items[j]);
            if (!kp_map_get(&seen, identity))
                *KP_PUSH(arena, &out->kernels) = one.kernels.items[j];
            kp_map_put(&seen, arena, identity, out);
        }
    }
    return KP_OK;
}

static kp_status read_file(kp_binary *out, kp_arena *arena, const char *path, kp_error *err)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return read_folder(out, arena, path, err);
    if (!kp_equal(path, "-"))
        return kp_kernel_file_read(out, arena, path, err);
    kp_str bytes;
    KP_TRY(kp_file_read_stream(&bytes, arena, NULL, LARGEST_PIPED_BYTES, err));
    kp_status status = kp_binary_read(out, arena, bytes, err);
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

typedef KP_LIST(kp_changed_kernel) changed_kernels;

/* The first `most` of them get their instructions, or a note says why not. */
static void disassemble(changed_kernels *all, kp_arena *arena, size_t most)
{
    KP_LIST(kp_changed_kernel *) chosen = {0};
    for (size_t i = 0; i < all->count && i < most; i++)
        *KP_PUSH(arena, &chosen) = &all->items[i];
    const char *parent = settings_variable("TMPDIR") ? settings_variable("TMPDIR") : "/tmp";
    const char *folder =
        chosen.count ? mkdtemp(kp_sprintf(arena, "%s/kernelpace.XXXXXX", parent)) : NULL;
    if (!folder)
        return;
    kp_properties env = child_environment(arena);
    const disassembler tool = {.folder = folder, .env = &env};
    kp_error why;
    if (disassembly_compare(chosen.items, chosen.count, arena, (disassembler[]){tool, tool},
                            &why) != KP_OK)
        terminal_note("Instructions are not shown: %s.", why.message);
    if (kp_file_remove(folder, &why) != KP_OK)
        terminal_note("%s.", why.message);
}

static void print_counts(const changed_kernels *all)
{
    for (size_t i = 0; i < all->count; i++) {
        const kp_kernel *kernel = all->items[i].change.head;
        if (!kernel->instructions)
            continue;
        printf("\n%s\n  %s", kernel->name, kernel->arch);
        for (kp_instruction_kind kind = 0; kind < KP_INSTRUCTION_KINDS; kind++)
            if (kernel->instructions->counts[kind])
                printf("%s %s %" PRId64, kind ? "," : ":", kp_instruction_words[kind],
                       kernel->instructions->counts[kind]);
        putchar('\n');
    }
}

static void print_diff(const kp_code_diff *diff)
{
    for (size_t i = 0; i < diff->lines.count; i++) {
        const kp_diff_line *line = &diff->lines.items[i];
        printf("  %+6" PRId64 "  %-*s%s\n", line->count, line->place ? 56 : 0, line->instruction,
               line->place ? line->place : "");
    }
    if (diff->omitted)
        printf("  and %" PRId64 " more lines\n", diff->omitted);
}

static void print_changes(kp_arena *arena, const changed_kernels *changes, size_t head_count,
                          bool with_code)
{
    size_t unchanged = head_count;
    for (size_t i = 0; i < changes->count; i++) {
        kp_kernel_change change = changes->items[i].change;
        const kp_kernel *kernel = kp_changed_kernel_subject(&changes->items[i]);
        const char *cause = kp_kernel_change_cause(arena, change);
        printf("%s\n  %s: %s\n", kernel->name, kernel->arch, kp_kernel_change_text(arena, change));
        if (cause)
            printf("  likely slower: %s\n", cause);
        if (with_code && change.base && change.head)
            print_diff(&changes->items[i].diff);
        unchanged -= change.head != NULL;
    }
    printf("%s%zu different, %zu the same\n", changes->count ? "\n" : "", changes->count,
           unchanged);
}

static void print_json(kp_arena *arena, const changed_kernels *all, bool compares)
{
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, "kernels");
    for (size_t i = 0; i < all->count; i++)
        kp_kernel_write(&writer, NULL, kp_changed_kernel_subject(&all->items[i]));
    kp_write_array_end(&writer);
    if (compares) {
        kp_write_array(&writer, "changes");
        for (size_t i = 0; i < all->count; i++) {
            kp_kernel_change change = all->items[i].change;
            kp_write_object(&writer, NULL);
            kp_write_string(&writer, "text", kp_kernel_change_text(arena, change));
            kp_write_optional(&writer, "cause", kp_kernel_change_cause(arena, change));
            kp_kernel_write(&writer, "base", change.base);
            kp_kernel_write(&writer, "head", change.head);
            if (change.base && change.head && change.head->instructions)
                kp_code_diff_write(&writer, "diff", &all->items[i].diff);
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
    bool as_json = false, with_code = false;
    const cli_flag flags[] = {
        {"--filter", "PATTERN", "Only kernels with this in their name, or of this architecture",
         .value = &chosen.filter},
        {"--block-size", "THREADS", "For occupancy (default: each kernel's launch bounds)",
         .value = &block_size},
        {"--code",
         .help = "Disassemble all that is shown: count the instructions, or print their diff",
         .given = &with_code},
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
    /* One binary's kernels are shown as if they had all been added. */
    kp_kernel_changes changes = {0};
    if (compares)
        changes = kp_kernels_compare(call->arena, &sides[0], &sides[1]);
    changed_kernels all = {0};
    for (size_t i = 0; i < (compares ? changes.count : sides[0].count); i++)
        KP_PUSH(call->arena, &all)->change =
            compares ? changes.items[i] : (kp_kernel_change){.head = &sides[0].items[i]};
    disassemble(&all, call->arena, with_code ? SIZE_MAX : compares ? USUALLY_DISASSEMBLED : 0);

    if (as_json) {
        print_json(call->arena, &all, compares);
    } else if (compares) {
        print_changes(call->arena, &all, sides[1].count, with_code);
    } else {
        print_table(&sides[0]);
        print_counts(&all);
    }
    return KP_OK;
}
