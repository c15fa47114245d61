#include "runner/daemon/handover.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/log.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A file is a line of JSON, then the end of the log that was not yet sent, then the results. */
#define SPOOL "/.spool"
#define SUFFIX ".job"

enum {
    SPOOLED_LIMIT_BYTES = 512 << 20,
    /* A server that takes our heartbeats for this long, and not the results, never will. */
    REFUSED_FOR_MS = 30 * 60000,
    /* For what is not ours to hand in: another server's, or a draft that a crash left. */
    STRAY_FOR_S = 7 * 86400,
};

static const char *path_of(const slot *self, kp_arena *arena, const kp_lease *lease)
{
    return kp_sprintf(arena, "%s" SPOOL "/%s" SUFFIX, self->work_dir,
                      slot_attempt_name(arena, lease));
}

static kp_status spool(const slot *self, kp_arena *arena, reporter *reports, kp_lease lease,
                       job_ending ending, kp_error *err)
{
    kp_str log = reporter_unsent(&lease.log_bytes, arena, reports);
    kp_writer file = kp_writer_new(arena);
    kp_write_object(&file, NULL);
    kp_write_string(&file, "server", self->options->server_url);
    kp_lease_write(&file, "lease", &lease);
    kp_write_optional(&file, "failure", ending.failure);
    kp_write_int(&file, "log_bytes", (int64_t)log.size);
    kp_write_object_end(&file);
    kp_buf_putc(&file.text, '\n');
    kp_buf_append(&file.text, log);
    if (!ending.failure)
        kp_buf_append(&file.text, ending.results);
    const char *folder = kp_sprintf(arena, "%s" SPOOL, self->work_dir);
    KP_TRY(kp_folder_make(&folder, arena, folder, 0700, err));
    return kp_file_write(path_of(self, arena, &lease), kp_buf_str(&file.text), 0600, err);
}

static kp_status send_with_retries(slot *self, reporter *reports, const kp_lease *lease,
                                   job_ending ending, kp_error *err)
{
    bool (*interrupted)(void) = self->options->interrupted;
    for (int64_t away_ms = kp_monotonic_ms();; slot_wait_for_server(self, err)) {
        reporter_flush(reports);
        kp_status status =
            ending.failure ? kp_api_fail(self->client, lease, ending.failure, err)
                           : kp_api_finish(self->client, lease, ending.results, interrupted, err);
        if (status != KP_UNAVAILABLE && status != KP_CANCELLED)
            return status;
        if (self->allocated || interrupted())
            return KP_UNAVAILABLE;
        if (!reporter_is_heard(reports))
            away_ms = kp_monotonic_ms();
        if (kp_monotonic_ms() - away_ms > REFUSED_FOR_MS)
            return KP_FAILED;
    }
}

static kp_status deliver(slot *self, kp_arena *arena, reporter *reports, const kp_lease *lease,
                         job_ending ending, kp_error *err)
{
    kp_status status = send_with_retries(self, reports, lease, ending, err);
    if (!ending.failure && status != KP_OK && status != KP_UNAVAILABLE &&
        !kp_api_lease_is_lost(status)) {
        ending.failure = kp_sprintf(arena, "the server did not take the results: %s", err->message);
        observer_note(reporter_observer(reports), "%s", ending.failure);
        status = send_with_retries(self, reports, lease, ending, err);
    }
    if (status == KP_UNAVAILABLE)
        return kp_context(err, status, "not handed in yet");
    kp_error kept;
    if (kp_file_remove(path_of(self, arena, lease), &kept) != KP_OK)
        kp_log_warning("%s", kept.message);
    return status == KP_OK && ending.failure ? kp_fail(err, KP_FAILED, "%s", ending.failure)
                                             : status;
}

kp_status handover_send(slot *self, kp_arena *arena, reporter *reports, const kp_lease *lease,
                        job_ending ending, kp_error *err)
{
    if (spool(self, arena, reports, *lease, ending, err) != KP_OK)
        kp_log_warning("%s, so the end of job %" PRId64 " is kept only in memory", err->message,
                       lease->job_id);
    return deliver(self, arena, reports, lease, ending, err);
}

bool handover_is_waiting(const slot *self, kp_arena *arena, const kp_lease *lease)
{
    return kp_file_exists(path_of(self, arena, lease));
}

typedef struct {
    const char *server_url;
    kp_lease lease;
    kp_str log;
    job_ending ending;
} spooled;

static kp_status read_spooled(spooled *out, kp_arena *arena, kp_str file, kp_error *err)
{
    const kp_json *header;
    size_t at = strcspn(file.data, "\n");
    KP_TRY(kp_json_parse(&header, arena, (kp_str){file.data, at++}, err));
    KP_TRY(kp_lease_read(&out->lease, kp_json_at(header, "lease"), err));
    kp_fields fields = kp_fields_of(header, err);
    out->server_url = kp_field_required(&fields, "server");
    out->ending.failure = kp_field_string(&fields, "failure", NULL);
    size_t log_bytes = (size_t)kp_field_int(&fields, "log_bytes", 0);
    KP_TRY(fields.status);
    if (at > file.size || log_bytes > file.size - at)
        return kp_fail(err, KP_INVALID, "it is cut short");
    out->log = (kp_str){file.data + at, log_bytes};
    out->ending.results = (kp_str){out->log.data + log_bytes, file.size - at - log_bytes};
    return KP_OK;
}

static void resume_one(slot *self, kp_arena *arena, const char *path)
{
    kp_error err;
    kp_str file;
    spooled *found = KP_NEW(arena, spooled, 1);
    if (kp_file_read(&file, arena, path, SPOOLED_LIMIT_BYTES, &err) != KP_OK)
        return;
    if (read_spooled(found, arena, file, &err) != KP_OK) {
        kp_log_warning("%s is damaged, so its job will run again: %s", path, err.message);
        remove(path);
        return;
    }
    if (!kp_equal(found->server_url, self->options->server_url))
        return;
    reporter *reports;
    kp_status status = slot_report(&reports, arena, self, &found->lease, &err);
    if (status == KP_OK) {
        const observer *watcher = reporter_observer(reports);
        watcher->log(watcher->context, found->log);
        status = deliver(self, arena, reports, &found->lease, found->ending, &err);
    }
    slot_log(self, &found->lease, status == KP_OK ? "handed in from the spool" : err.message);
}

void handover_resume(slot *self)
{
    kp_arena scratch = {0};
    DIR *folder = opendir(kp_sprintf(&scratch, "%s" SPOOL, self->work_dir));
    kp_arena_free(&scratch);
    if (!folder)
        return;
    for (const struct dirent *entry; !self->options->interrupted() && (entry = readdir(folder));) {
        const char *path = kp_sprintf(&scratch, "%s" SPOOL "/%s", self->work_dir, entry->d_name);
        if (kp_ends_with(path, SUFFIX))
            resume_one(self, &scratch, path);
        struct stat info;
        if (!self->options->interrupted() && lstat(path, &info) == 0 && S_ISREG(info.st_mode) &&
            kp_unix_ms() / 1000 - info.st_mtime > STRAY_FOR_S)
            remove(path);
        kp_arena_free(&scratch);
    }
    closedir(folder);
}
