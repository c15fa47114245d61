#include "server/http/transport/request_counter.h"

const double duration_bounds_s[DURATION_BUCKETS] = {0.005, 0.025, 0.1, 0.25, 0.5,
                                                    1,     2.5,   5,   10,   30};

void request_counter_add(request_counter *self, const http_route *route, unsigned code,
                         lane_kind lane, double took_s)
{
    request_counts *all = &self->counts;
    pthread_mutex_lock(&self->lock);
    size_t at = 0;
    while (at < all->outcome_count &&
           (all->outcomes[at].route != route || all->outcomes[at].code != code))
        at++;
    if (at < MOST_REQUEST_OUTCOMES) {
        all->outcome_count += at == all->outcome_count;
        all->outcomes[at].route = route;
        all->outcomes[at].code = code;
        all->outcomes[at].count++;
    }
    for (size_t i = 0; i < DURATION_BUCKETS; i++)
        all->durations[lane].within[i] += took_s <= duration_bounds_s[i];
    all->durations[lane].count++;
    all->durations[lane].sum_s += took_s;
    pthread_mutex_unlock(&self->lock);
}

void request_counter_copy(request_counts *out, request_counter *self)
{
    pthread_mutex_lock(&self->lock);
    *out = self->counts;
    pthread_mutex_unlock(&self->lock);
}
