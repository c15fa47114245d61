#include "server/service/service.h"

#include <time.h>

void service_init(service *out, store *db, int64_t lease_ms, int64_t runner_wait_ms)
{
    *out = (service){
        db, lease_ms, runner_wait_ms,
        .queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}};
    for (size_t i = 0; i < SESSION_LOCKS; i++)
        out->session_locks[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

kp_status service_read(store_txn **out, const service_call *call, kp_error *err)
{
    KP_TRY(store_read(out, call->service->db, call->arena, err));
    store_log_reads(*out, call->reads);
    return KP_OK;
}

kp_status service_write(store_txn **out, const service_call *call, kp_error *err)
{
    return store_write(out, call->service->db, call->arena, err);
}

void queue_announce(queue_signal *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->generation++;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

uint64_t queue_generation(queue_signal *queue)
{
    pthread_mutex_lock(&queue->lock);
    uint64_t generation = queue->generation;
    pthread_mutex_unlock(&queue->lock);
    return generation;
}

void queue_wait(queue_signal *queue, uint64_t generation, int64_t wait_s)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += wait_s;
    pthread_mutex_lock(&queue->lock);
    while (queue->generation == generation && !queue->closed &&
           pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    pthread_mutex_unlock(&queue->lock);
}

void queue_close(queue_signal *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}
