#include "runner/workspace/side.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "runner/probe/host.h"
#include "runner/sandbox/child.h"
#include "runner/workspace/compiler_cache.h"
#include "runner/workspace/home.h"
#include "runner/workspace/kept_build.h"
#include "runner/workspace/suites.h"
#include "runner/workspace/trust.h"

#include <string.h>

/* Has kernelpace.h. */
extern const kp_embedded_file harness_files[];

typedef struct {
    job_side *side;
    kp_run *run;
    kp_arena *arena;
    const job_request *request;
    const job_source *source;
} builder;

static const char *in_folder(const builder *b, const char *name)
{
    return kp_sprintf(b->arena, "%s%s", b->side->folder, name);
}

/* The file is left alone if it is right, as ccache does not trust a header that was just written.
 */
static kp_status provide_harness(kp_arena *arena, const char *work_dir, kp_error *err)
{
    const char *folder;
    KP_TRY(kp_folder_make(&folder, arena, kp_sprintf(arena, "%s/include", work_dir), 0755, err));
    const char *path = kp_sprintf(arena, "%s/kernelpace.h", folder);
    kp_str ours = kp_embedded_find(harness_files, "kernelpace.h"), there;
    if (kp_file_read(&there, arena, path, ours.size, err) == KP_OK && there.size == ours.size &&
        memcmp(there.data, ours.data, ours.size) == 0)
        return KP_OK;
    return kp_file_write(path, ours, 0644, err);
}

static const char *shared_path(kp_arena *arena, const job_side *side, const char *name)
{
    return sandbox_inside(arena, side->box, kp_sprintf(arena, "%s/%s", side->work_dir, name));
}

/* A stranger's build only reads the shared cache, and with no sandbox to see to that, not even so.
 */
static void choose_compiler_cache(kp_properties *env, kp_arena *arena, const job_side *side,
                                  const char *own_cache)
{
    if (!side->trusted && !side->box) {
        kp_properties_set(env, arena, "CCACHE_DIR", kp_sprintf(arena, "%s/ccache", own_cache));
        return;
    }
    if (kp_properties_get(env, "CCACHE_DIR"))
        return;
    kp_properties_set(env, arena, "CCACHE_DIR", shared_path(arena, side, COMPILER_CACHE_FOLDER));
}

kp_properties side_environment(kp_arena *arena, const job_side *side, const job_request *request,
                               const kp_properties *written)
{
    /* These are searched after every -I, so a project's own copy of the harness wins. */
    static const char *const include_paths[] = {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
    static const kp_property caches[] = {
        {"CPM_SOURCE_CACHE", "cpm"},    {"CUDA_CACHE_PATH", "cuda"},
        {"CUPY_CACHE_DIR", "cupy"},     {"JAX_COMPILATION_CACHE_DIR", "jax"},
        {"TRITON_CACHE_DIR", "triton"}, {"TORCHINDUCTOR_CACHE_DIR", "inductor"},
    };
    /* Or each process tunes again, and compiles again what took JAX under a second. */
    static const kp_property cache_settings[] = {
        {"TRITON_CACHE_AUTOTUNING", "1"},
        {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0"},
    };
    const sandbox *box = side->box;
    const char *cache = sandbox_inside(arena, box, kp_sprintf(arena, "%scache", side->folder));
    const char *include_dir = shared_path(arena, side, "include");
    kp_properties env = box ? (kp_properties){0} : child_environment(arena);
    if (box)
        kp_properties_merge(&env, arena, &box->env);
    else
        home_use(&env, arena, side);
    kp_properties_set(&env, arena, "KERNELPACE_SEED", "1");
    kp_properties_merge(&env, arena, written);
    kp_properties_merge(&env, arena, &request->setups[side->side].env);
    for (size_t i = 0; i < KP_COUNT(include_paths); i++) {
        const char *theirs = kp_properties_get(&env, include_paths[i]);
        kp_properties_set(&env, arena, include_paths[i],
                          theirs && *theirs ? kp_sprintf(arena, "%s:%s", theirs, include_dir)
                                            : include_dir);
    }
    for (size_t i = 0; i < KP_COUNT(caches); i++)
        if (!kp_properties_get(&env, caches[i].key))
            kp_properties_set(&env, arena, caches[i].key,
                              kp_sprintf(arena, "%s/%s", cache, caches[i].value));
    for (size_t i = 0; i < KP_COUNT(cache_settings); i++)
        if (!kp_properties_get(&env, cache_settings[i].key))
            kp_properties_set(&env, arena, cache_settings[i].key, cache_settings[i].value);
    choose_compiler_cache(&env, arena, side, cache);
    kp_properties_set(&env, arena, "PWD", sandbox_inside(arena, box, side->checkout));
    kp_properties_set(&env, arena, "KERNELPACE_CACHE", cache);
    kp_properties_set(&env, arena, "KERNELPACE_FILTER", request->spec.filter);
    if (request->gpu)
        kp_properties_set(&env, arena, "CUDA_VISIBLE_DEVICES", gpu_uuid(request->gpu));
    return env;
}

/* What a build can find out about this machine, and then build for. */
static const char *describe_target(const builder *b, const kp_properties *compilers)
{
    static const char *const keys[] = {"cpu.model", "gpu.name", "gpu.compute_capability"};
    kp_writer target = kp_writer_new(b->arena);
    kp_properties_write(&target, NULL, compilers);
    for (size_t i = 0; i < KP_COUNT(keys); i++)
        kp_write_string(&target, NULL, kp_properties_get(&b->run->results.environment, keys[i]));
    return kp_buf_text(&target.text);
}

static bool missed_the_network(const child *process)
{
    static const char *const signs[] = {"could not resolve",
                                        "couldn't resolve",
                                        "unable to resolve",
                                        "name resolution",
                                        "name or service not known",
                                        "failed to lookup",
                                        "network is unreachable",
                                        "connection refused",
                                        "failed to connect",
                                        "couldn't connect",
                                        "getaddrinfo",
                                        "dial tcp",
                                        "failed to download",
                                        "download failed",
                                        "failed to clone",
                                        "failed to fetch",
                                        "unknownhost",
                                        NULL};
    return child_has_said(process, signs);
}

static kp_status run_build(const builder *b, const char *target, kp_error *err)
{
    const job_side *side = b->side;
    const observer *watcher = b->request->watcher;
    if (!side->config.build)
        return KP_OK;
    kp_properties env;
    KP_TRY(compiler_cache_environment(&env, b->arena, side, target, watcher, err));
    child *process;
    child_spec spec = {.command = side->config.build,
                       .strict = true,
                       .dir = side->checkout,
                       .env = &env,
                       .output = OUTPUT_LOGGED,
                       .watcher = watcher,
                       .box = side->box,
                       .with_network = b->request->build_network};
    KP_TRY(child_start(&process, b->arena, &spec, err));
    kp_status status = child_wait(process, side->config.build_timeout_ms, err);
    if (!child_is_to_blame(status))
        return status;
    bool wanted_network = missed_the_network(process),
         has_network = !side->box || spec.with_network;
    kp_error_set(err, "the build %s%s", kp_strdup(b->arena, err->message),
                 wanted_network && !has_network
                     ? "\nBuilds have no network. If this one needs it, an administrator can allow "
                       "that: kernelpace project set NAME --build-network yes"
                     : "");
    b->run->unavailable = process->lacked != LACKED_NOTHING || (wanted_network && has_network);
    /* In a sandbox, the disk that filled may be the build's own /tmp. */
    if (side->side == KP_HEAD && process->lacked == LACKED_DISK && !side->box)
        return kp_context(err, KP_UNAVAILABLE, "the disk is full");
    return status;
}

static kp_status build(const builder *b, const char *target, kp_error *err)
{
    job_side *side = b->side;
    const observer *watcher = b->request->watcher;
    const char *name = kp_side_names[side->side];
    const char *key = kept_build_key(b->arena, side, target, b->request->build_network);
    repo_checkout_spec spec = {side->checkout, in_folder(b, "git"), side->commit, side->tree,
                               b->source->names};
    int64_t started_ms = kp_monotonic_ms();
    bool is_kept = kept_build_restore(side, key);
    kp_status status = KP_OK;
    if (is_kept) {
        observer_note(watcher, "the %s, %.7s, is built already", name, side->commit);
        KP_TRY(repo_describe_checkout(b->source->objects, &spec, err));
    } else {
        observer_note(watcher, "building the %s, %.7s", name, side->commit);
        KP_TRY(kept_build_remove(side, b->arena, err));
        KP_TRY(repo_checkout(b->source->objects, &spec, err));
        status = run_build(b, target, err);
    }
    kp_suites suites = {0};
    if (status == KP_OK)
        status = suites_expand(&suites, b->arena, side, watcher, err);
    if (child_is_to_blame(status)) {
        b->run->error = kp_strdup(b->arena, err->message);
        observer_note(watcher, "%.*s", (int)strcspn(b->run->error, "\n"), b->run->error);
        return KP_OK;
    }
    KP_TRY(status);
    side->suites = suites;
    if (!is_kept) {
        kept_build_save(side, key);
        observer_note(watcher, "built in %.1f s", (double)(kp_monotonic_ms() - started_ms) / 1e3);
    }
    return KP_OK;
}

static kp_status open_sandbox(const builder *b, kp_error *err)
{
    /* The rest of the mirror may name the remote, with a password. */
    const char *shared[] = {"include", "mirror.git/objects", COMPILER_CACHE_SCRIPT,
                            COMPILER_CACHE_FOLDER};
    job_side *side = b->side;
    side->box = sandbox_for_side(b->arena, b->request->sandbox, side->folder, side->work_dir,
                                 &(kp_strings){shared, KP_COUNT(shared), KP_COUNT(shared)});
    if (side->box && side->trusted)
        sandbox_share_writable(side->box, b->arena, side->work_dir, COMPILER_CACHE_FOLDER);
    if (!sandbox_disk_is_over(side->box))
        return KP_OK;
    observer_note(b->request->watcher,
                  "the last build and its cache are over the limit on disk, so both are removed");
    KP_TRY(kept_build_remove(side, b->arena, err));
    return kp_file_remove(in_folder(b, "cache"), err);
}

kp_status side_build(job_side *side, kp_run *run, kp_arena *arena, const job_request *request,
                     const job_source *source, kp_error *err)
{
    builder b = {side, run, arena, request, source};
    const char *cache;
    side->suites = (kp_suites){0};
    side->checkout = in_folder(&b, "source");
    KP_TRY(kp_file_remove(in_folder(&b, "scratch"), err));
    KP_TRY(kp_folder_make(&side->scratch_dir, arena, in_folder(&b, "scratch"), 0755, err));
    /* Again, as it now has its submodules and LFS files. */
    KP_TRY(trust_vet_tree(request, source->objects, side->side, side->tree, err));
    KP_TRY(provide_harness(arena, side->work_dir, err));
    KP_TRY(compiler_cache_provide(arena, side->work_dir, err));
    KP_TRY(open_sandbox(&b, err));
    KP_TRY(kp_folder_make(&cache, arena, in_folder(&b, "cache"), 0755, err));
    if (!side->box)
        KP_TRY(home_provide(arena, side, err));
    side->env = side_environment(arena, side, request, &side->config.env);
    if (request->setups[side->side].build)
        side->config.build = request->setups[side->side].build;

    kp_properties compilers = {0};
    host_describe_compilers(&compilers, arena, &side->env, side->box);
    kp_properties_merge(&run->results.environment, arena, &compilers);
    return build(&b, describe_target(&b, &compilers), err);
}
