/* An LFS object becomes a blob of ours, under refs/lfs/SHA256, so it is checked out as any file. */
#include "runner/git/lfs.h"

#include "core/base/crypto.h"
#include "runner/git/handles.h"

#include <git2/sys/repository.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { POINTER_LIMIT_BYTES = 1024, SHA256_DIGITS = 64 };
#define VERSION_LINE "version https://git-lfs.github.com/spec/v1\n"

/* NULL unless the entry is a file of less than `limit_bytes`, which is known without reading it. */
static const char *small_file(const repo *from, const git_index_entry *entry, size_t limit_bytes)
{
    git_odb *objects = NULL;
    git_blob *blob = NULL;
    git_object_t type;
    size_t size;
    const char *text = NULL;
    if (S_ISREG(entry->mode) && git_repository_odb(&objects, from->git) == 0 &&
        git_odb_read_header(&size, &type, objects, &entry->id) == 0 && size < limit_bytes &&
        git_blob_lookup(&blob, from->git, &entry->id) == 0)
        text = kp_str_copy(from->arena, (kp_str){git_blob_rawcontent(blob), size});
    git_blob_free(blob);
    git_odb_free(objects);
    return text;
}

/* False if the file is no pointer. A pointer that is broken, or needs an extension, has no hash. */
static bool read_pointer(repo_pointer *out, const repo *from, const git_index_entry *entry)
{
    const char *text = small_file(from, entry, POINTER_LIMIT_BYTES);
    if (!text || !kp_after(text, "version https://git-lfs.github.com/spec/"))
        return false;
    char hash[SHA256_DIGITS + 1], digits[20];
    *out = (repo_pointer){.path = kp_strdup(from->arena, entry->path)};
    if (sscanf(text, VERSION_LINE "oid sha256:%64[0-9a-f] size %19[0-9]", hash, digits) == 2 &&
        strlen(hash) == SHA256_DIGITS && kp_parse_int(&out->size_bytes, digits))
        out->sha256 = kp_strdup(from->arena, hash);
    return true;
}

static bool fits(kp_arena *arena, const char *path, const repo_pointer *pointer)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == pointer->size_bytes &&
           kp_equal(kp_sha256_file(arena, path, SIZE_MAX), pointer->sha256);
}

bool repo_is_smudged(const repo *user, const git_index_entry *entry)
{
    repo_pointer pointer;
    return read_pointer(&pointer, user, entry) && pointer.sha256 &&
           fits(user->arena, kp_sprintf(user->arena, "%s%s", repo_folder(user), entry->path),
                &pointer);
}

/* Most projects have no LFS, and are spared a look at each file's attributes. */
static bool mentions_lfs(const repo *from, git_index *index)
{
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        const char *text =
            kp_ends_with(entry->path, ".gitattributes") ? small_file(from, entry, SIZE_MAX) : NULL;
        if (text && strstr(text, "filter=lfs"))
            return true;
    }
    return false;
}

static int find_pointers(repo_pointers *out, const repo *ours, git_index *index)
{
    /* A handle of its own, whose attributes come from this index. */
    git_repository *view = NULL;
    int code = git_repository_open_bare(&view, git_repository_path(ours->git));
    if (code == 0)
        code = git_repository_set_index(view, index);
    for (size_t i = 0; code == 0 && i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        const char *filter = NULL;
        repo_pointer pointer;
        if (!read_pointer(&pointer, ours, entry))
            continue;
        code = git_attr_get(&filter, view, GIT_ATTR_CHECK_INDEX_ONLY | GIT_ATTR_CHECK_NO_SYSTEM,
                            entry->path, "filter");
        if (code == 0 && GIT_ATTR_HAS_VALUE(filter) && kp_equal(filter, "lfs"))
            *KP_PUSH(ours->arena, out) = pointer;
    }
    git_repository_free(view);
    return code;
}

kp_status repo_list_pointers(repo_pointers *out, repo *ours, const char *tree, kp_error *err)
{
    *out = (repo_pointers){0};
    git_index *index = NULL;
    int code = repo_index_of(&index, ours, tree);
    if (code == 0 && mentions_lfs(ours, index))
        code = find_pointers(out, ours, index);
    git_index_free(index);
    KP_TRY(repo_check(code, err, "look for LFS files"));
    for (size_t i = 0; i < out->count; i++)
        if (!out->items[i].sha256)
            return kp_fail(err, KP_FAILED, "the LFS pointer %s is broken, or needs an extension",
                           out->items[i].path);
    return KP_OK;
}

static const char *ref_of(const repo *ours, const repo_pointer *pointer)
{
    return kp_sprintf(ours->arena, "refs/lfs/%s", pointer->sha256);
}

const char *repo_find_lfs(repo *ours, const repo_pointer *pointer)
{
    git_oid id;
    int code = git_reference_name_to_id(&id, ours->git, ref_of(ours, pointer));
    return code == 0 ? repo_id_text(ours, &id) : NULL;
}

static kp_status import_file(repo *ours, const char *path, const repo_pointer *pointer,
                             kp_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return kp_fail_errno(err, "cannot read %s", path);
    git_odb *objects = NULL;
    git_odb_stream *stream = NULL;
    git_oid id;
    char chunk[65536];
    int code = git_repository_odb(&objects, ours->git);
    if (code == 0)
        code = git_odb_open_wstream(&stream, objects, (git_object_size_t)pointer->size_bytes,
                                    GIT_OBJECT_BLOB);
    for (size_t size; code == 0 && (size = fread(chunk, 1, sizeof chunk, file));)
        code = git_odb_stream_write(stream, chunk, size);
    if (code == 0)
        code = git_odb_stream_finalize_write(&id, stream);
    kp_status status = repo_check(code, err, "store the LFS file %s", pointer->path);
    git_odb_stream_free(stream);
    git_odb_free(objects);
    fclose(file);
    KP_TRY(status);
    return repo_set_ref(ours, ref_of(ours, pointer), repo_id_text(ours, &id), err);
}

kp_status repo_import_lfs(repo *ours, const repo *holder, const repo_pointer *pointer,
                          kp_error *err)
{
    kp_arena *arena = ours->arena;
    const char *hash = pointer->sha256, *store = repo_setting(holder, "lfs.storage");
    if (!store || *store != '/')
        store =
            kp_sprintf(arena, "%s%s", git_repository_commondir(holder->git), store ? store : "lfs");
    const char *places[] = {
        kp_sprintf(arena, "%s/objects/%.2s/%.2s/%s", store, hash, hash + 2, hash),
        kp_sprintf(arena, "%s%s", repo_folder(holder), pointer->path)};
    for (size_t i = 0; i < KP_COUNT(places); i++)
        if (fits(arena, places[i], pointer))
            return import_file(ours, places[i], pointer, err);
    return kp_fail(err, KP_NOT_FOUND, "there is no object for the LFS file %s", pointer->path);
}

kp_status repo_commit_pointers(const char **out_sha, repo *ours, const repo_pointers *pointers,
                               kp_error *err)
{
    repo_change change = {.ref = "refs/wanted", .message = "The LFS objects to fetch"};
    for (size_t i = 0; i < pointers->count; i++) {
        const repo_pointer *each = &pointers->items[i];
        const char *text = kp_sprintf(ours->arena, VERSION_LINE "oid sha256:%s\nsize %" PRId64 "\n",
                                      each->sha256, each->size_bytes);
        *KP_PUSH(ours->arena, &change.files) = (repo_file){each->sha256, kp_str_of(text)};
    }
    return repo_add_commit(out_sha, ours, &change, err);
}
