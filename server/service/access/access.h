/* Who is asking, about what, and whether they may. */
#pragma once

#include "server/service/access/people.h"
#include "server/store/jobs.h"
#include "server/store/projects.h"
#include "server/store/tokens.h"

typedef enum {
    ACCESS_ANYONE, /* The route checks what it must, even that its project exists. */
    ACCESS_READ,  /* Anyone on a public project; else admin, upload, read, or a person who reads. */
    ACCESS_WRITE, /* admin, or a person who may write to the repository */
    ACCESS_UPLOAD,       /* upload or admin */
    ACCESS_DESCRIBE,     /* upload, runner or admin */
    ACCESS_RUN,          /* runner or admin */
    ACCESS_ADMIN,        /* admin */
    ACCESS_SERVER_ADMIN, /* admin, and not of one project only */
} access_level;

typedef struct {
    access_level level;
    const char *secret;  /* The bearer token; may be NULL. */
    const char *session; /* The cookie, which counts without one; may be NULL. */
    const char *project; /* The project that the address names; may be NULL. */
    int64_t job_id;      /* The job that it names, or 0. */
    bool spans_projects; /* It lists what the asker may read. */
} access_request;

/* Each has the id 0 if there is none. A job brings its project. */
typedef struct {
    token token;
    person person;
    project project;
    job job;
} access_grant;

/* To someone who may not see a project, it looks the same as one that does not exist. */
KP_CHECKED kp_status access_check(access_grant *out, const service_call *call,
                                  access_request request, kp_error *err);
bool access_may_read_private(const token *holder);

/* ACCESS_ADMIN, ACCESS_WRITE or ACCESS_READ, for a project that the asker may read. */
access_level access_to(const access_grant *grant, int64_t project_id);

/* The grant's project; without one, all that the asker may read. */
project_scope access_scope(const access_grant *grant, kp_arena *arena);

/* Takes the name, role, project and temporary. The secret cannot be had again. */
KP_CHECKED kp_status token_issue(const char **out_secret, token *record, const service_call *call,
                                 kp_error *err);
/* A token for one attempt of one job, which has ACCESS_RUN there once its hash is stored with it.
 */
const char *token_for_job(const char **out_hash, const service_call *call);
KP_CHECKED kp_status token_page(token_list *out, const service_call *call, store_page page,
                                kp_error *err);
KP_CHECKED kp_status token_revoke(const service_call *call, int64_t id, kp_error *err);
/* Revokes the temporary tokens, and says whether any token is left. */
KP_CHECKED kp_status token_start_up(bool *out_any, const service_call *call, kp_error *err);

/* Gives the cookie's value. */
KP_CHECKED kp_status session_start(const char **out_secret, const service_call *call,
                                   const token *holder, kp_error *err);
KP_CHECKED kp_status session_end(const service_call *call, const char *secret, kp_error *err);
