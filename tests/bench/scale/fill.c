/* Adds a project with a made-up past to a server's database.
 * Usage: bench_fill DATABASE PROJECT COMMITS BENCHMARKS */
#include "tests/bench/scale/years.h"

#include <stdio.h>

static kp_status fill(kp_arena *arena, const char *path, years_plan plan, kp_error *err)
{
    store *db;
    service backend;
    int64_t project_id;
    KP_TRY(store_open(&db, arena, path, err));
    service_init(&backend, db, 0, 0);
    return years_fill(&project_id, &backend, plan, err);
}

int main(int argc, char **argv)
{
    int64_t commits, benchmarks;
    if (argc != 5 || !kp_parse_int(&commits, argv[3]) || !kp_parse_int(&benchmarks, argv[4]) ||
        benchmarks < 1) {
        fputs("usage: bench_fill DATABASE PROJECT COMMITS BENCHMARKS\n", stderr);
        return 2;
    }
    kp_arena arena = {0};
    kp_error err;
    kp_status status =
        fill(&arena, argv[1], (years_plan){argv[2], commits, (size_t)benchmarks}, &err);
    if (status != KP_OK)
        fprintf(stderr, "bench_fill: %s\n", err.message);
    kp_arena_free(&arena);
    return status != KP_OK;
}
