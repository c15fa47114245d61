#include "core/binaries/code_changes.h"

#include "core/binaries/names.h"
#include "core/binaries/outline.h"

#include <string.h>

/* In the order of how much is known against a function. */
typedef enum { UNRELATED, CALLS_A_CHANGE, CHANGED } standing;

typedef struct {
    kp_arena *arena;
    kp_outline outline;
    kp_map by_key;
    standing *standings;              /* Of the image's pieces. */
    KP_LIST(const kp_piece *) raised; /* Those whose users have yet to be looked at. */
} build;

/* nvcc's constructors name every kernel of their file, and launch none. */
static bool is_registration(const kp_piece *piece)
{
    return piece->kind == KP_FUNCTION && (strstr(piece->symbol, "__sti____cudaRegisterAll") ||
                                          strstr(piece->symbol, "__nv_cudaEntityRegisterCallback"));
}

static standing *standing_of(const build *b, const kp_piece *function)
{
    return &b->standings[function - b->outline.image.pieces.items];
}

static void raise_to(build *b, const kp_piece *function, standing least)
{
    if (*standing_of(b, function) >= least || is_registration(function))
        return;
    *standing_of(b, function) = least;
    *KP_PUSH(b->arena, &b->raised) = function;
}

/* Code may reach an object by an address just outside it, so a changed one cannot be laid on those
 * that name it. One that only this build has can be, unless other files may use it too. */
static kp_status compare_pieces(build *b, const build *other, kp_error *err)
{
    for (size_t i = 0; i < b->outline.pieces.count; i++) {
        const kp_piece *piece = b->outline.pieces.items[i];
        const kp_piece *twin = kp_map_get(&other->by_key, piece->key);
        if (twin && kp_equal(piece->hash, twin->hash))
            continue;
        bool is_new_and_private =
            piece->kind == KP_OBJECT && !twin && piece->uses.count && !piece->exported_as;
        if (piece->kind == KP_FUNCTION && !piece->is_resolver)
            raise_to(b, piece, CHANGED);
        else if (!is_new_and_private)
            return kp_fail(err, KP_INVALID, "it differs in %s",
                           kp_demangle(b->arena, piece->symbol));
    }
    return KP_OK;
}

/* A kernel has a function of its name on the host, whose address stands for it in a launch. */
static kp_status raise_launchers(build *b, const kp_piece *handle, const char *name, kp_error *err)
{
    bool is_traceable = !handle->exported_as && !b->outline.device.kernels_launch_kernels;
    raise_to(b, handle, CHANGED);
    for (size_t i = 0; is_traceable && i < handle->uses.count; i++) {
        const kp_piece *user = handle->uses.items[i].user;
        is_traceable = user->kind == KP_FUNCTION;
        if (is_traceable)
            raise_to(b, user, CHANGED);
    }
    return is_traceable
               ? KP_OK
               : kp_fail(err, KP_INVALID, "its kernel %s may be launched from anywhere", name);
}

static bool is_registered(const kp_piece *piece)
{
    for (size_t i = 0; piece->kind == KP_FUNCTION && i < piece->uses.count; i++)
        if (is_registration(piece->uses.items[i].user) && !piece->uses.items[i].is_branch)
            return true;
    return false;
}

/* They are matched by demangled names, since the host's symbol of a static kernel is another. */
static kp_status compare_kernels(build *b, const build *other, kp_error *err)
{
    const kp_device_code *device = &b->outline.device;
    kp_strings names = {0};
    kp_map changed = {0}, found = {0};
    for (size_t i = 0; i < device->kernels.count; i++) {
        const char *kernel = device->kernels.items[i];
        if (kp_equal(kp_device_code_hash(device, kernel),
                     kp_device_code_hash(&other->outline.device, kernel)))
            continue;
        const char *name = *KP_PUSH(b->arena, &names) = kp_demangle(b->arena, kernel);
        kp_map_put(&changed, b->arena, name, b);
    }
    for (size_t i = 0; names.count && i < b->outline.pieces.count; i++) {
        const kp_piece *piece = b->outline.pieces.items[i];
        const char *name = is_registered(piece) ? kp_demangle(b->arena, piece->symbol) : NULL;
        if (!name || !kp_map_get(&changed, name))
            continue;
        KP_TRY(raise_launchers(b, piece, name, err));
        kp_map_put(&found, b->arena, name, b);
    }
    for (size_t i = 0; i < names.count; i++)
        if (!kp_map_get(&found, names.items[i]))
            return kp_fail(err, KP_INVALID, "its kernel %s has no function on the host",
                           names.items[i]);
    return KP_OK;
}

/* A function that leads to a changed one and uses a variable may be a cache. It then spares all but
 * its first caller the changed function, and hands them the changed result. */
static void spread(build *b)
{
    while (b->raised.count) {
        const kp_piece *piece = b->raised.items[--b->raised.count];
        for (size_t i = 0; i < piece->uses.count; i++) {
            kp_use use = piece->uses.items[i];
            if (use.user->kind != KP_FUNCTION)
                continue;
            bool skips_its_start = use.is_inside && *standing_of(b, piece) == CHANGED;
            if (skips_its_start || use.is_branch || use.user->calls_once)
                raise_to(b, use.user,
                         skips_its_start || use.user->uses_variable ? CHANGED : CALLS_A_CHANGE);
        }
    }
}

static kp_status read_build(build *out, kp_arena *arena, kp_str file, kp_error *err)
{
    *out = (build){.arena = arena};
    KP_TRY(kp_outline_read(&out->outline, arena, file, err));
    for (size_t i = 0; i < out->outline.pieces.count; i++)
        kp_map_put(&out->by_key, arena, out->outline.pieces.items[i]->key,
                   out->outline.pieces.items[i]);
    out->standings = KP_NEW(arena, standing, out->outline.image.pieces.count + 1);
    return KP_OK;
}

static kp_status compare(kp_changed_functions out[KP_SIDES], kp_arena *arena, kp_arena *scratch,
                         const kp_str files[KP_SIDES], kp_error *err)
{
    build builds[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++)
        KP_TRY(read_build(&builds[side], scratch, files[side], err));
    for (kp_side side = 0; side < KP_SIDES; side++) {
        build *b = &builds[side];
        KP_TRY(compare_pieces(b, &builds[kp_other(side)], err));
        KP_TRY(compare_kernels(b, &builds[kp_other(side)], err));
        spread(b);
        for (size_t i = 0; i < b->outline.image.pieces.count; i++) {
            const kp_piece *piece = &b->outline.image.pieces.items[i];
            if (b->standings[i] == CHANGED)
                *KP_PUSH(arena, &out[side]) = (kp_changed_function){
                    piece->address, kp_strdup(arena, kp_demangle(scratch, piece->symbol))};
        }
    }
    /* Then moving things was the point of the change, as with a flag for alignment. */
    if (out[KP_BASE].count + out[KP_HEAD].count == 0)
        return kp_fail(err, KP_INVALID, "it differs, but in no function");
    return KP_OK;
}

kp_status kp_code_compare(kp_changed_functions out[KP_SIDES], kp_arena *arena,
                          const kp_str files[KP_SIDES], kp_error *err)
{
    out[KP_BASE] = out[KP_HEAD] = (kp_changed_functions){0};
    kp_arena scratch = {0};
    kp_status status = compare(out, arena, &scratch, files, err);
    kp_arena_free(&scratch);
    return status;
}

static kp_status compare_only_kernels(kp_strings *symbols, kp_arena *arena, kp_arena *scratch,
                                      const kp_str files[KP_SIDES], kp_error *err)
{
    build builds[KP_SIDES];
    size_t known = symbols->count;
    for (kp_side side = 0; side < KP_SIDES; side++)
        KP_TRY(read_build(&builds[side], scratch, files[side], err));
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const kp_device_code *own = &builds[side].outline.device;
        const kp_device_code *other = &builds[kp_other(side)].outline.device;
        KP_TRY(compare_pieces(&builds[side], &builds[kp_other(side)], err));
        if (builds[side].raised.count || own->kernels_launch_kernels)
            return kp_fail(err, KP_INVALID, "it differs in what launches its kernels");
        for (size_t i = 0; i < own->kernels.count; i++) {
            const char *kernel = own->kernels.items[i];
            if (!kp_equal(kp_device_code_hash(own, kernel), kp_device_code_hash(other, kernel)))
                *KP_PUSH(arena, symbols) = kp_strdup(arena, kernel);
        }
    }
    return symbols->count > known ? KP_OK : kp_fail(err, KP_INVALID, "it differs in no kernel");
}

kp_status kp_code_compare_kernels(kp_strings *symbols, kp_arena *arena,
                                  const kp_str files[KP_SIDES], kp_error *err)
{
    kp_arena scratch = {0};
    kp_status status = compare_only_kernels(symbols, arena, &scratch, files, err);
    kp_arena_free(&scratch);
    return status;
}
