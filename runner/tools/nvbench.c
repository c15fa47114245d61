/* A program on NVBench. Its flags apply to the last -b before them, and it refuses a second
 * stopping criterion, so the user's own are taken out of the command rather than overridden. */
#include "core/base/file.h"
#include "core/base/map.h"
#include "core/files/result_file.h"
#include "core/formats/nvbench_names.h"
#include "runner/tools/command_line.h"
#include "runner/tools/nvbench_states.h"

#include <string.h>

#define SAMPLES "20"

typedef struct {
    command_line line;    /* Without the flags that we replace, and without `selection`. */
    kp_strings selection; /* The user's -b and -a. */
    kp_strings short_run;
    bool can_select;   /* Until a run or the list shows otherwise. */
    bool skips_batch;  /* Until a state turns out to have no other time. */
    bool is_from_2025; /* Or later. April of that year brought CPU-only benchmarks. */
} nvbench_notes;

static const char *const replaced_flags[] = {"-d",
                                             "--device",
                                             "--devices",
                                             "--stopping-criterion",
                                             "--target-samples",
                                             "--min-samples",
                                             "--min-time",
                                             "--max-noise",
                                             "--max-angle",
                                             "--min-r2",
                                             NULL};
static const char *const selecting_flags[] = {"-b", "--benchmark", "-a", "--axis", NULL};

static void take_apart(nvbench_notes *notes, kp_arena *arena, const char *run)
{
    notes->line = command_line_open(arena, run);
    kp_strings words = notes->line.words, *kept = &notes->line.words;
    size_t program = command_line_program(&notes->line);
    *kept = (kp_strings){0};
    for (size_t i = 0; i < words.count; i++) {
        bool is_flag = i > program && i + 1 < words.count;
        if (is_flag && kp_word_index(words.items[i], replaced_flags) >= 0) {
            i++;
        } else if (is_flag && kp_word_index(words.items[i], selecting_flags) >= 0) {
            *KP_PUSH(arena, &notes->selection) = words.items[i++];
            *KP_PUSH(arena, &notes->selection) = words.items[i];
        } else {
            *KP_PUSH(arena, kept) = words.items[i];
        }
    }
}

static kp_status ask(kp_str *answer, kp_arena *arena, const tool_target *target, const char *flag,
                     kp_error *err)
{
    const nvbench_notes *notes = target->notes;
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *path = kp_sprintf(arena, "%s/answer", folder);
    KP_TRY(command_line_run(arena, target, notes->line, (kp_strings){&flag, 1, 1}, path, err));
    kp_status status = kp_file_read(answer, arena, path, KP_RESULT_FILE_LIMIT_BYTES, err);
    return status == KP_OK ? KP_OK
                           : tool_blame_output(target, status, COMMAND_LINE_NO_RESULTS, err);
}

static void add_flags(kp_strings *flags, kp_arena *arena, const char *spaced)
{
    char *rest = kp_strdup(arena, spaced);
    for (const char *flag; (flag = strsep(&rest, " "));)
        *KP_PUSH(arena, flags) = flag;
}

/* Projects pin releases that are years apart, and an unknown flag is an error. */
static kp_status prepare(tool_target *target, kp_arena *arena, kp_error *err)
{
    nvbench_notes *notes = target->notes = KP_NEW(arena, nvbench_notes, 1);
    notes->can_select = true;
    take_apart(notes, arena, target->suite->run);
    kp_str help = kp_str_of("");
    kp_status status = ask(&help, arena, target, "--help", err);

    kp_strings *flags = &notes->short_run;
    if (strstr(help.data, "--target-samples")) {
        add_flags(flags, arena, "--stopping-criterion sample-count --target-samples " SAMPLES);
    } else {
        if (strstr(help.data, "--stopping-criterion"))
            add_flags(flags, arena, "--stopping-criterion stdrel");
        add_flags(flags, arena, "--min-samples " SAMPLES " --min-time 1e-5 --max-noise 100");
    }
    notes->skips_batch = strstr(help.data, "--no-batch");
    notes->is_from_2025 = strstr(help.data, "--throttle-threshold");
    /* Before April 2024, it deadlocks when CUDA loads a kernel lazily, the default since 12.2. The
     * releases of the next year have the same help, and set this variable themselves. */
    if (!notes->is_from_2025 && !kp_properties_get(&target->env, "CUDA_MODULE_LOADING"))
        kp_properties_set(&target->env, arena, "CUDA_MODULE_LOADING", "EAGER");
    /* It would discard throttled samples until none is left. We repeat such a pair, and warn. */
    if (strstr(help.data, "--throttle-threshold"))
        add_flags(flags, arena, "--throttle-threshold 0");
    return status;
}

/* NULL if it cannot be read. */
static const kp_json *read_json(kp_arena *arena, const char *path)
{
    kp_str text;
    const kp_json *file;
    kp_error unused;
    bool is_read = kp_file_read(&text, arena, path, KP_RESULT_FILE_LIMIT_BYTES, &unused) == KP_OK &&
                   kp_json_parse(&file, arena, text, &unused) == KP_OK;
    return is_read ? file : NULL;
}

/* States whose rounded names collide are told apart only where they stand in one file. */
static void restore_names(kp_results *given, kp_arena *arena, const tool_request *request)
{
    kp_map by_key = {0};
    for (size_t i = 0; i < given->benchmarks.count; i++)
        kp_map_put(&by_key, arena, nvbench_state_key(arena, &given->benchmarks.items[i]),
                   &given->benchmarks.items[i]);
    for (size_t i = 0; i < request->wanted_count; i++) {
        const kp_result *wanted = &request->wanted[i];
        kp_result *state = kp_map_get(&by_key, nvbench_state_key(arena, wanted));
        /* The instruments differ where the list took a CPU-only state for one on the GPU. */
        if (state && kp_equal(state->id.instrument, wanted->id.instrument))
            state->id.name = wanted->id.name;
    }
}

static kp_status run_once(kp_results *out, kp_arena *arena, const tool_request *request,
                          kp_error *err)
{
    const tool_target *target = request->target;
    nvbench_notes *notes = target->notes;
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *path = kp_sprintf(arena, "%s/results.json", folder);

    kp_strings flags = {0};
    add_flags(&flags, arena, "-d 0 --jsonbin");
    *KP_PUSH(arena, &flags) = tool_path(arena, target, path);
    for (size_t i = 0; i < notes->short_run.count; i++)
        *KP_PUSH(arena, &flags) = notes->short_run.items[i];
    if (notes->skips_batch)
        *KP_PUSH(arena, &flags) = "--no-batch";
    command_line line = notes->line;
    bool selects = request->wanted_count && notes->can_select;
    if (selects)
        nvbench_states_select(&flags, arena, request->wanted, request->wanted_count);
    for (size_t i = notes->selection.count; !selects && i-- > 0;)
        line.after = kp_sprintf(arena, " %s%s", notes->selection.items[i], line.after);

    KP_TRY(command_line_run(arena, target, line, flags, NULL, err));
    kp_status read = kp_result_file_collect(out, arena, path, "nvbench", err);
    if (read != KP_OK) {
        *out = (kp_results){0};
        return tool_blame_output(target, read, COMMAND_LINE_NO_RESULTS, err);
    }
    if (selects) {
        restore_names(out, arena, request);
    } else {
        const kp_json *file = read_json(arena, path);
        notes->can_select = file && nvbench_can_select(arena, file, out);
    }
    return KP_OK;
}

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    nvbench_notes *notes = request->target->notes;
    KP_TRY(run_once(out, arena, request, err));
    bool lacks_a_time = false;
    for (size_t i = 0; i < out->benchmarks.count; i++)
        lacks_a_time |= kp_equal(out->benchmarks.items[i].reason, KP_NVBENCH_NO_TIME);
    if (!lacks_a_time || !notes->skips_batch)
        return KP_OK;
    notes->skips_batch = false;
    *out = (kp_results){0};
    return run_once(out, arena, request, err);
}

/* Gives NULL where there is nothing to learn from such a run, or the program refuses it. */
static kp_status run_no_states(const kp_json **out, kp_arena *arena, const tool_target *target,
                               const kp_json *listing, kp_error *err)
{
    const nvbench_notes *notes = target->notes;
    kp_strings flags = nvbench_select_no_states(arena, listing);
    *out = NULL;
    if (!notes->is_from_2025 || flags.count == 0)
        return KP_OK;
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *path = kp_sprintf(arena, "%s/results.json", folder);
    *KP_PUSH(arena, &flags) = "--jsonbin";
    *KP_PUSH(arena, &flags) = tool_path(arena, target, path);
    kp_status status = command_line_run(arena, target, notes->line, flags, NULL, err);
    if (status == KP_OK)
        *out = read_json(arena, path);
    return status == KP_FAILED ? KP_OK : status;
}

static kp_status list(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err)
{
    nvbench_notes *notes = target->notes;
    if (notes->selection.count) /* The list does not heed it. */
        return KP_NOT_FOUND;
    kp_str answer;
    kp_status status = ask(&answer, arena, target, "--jsonlist-benches", err);
    if (status != KP_OK)
        return status == KP_FAILED ? KP_NOT_FOUND : status; /* Old releases lack the flag. */
    const kp_json *listing, *empty_run;
    if (kp_json_parse(&listing, arena, answer, err) != KP_OK)
        return KP_NOT_FOUND;
    KP_TRY(run_no_states(&empty_run, arena, target, listing, err));
    if (nvbench_states_list(out, arena, listing, empty_run, err) != KP_OK)
        return KP_NOT_FOUND;
    notes->can_select = nvbench_can_select(arena, listing, out);
    return notes->can_select ? KP_OK : KP_NOT_FOUND;
}

const tool tool_nvbench = {"nvbench", run, .prepare = prepare, .list = list};
