#include "runner/reach/records.h"

#include "core/base/clock.h"
#include "core/base/crypto.h"
#include "core/base/file.h"
#include "core/formats/native.h"
#include "runner/workspace/kept_build.h"

#include <stdlib.h>
#include <sys/stat.h>

/* What a suite opens also depends on files outside its folders, which no key can list. */
enum { LONGEST_KEPT_S = 7 * 86400, KEPT_FOR_A_SUITE = 8, RECORD_LIMIT_BYTES = 64 << 20 };

/* All but the contents of its inputs that decides what the suite opens. A file that it looked for
 * and did not find is in the layout. */
static const char *folder_of(kp_arena *arena, const job_builds *builds, const job_request *request,
                             const kp_suite *suite)
{
    job_side head = builds->sides[KP_HEAD];
    head.tree = builds->layouts[KP_HEAD];
    kp_buf key = {.arena = arena};
    kp_buf_printf(&key, "%s %s %s %s", KERNELPACE_VERSION, suite->name, head.config_text,
                  kept_build_key(arena, &head, request->gpu ? "gpu" : "cpu", false));
    return kp_sprintf(arena, "%s/records/%s", head.work_dir, kp_sha256(arena, kp_buf_str(&key)));
}

static int64_t written_s(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtime : 0;
}

static int newest_first(const void *a, const void *b)
{
    int64_t x = written_s(*(const char *const *)a), y = written_s(*(const char *const *)b);
    return (x < y) - (x > y);
}

static bool is_stale(const char *path)
{
    return kp_unix_ms() / 1000 - written_s(path) > LONGEST_KEPT_S;
}

static kp_status prune(kp_arena *arena, const char *folder, size_t most, kp_error *err)
{
    kp_strings paths = kp_folder_entries(arena, folder);
    if (paths.count)
        qsort(paths.items, paths.count, sizeof *paths.items, newest_first);
    for (size_t i = 0; i < paths.count; i++)
        if (i >= most || is_stale(paths.items[i]))
            KP_TRY(kp_file_remove(paths.items[i], err));
    return KP_OK;
}

/* False if an input is no part of the build, as a file in a cache is not. */
static bool write_inputs(kp_writer *writer, job_builds *builds, const suite_inputs *inputs)
{
    kp_write_object(writer, "inputs");
    for (size_t i = 0; i < inputs->all.count; i++) {
        const suite_input *input = inputs->all.items[i];
        if (!input->opened_on[KP_HEAD])
            continue;
        if (!kp_after(input->path, "source") || !kp_map_get(&builds->kinds[KP_HEAD], input->path))
            return false;
        if (!input->is_folder)
            kp_write_string(writer, input->path, builds_hash(builds, KP_HEAD, input->path));
    }
    kp_write_object_end(writer);
    return true;
}

static kp_status save(kp_arena *arena, job_builds *builds, const char *folder,
                      const suite_inputs *inputs, const kp_results *results, kp_error *err)
{
    kp_writer record = kp_writer_new(arena);
    kp_write_object(&record, NULL);
    if (!write_inputs(&record, builds, inputs))
        return KP_OK;
    const char *path =
        kp_sprintf(arena, "%s/%s", folder, kp_sha256(arena, kp_buf_str(&record.text)));
    kp_native_write(&record, "results", results);
    kp_write_object_end(&record);
    KP_TRY(kp_folder_make(&folder, arena, folder, 0700, err));
    KP_TRY(prune(arena, folder, KEPT_FOR_A_SUITE - 1, err));
    KP_TRY(kp_file_write_scratch(path, kp_buf_str(&record.text), err));
    return prune(arena, kp_sprintf(arena, "%s/..", folder), SIZE_MAX, err);
}

static bool is_whole_job(const job_request *request)
{
    return !request->spec.filter && !request->spec.only.name;
}

void record_save(job_builds *builds, const job_request *request, const kp_suite *suite,
                 const suite_inputs *inputs, const kp_results *results)
{
    if (!builds->sides[KP_HEAD].trusted || !is_whole_job(request) || inputs->unseen ||
        inputs->written)
        return;
    kp_arena scratch = {0};
    kp_error ignored;
    kp_status status = save(&scratch, builds, folder_of(&scratch, builds, request, suite), inputs,
                            results, &ignored);
    (void)status;
    kp_arena_free(&scratch);
}

static bool fits(job_builds *builds, const kp_json *inputs)
{
    KP_JSON_EACH (input, inputs) {
        const char *path = kp_json_name(input), *hash = kp_json_as_string(input);
        if (!hash || !kp_equal(hash, builds_hash(builds, KP_HEAD, path)) ||
            !builds_agree_on(builds, path))
            return false;
    }
    return kp_json_is_object(inputs);
}

bool record_find(kp_results *out, size_t *out_files, job_builds *builds, const job_request *request,
                 const kp_suite *suite)
{
    kp_arena *arena = builds->arena;
    if (builds->unlike.count || !builds->whole || !is_whole_job(request))
        return false;
    kp_strings paths = kp_folder_entries(arena, folder_of(arena, builds, request, suite));
    for (size_t i = 0; i < paths.count; i++) {
        kp_str text;
        const kp_json *record;
        kp_error unread;
        bool is_read =
            !is_stale(paths.items[i]) &&
            kp_file_read(&text, arena, paths.items[i], RECORD_LIMIT_BYTES, &unread) == KP_OK &&
            kp_json_parse(&record, arena, text, &unread) == KP_OK;
        if (is_read && fits(builds, kp_json_at(record, "inputs")) &&
            kp_native_read(out, arena, kp_json_at(record, "results"), &unread) == KP_OK) {
            *out_files = kp_json_count(kp_json_at(record, "inputs"));
            return true;
        }
    }
    return false;
}
