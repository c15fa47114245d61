#include "runner/job/side.h"

#include "core/base/clock.h"
#include "core/base/crypto.h"
#include "core/base/file.h"
#include "runner/job/trust.h"
#include "runner/probe/host.h"
#include "runner/sandbox/child.h"

#include <string.h>

#define LISTING "scratch/executables"
enum { LISTING_LIMIT_BYTES = 1 << 20, LISTING_TIMEOUT_MS = 60000 };

/* Has kernelpace.h. */
extern const kp_embedded_file harness_files[];

typedef struct {
    job_side *side;
    kp_arena *arena;
    const job_request *request;
    const job_source *source;
} builder;

static const char *in_folder(const builder *b, const char *name)
{
    return kp_sprintf(b->arena, "%s%s", b->side->folder, name);
}

/* The file is left alone if it is right, or every build would start over. */
static kp_status provide_harness(const char **out_dir, kp_arena *arena, const char *work_dir,
                                 kp_error *err)
{
    KP_TRY(kp_folder_make(out_dir, arena, kp_sprintf(arena, "%s/include", work_dir), 0755, err));
    const char *path = kp_sprintf(arena, "%s/kernelpace.h", *out_dir);
    kp_str ours = kp_embedded_find(harness_files, "kernelpace.h"), there;
    if (kp_file_read(&there, arena, path, ours.size, err) == KP_OK && there.size == ours.size &&
        memcmp(there.data, ours.data, ours.size) == 0)
        return KP_OK;
    return kp_file_write(path, ours, 0644, err);
}

static kp_status set_environment(const builder *b, const char *include_dir, kp_error *err)
{
    /* These are searched after every -I, so a project's own copy of the harness wins. */
    static const char *const include_paths[] = {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
    static const kp_property caches[] = {
        {"CCACHE_DIR", "ccache"},       {"CPM_SOURCE_CACHE", "cpm"},
        {"CUDA_CACHE_PATH", "cuda"},    {"CUPY_CACHE_DIR", "cupy"},
        {"TRITON_CACHE_DIR", "triton"}, {"TORCHINDUCTOR_CACHE_DIR", "inductor"},
    };
    kp_arena *arena = b->arena;
    kp_properties *env = &b->side->env;
    const char *cache;
    KP_TRY(kp_folder_make(&cache, arena, in_folder(b, "cache"), 0755, err));

    sandbox *box = b->side->box;
    cache = sandbox_inside(arena, box, cache);
    include_dir = sandbox_inside(arena, box, include_dir);
    *env = box ? (kp_properties){0} : child_environment(arena);
    if (box)
        kp_properties_merge(env, arena, &box->env);
    kp_properties_set(env, arena, "KERNELPACE_SEED", "1");
    kp_properties_merge(env, arena, &b->side->config.env);
    for (size_t i = 0; i < KP_COUNT(include_paths); i++) {
        const char *theirs = kp_properties_get(env, include_paths[i]);
        kp_properties_set(env, arena, include_paths[i],
                          theirs && *theirs ? kp_sprintf(arena, "%s:%s", theirs, include_dir)
                                            : include_dir);
    }
    for (size_t i = 0; i < KP_COUNT(caches); i++)
        if (!kp_properties_get(env, caches[i].key))
            kp_properties_set(env, arena, caches[i].key,
                              kp_sprintf(arena, "%s/%s", cache, caches[i].value));
    kp_properties_set(env, arena, "PWD", sandbox_inside(arena, box, b->side->checkout));
    kp_properties_set(env, arena, "KERNELPACE_CACHE", cache);
    kp_properties_set(env, arena, "KERNELPACE_FILTER", b->request->spec.filter);
    if (b->request->gpu)
        kp_properties_set(env, arena, "CUDA_VISIBLE_DEVICES", gpu_uuid(b->request->gpu));
    return KP_OK;
}

/* A hash of what changes a build's output without make noticing. When it changes, we start over. */
static kp_status recipe_hash(const char **out, const builder *b, const kp_properties *compilers,
                             kp_error *err)
{
    static const char *const makefiles[] = {"Makefile", "makefile", "GNUmakefile", "*.mk", NULL};
    static const char *const flags[] = {"CFLAGS",  "CXXFLAGS",  "CPPFLAGS",
                                        "LDFLAGS", "CUDAFLAGS", "CUDAARCHS"};
    kp_writer recipe = kp_writer_new(b->arena);
    kp_write_string(&recipe, NULL, b->side->config.build);
    kp_properties_write(&recipe, NULL, &b->side->config.env);
    kp_properties_write(&recipe, NULL, compilers);
    for (size_t i = 0; i < KP_COUNT(flags); i++)
        kp_write_string(&recipe, NULL, kp_properties_get(&b->side->env, flags[i]));
    /* A build may be for the GPU that it finds, but serves any of that kind, as on a cluster. */
    kp_properties device = {0};
    if (b->request->gpu)
        gpu_describe(b->request->gpu, &device, b->arena);
    kp_write_string(&recipe, NULL, kp_properties_get(&device, "gpu.name"));
    kp_write_string(&recipe, NULL, kp_properties_get(&device, "gpu.compute_capability"));
    kp_write_string(&recipe, NULL, kp_properties_get(&b->side->env, "PWD"));
    kp_write_string(&recipe, NULL, b->side->box ? b->side->box->rootfs : NULL);
    kp_buf_append(&recipe.text, kp_embedded_find(harness_files, "kernelpace.h"));
    KP_TRY(repo_describe_files(&recipe.text, b->source->objects, b->side->tree, makefiles, err));
    *out = kp_sha256(b->arena, kp_buf_str(&recipe.text));
    return KP_OK;
}

/* Runs `action` with each executable that fits the pattern as $path. The side's own shell looks for
 * them, since a link in the checkout leads somewhere else for us. */
static kp_status for_executables(const builder *b, const char *pattern, const char *action,
                                 kp_error *err)
{
    const job_side *side = b->side;
    const char *argv[] = {pattern, sandbox_inside(b->arena, side->box, in_folder(b, LISTING)),
                          NULL};
    child_spec spec = {
        .command = kp_sprintf(b->arena,
                              "IFS=; for path in $1; do if test -f \"$path\" && test -x \"$path\"; "
                              "then %s || exit; fi; done >\"$2\"",
                              action),
        .argv = argv,
        .dir = side->checkout,
        .env = &side->env,
        .watcher = b->request->watcher,
        .box = side->box};
    child *process;
    KP_TRY(child_start(&process, b->arena, &spec, err));
    kp_status status = child_wait(process, LISTING_TIMEOUT_MS, err);
    return child_is_to_blame(status) ? kp_context(err, status, "looking for %s", pattern) : status;
}

/* By their paths in the checkout. */
static kp_status find_executables(kp_strings *out, const builder *b, const char *pattern,
                                  kp_error *err)
{
    kp_str listing;
    KP_TRY(for_executables(b, pattern, "printf '%s\\0' \"$path\"", err));
    if (kp_file_read(&listing, b->arena, in_folder(b, LISTING), LISTING_LIMIT_BYTES, err) != KP_OK)
        return KP_FAILED;
    for (size_t at = 0; at < listing.size; at += strlen(listing.data + at) + 1)
        *KP_PUSH(b->arena, out) = listing.data + at;
    return KP_OK;
}

static kp_status wipe(const builder *b, kp_error *err)
{
    KP_TRY(kp_file_remove(in_folder(b, "stamp"), err));
    KP_TRY(kp_file_remove(b->side->checkout, err));
    return kp_file_remove(in_folder(b, "git"), err);
}

/* A program that the commit no longer builds must not be measured from an earlier one. */
static kp_status remove_old_programs(const builder *b, kp_error *err)
{
    const kp_suites *suites = &b->side->config.suites;
    for (size_t i = 0; i < suites->count; i++) {
        if (suites->items[i].each)
            KP_TRY(for_executables(b, suites->items[i].each, "command -p rm -f -- \"$path\"", err));
    }
    return KP_OK;
}

/* `*reused` says whether an earlier build is still there. */
static kp_status check_out(bool *reused, const builder *b, const char *recipe, kp_error *err)
{
    const job_side *side = b->side;
    const char *stamp_path = in_folder(b, "stamp");
    const char *stamp = kp_sprintf(b->arena, "%s %s\n", recipe, side->tree);
    kp_str last = {0};
    *reused = kp_file_read(&last, b->arena, stamp_path, strlen(stamp), err) == KP_OK &&
              kp_after(last.data, recipe);
    if (*reused && !kp_equal(last.data, stamp)) {
        kp_status status = remove_old_programs(b, err);
        if (status != KP_OK && !child_is_to_blame(status))
            return status;
        *reused = status == KP_OK;
    }
    if (*reused) {
        const char *last_tree = last.data + strlen(recipe) + 1;
        *reused = last.size == strlen(stamp) &&
                  trust_clear_checkout(
                      side->checkout, b->source->objects,
                      kp_str_copy(b->arena, (kp_str){last_tree, strlen(side->tree)}), side->tree);
    }
    /* Until the checkout ends, the folder has neither tree. */
    KP_TRY(kp_file_remove(stamp_path, err));

    repo_checkout_spec spec = {side->checkout, in_folder(b, "git"), side->commit, side->tree,
                               b->source->names};
    /* An interrupted job or a build may have left the folder in any state. */
    *reused = *reused && repo_checkout(b->source->objects, &spec, err) == KP_OK;
    if (!*reused) {
        KP_TRY(wipe(b, err));
        KP_TRY(repo_checkout(b->source->objects, &spec, err));
    }
    return kp_file_write(stamp_path, kp_str_of(stamp), 0644, err);
}

static kp_status run_build(const builder *b, kp_error *err)
{
    const job_side *side = b->side;
    if (!side->config.build)
        return KP_OK;
    child *process;
    child_spec spec = {.command = side->config.build,
                       .dir = side->checkout,
                       .env = &side->env,
                       .output = OUTPUT_LOGGED,
                       .watcher = b->request->watcher,
                       .box = side->box,
                       .with_network = b->request->build_network};
    KP_TRY(child_start(&process, b->arena, &spec, err));
    kp_status status = child_wait(process, side->config.build_timeout_ms, err);
    if (!child_is_to_blame(status))
        return status;
    bool may_lack_network = side->box && !spec.with_network && !process->passed_limit;
    kp_error_set(err, "the build %s%s", kp_strdup(b->arena, err->message),
                 may_lack_network
                     ? "\nBuilds have no network. If this one needs it, an administrator can allow "
                       "that: kernelpace project set NAME --build-network yes"
                     : "");
    return status;
}

static kp_status add_suite(kp_suites *suites, kp_arena *arena, kp_suite suite, kp_error *err)
{
    for (size_t i = 0; i < suites->count; i++)
        if (kp_equal(suites->items[i].name, suite.name))
            return kp_fail(err, KP_FAILED, "two suites are named \"%s\" (lines %zu and %zu of %s)",
                           suite.name, suites->items[i].line, suite.line, KP_CONFIG_FILE);
    *KP_PUSH(arena, suites) = suite;
    return KP_OK;
}

static kp_status expand_suites(kp_suites *out, const builder *b, kp_error *err)
{
    const kp_suites *written = &b->side->config.suites;
    for (size_t i = 0; i < written->count; i++) {
        kp_suite suite = written->items[i];
        if (!suite.each) {
            KP_TRY(add_suite(out, b->arena, suite, err));
            continue;
        }
        kp_strings paths = {0};
        KP_TRY(find_executables(&paths, b, suite.each, err));
        if (paths.count == 0)
            return kp_fail(err, KP_FAILED, "no executable fits %s (line %zu of %s)", suite.each,
                           suite.line, KP_CONFIG_FILE);
        for (size_t j = 0; j < paths.count; j++) {
            const char *path = paths.items[j], *slash = strrchr(path, '/');
            suite.name = slash ? slash + 1 : path;
            suite.run = kp_sprintf(b->arena, "./%s", child_quote(b->arena, path));
            KP_TRY(add_suite(out, b->arena, suite, err));
        }
    }
    return KP_OK;
}

static kp_status build(kp_run *run, const builder *b, const char *recipe, kp_error *err)
{
    const observer *watcher = b->request->watcher;
    int64_t started_ms = kp_monotonic_ms();
    bool reused;
    KP_TRY(check_out(&reused, b, recipe, err));
    observer_note(watcher, "building the %s, %.7s%s", kp_side_names[b->side->side], b->side->commit,
                  reused ? ", on the last build" : "");
    kp_status status = run_build(b, err);
    if (status == KP_FAILED && reused && b->request->retry_clean) {
        observer_note(watcher, "that failed; trying once more in a clean folder");
        KP_TRY(wipe(b, err));
        KP_TRY(check_out(&reused, b, recipe, err));
        status = run_build(b, err);
    }
    kp_suites suites = {0};
    if (status == KP_OK)
        status = expand_suites(&suites, b, err);
    if (child_is_to_blame(status)) {
        run->error = kp_strdup(b->arena, err->message);
        observer_note(watcher, "%.*s", (int)strcspn(run->error, "\n"), run->error);
        return KP_OK;
    }
    KP_TRY(status);
    b->side->suites = suites;
    observer_note(watcher, "built in %.1f s", (double)(kp_monotonic_ms() - started_ms) / 1e3);
    return KP_OK;
}

static kp_status enclose(const builder *b, const char *work_dir, kp_error *err)
{
    /* The rest of the mirror may name the remote, with a password. */
    const char *shared[] = {"include", "mirror.git/objects"};
    job_side *side = b->side;
    side->box = sandbox_for_side(b->arena, b->request->sandbox, side->folder, work_dir,
                                 &(kp_strings){shared, KP_COUNT(shared), KP_COUNT(shared)});
    if (!sandbox_disk_is_over(side->box))
        return KP_OK;
    observer_note(b->request->watcher,
                  "the last build and its cache are over the limit on disk, so both are removed");
    KP_TRY(wipe(b, err));
    return kp_file_remove(in_folder(b, "cache"), err);
}

kp_status side_build(job_side *side, kp_run *run, kp_arena *arena, const job_request *request,
                     const job_source *source, const char *work_dir, kp_error *err)
{
    builder b = {side, arena, request, source};
    side->checkout = in_folder(&b, "source");
    KP_TRY(kp_file_remove(in_folder(&b, "scratch"), err));
    KP_TRY(kp_folder_make(&side->scratch_dir, arena, in_folder(&b, "scratch"), 0755, err));

    const char *include_dir, *recipe;
    kp_properties compilers = {0};
    /* Again, as it now has its submodules and LFS files. */
    KP_TRY(trust_vet_tree(request, source->objects, side->side, side->tree, err));
    KP_TRY(provide_harness(&include_dir, arena, work_dir, err));
    KP_TRY(enclose(&b, work_dir, err));
    KP_TRY(set_environment(&b, include_dir, err));
    host_describe_compilers(&compilers, arena, &side->env, side->box);
    kp_properties_merge(&run->results.environment, arena, &compilers);
    KP_TRY(recipe_hash(&recipe, &b, &compilers, err));
    return build(run, &b, recipe, err);
}
