#include "core/model/job.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const kp_job_kind_names[] = {"pair", "bisect", "list", "single", "check", NULL};
const char *const kp_sparing_names[] = {"nothing", "suites", "benchmarks", NULL};

/* Of the project's name that starts the text; 0 if none does. */
static size_t name_size(const char *text)
{
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) ||
           (size && (text[size] == '.' || text[size] == '_' || text[size] == '-')))
        size++;
    return size <= 100 ? size : 0;
}

static bool is_project_key(const char *key)
{
    size_t size = name_size(key);
    size_t digits = key[size] == '~' ? strspn(key + size + 1, "0123456789") : 0;
    return size && !key[digits ? size + 1 + digits : size];
}

void kp_lease_write(kp_writer *writer, const char *key, const kp_lease *lease)
{
    kp_write_object(writer, key);
    kp_write_int(writer, "id", lease->job_id);
    kp_write_int(writer, "attempt", lease->attempt);
    kp_write_int(writer, "lease_ms", lease->lease_ms);
    kp_write_int(writer, "log_bytes", lease->log_bytes);
    kp_write_string(writer, "token", lease->token);
    kp_write_string(writer, "project", lease->project);
    kp_write_string(writer, "project_key", lease->project_key);
    kp_write_string(writer, "repository", lease->repository);
    kp_write_string(writer, "base", lease->spec.base);
    kp_write_string(writer, "head", lease->spec.head);
    kp_write_string(writer, "base_branch", lease->spec.base_branch);
    kp_write_string(writer, "head_branch", lease->spec.head_branch);
    kp_write_string(writer, "fetch_ref", lease->spec.fetch_ref);
    kp_write_bool(writer, "merge_base", lease->spec.merge_base);
    kp_write_bool(writer, "untrusted", lease->spec.untrusted);
    kp_write_int(writer, "pull", lease->pull);
    kp_write_bool(writer, "build_network", lease->build_network);
    kp_write_string(writer, "filter", lease->spec.filter);
    kp_write_string(writer, "sparing", kp_sparing_names[lease->spec.sparing]);
    kp_write_string(writer, "kind", kp_job_kind_names[lease->spec.kind]);
    kp_id_write(writer, "benchmark", lease->spec.only);
    kp_write_string(writer, "config_from", lease->spec.config_from);
    kp_write_int(writer, "commits", lease->spec.commits);
    kp_write_int(writer, "every", lease->spec.every);
    kp_write_object_end(writer);
}

kp_status kp_lease_read(kp_lease *out, const kp_json *object, kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    *out = (kp_lease){0};
    out->job_id = kp_field_int(&fields, "id", 0);
    out->attempt = kp_field_int(&fields, "attempt", 0);
    out->lease_ms = kp_field_int(&fields, "lease_ms", 0);
    out->log_bytes = kp_field_int(&fields, "log_bytes", 0);
    out->token = kp_field_required(&fields, "token");
    out->project = kp_field_required(&fields, "project");
    out->project_key = kp_field_string(&fields, "project_key", out->project);
    out->repository = kp_field_string(&fields, "repository", NULL);
    out->spec.base = kp_field_string(&fields, "base", NULL);
    out->spec.head = kp_field_required(&fields, "head");
    out->spec.base_branch = kp_field_string(&fields, "base_branch", NULL);
    out->spec.head_branch = kp_field_string(&fields, "head_branch", NULL);
    out->spec.fetch_ref = kp_field_string(&fields, "fetch_ref", NULL);
    out->spec.merge_base = kp_field_bool(&fields, "merge_base", false);
    out->spec.untrusted = kp_field_bool(&fields, "untrusted", true);
    out->pull = kp_field_int(&fields, "pull", 0);
    out->build_network = kp_field_bool(&fields, "build_network", false);
    out->spec.filter = kp_field_string(&fields, "filter", NULL);
    out->spec.sparing = kp_field_choice(&fields, "sparing", kp_sparing_names, KP_SPARE_NOTHING);
    out->spec.kind = kp_field_choice(&fields, "kind", kp_job_kind_names, KP_JOB_PAIR);
    out->spec.only = kp_id_read(&fields, "benchmark");
    out->spec.config_from = kp_field_string(&fields, "config_from", NULL);
    out->spec.commits = kp_field_int(&fields, "commits", 0);
    out->spec.every = kp_field_int(&fields, "every", 0);
    if (!kp_is_project_name(out->project))
        kp_fields_fail(&fields, "\"%s\" is no project name", out->project);
    if (!is_project_key(out->project_key))
        kp_fields_fail(&fields, "\"%s\" is no project key", out->project_key);
    return fields.status;
}

void kp_progress_write(kp_writer *writer, const char *key, const kp_progress *progress)
{
    kp_write_object(writer, key);
    kp_write_string(writer, "phase", progress->phase);
    kp_write_number(writer, "fraction", progress->fraction);
    kp_write_object_end(writer);
}

kp_status kp_progress_read(kp_progress *out, const kp_json *object, kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    snprintf(out->phase, sizeof out->phase, "%s", kp_field_string(&fields, "phase", ""));
    out->fraction = fmin(1, fmax(0, kp_field_number(&fields, "fraction", 0)));
    return fields.status;
}

bool kp_is_project_name(const char *name)
{
    size_t size = name_size(name);
    return size && !name[size];
}
