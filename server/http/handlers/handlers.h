/* Every handler, by file. routes.c says which address each one serves, and to whom. */
#pragma once

#include "server/http/transport/exchange.h"
#include "server/service/history/history.h"

/* projects.c */
http_handler handle_project_create, handle_project_change, handle_project_get, handle_project_list;

/* housekeeping.c */
http_handler handle_project_delete, handle_runs_delete, handle_benchmark_rename, handle_export,
    handle_import, handle_compact;

/* sign_in.c */
http_handler handle_oauth_app_create, handle_oauth_app_delete, handle_sign_in,
    handle_sign_in_callback;
/* The member "forges": the applications, without their secrets. */
KP_CHECKED kp_status http_write_oauth_apps(kp_writer *writer, http_exchange *x, kp_error *err);

/* webhooks.c */
http_handler handle_webhook, handle_delivery_list;

/* backup.c */
http_handler handle_backup;

/* badge.c */
http_handler handle_badge;

/* benchmarks.c */
http_handler handle_benchmark_list, handle_archive, handle_trends;

/* history.c */
/* `branch`, `testbed`, `since` and `until`. */
history_window http_query_window(const http_exchange *x);
/* Opens the reply, with the window's branch and testbeds. */
kp_writer http_start_window_reply(const http_exchange *x, const history_window *window);
void http_write_differences(kp_writer *writer, const char *key, const kp_differences *fields);
http_handler handle_history, handle_history_sources, handle_change_points;

/* uploads.c */
http_handler handle_upload, handle_commit;

/* ci_jobs.c */
http_handler handle_ci_job_start;

/* tokens.c */
http_handler handle_token_create, handle_token_list, handle_token_revoke;
http_handler handle_session_get, handle_session_start, handle_session_end;

/* jobs.c */
http_handler handle_job_create, handle_job_get, handle_job_list, handle_job_log, handle_job_approve,
    handle_job_cancel, handle_job_retry;
kp_status http_reply_job(http_exchange *x, unsigned code, const job *record);
void http_write_job(kp_writer *writer, const char *key, const job *record);
int64_t http_write_listed_job(kp_writer *writer, const http_exchange *x, const void *item);

/* backfill.c */
http_handler handle_backfill_start, handle_backfill_cancel;

/* fleet.c */
http_handler handle_queue, handle_runner_list;

/* overview.c */
http_handler handle_pull_list, handle_verdict_list, handle_ref_list, handle_evidence;

/* reports.c */
http_handler handle_job_report, handle_job_results, handle_pull_report, handle_compare;

/* acknowledgements.c */
http_handler handle_acknowledge, handle_withdraw, handle_withdraw_many;

/* leases.c */
http_handler handle_claim, handle_heartbeat, handle_log_append, handle_finish, handle_fail,
    handle_release;

/* pages.c */
http_handler handle_page, handle_unknown_page, handle_asset, handle_openapi;

/* monitoring.c */
http_handler handle_health, handle_metrics;
