#include "server/http/transport/lanes.h"

/* Together they stay well below the listener's connections, so that there is room for the rest. */
const lane_rule lane_rules[LANE_COUNT] = {
    [LANE_READ] = {"read", 4, 128},   [LANE_UPLOAD] = {"upload", 2, 64},
    [LANE_LARGE] = {"large", 1, 32},  [LANE_WEBHOOK] = {"webhook", 4, 64},
    [LANE_CLAIM] = {"claim", 256, 0},
};

struct lane_waiter {
    struct lane_waiter *next;
    pthread_cond_t called;
    bool may_enter;
};

static void wait_in_line(lanes *self, lane_kind kind)
{
    struct lane_waiter me = {.called = PTHREAD_COND_INITIALIZER}, **end = &self->first[kind];
    while (*end)
        end = &(*end)->next;
    *end = &me;
    self->loads[kind].waiting++;
    while (!me.may_enter)
        pthread_cond_wait(&me.called, &self->lock);
    pthread_cond_destroy(&me.called);
} /* NOLINT(clang-analyzer-core.StackAddressEscape): lane_leave has unlinked it */

kp_status lane_enter(lanes *self, lane_kind kind, kp_error *err)
{
    if (kind == LANE_NONE)
        return KP_OK;
    const lane_rule *rule = &lane_rules[kind];
    kp_status status = KP_OK;
    pthread_mutex_lock(&self->lock);
    if (self->loads[kind].inside < rule->most_inside)
        self->loads[kind].inside++;
    else if (self->loads[kind].waiting < rule->most_waiting)
        wait_in_line(self, kind);
    else
        status = kp_fail(err, KP_UNAVAILABLE, "the server has too many %s requests; try again",
                         rule->name);
    pthread_mutex_unlock(&self->lock);
    return status;
}

void lane_leave(lanes *self, lane_kind kind)
{
    if (kind == LANE_NONE)
        return;
    pthread_mutex_lock(&self->lock);
    struct lane_waiter *next = self->first[kind];
    if (next) { /* The place is handed over, so that no newcomer slips in. */
        self->first[kind] = next->next;
        self->loads[kind].waiting--;
        next->may_enter = true;
        pthread_cond_signal(&next->called);
    } else {
        self->loads[kind].inside--;
    }
    pthread_mutex_unlock(&self->lock);
}

lane_load lane_load_now(lanes *self, lane_kind kind)
{
    pthread_mutex_lock(&self->lock);
    lane_load load = self->loads[kind];
    pthread_mutex_unlock(&self->lock);
    return load;
}
