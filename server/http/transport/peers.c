#include "server/http/transport/peers.h"

#include <stdlib.h>
#include <sys/socket.h>

enum { HEAD_START_OF_THE_KNOWN_MS = 60000 };

typedef enum { PEER_AWAITED, PEER_RESTING, PEER_SERVED } peer_state;

struct peer {
    peers *all;
    peer *next;
    int fd;
    bool is_cut;
    peer_state state;
    int64_t deadline_ms;
    int64_t rank_ms; /* The lowest is displaced first. */
};

static bool can_be_cut(const peer *self)
{
    return self->state != PEER_SERVED && !self->is_cut;
}

static void cut(peer *self, uint64_t *count)
{
    shutdown(self->fd, SHUT_RDWR);
    self->is_cut = true;
    *count += self->state != PEER_RESTING;
}

static void displace_one(peers *all)
{
    peer *chosen = NULL;
    for (peer *at = all->first; at; at = at->next)
        if (can_be_cut(at) && (!chosen || at->rank_ms <= chosen->rank_ms))
            chosen = at;
    if (chosen)
        cut(chosen, &all->counts.displaced);
}

peer *peer_add(peers *all, int fd, int64_t now_ms)
{
    peer *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    pthread_mutex_lock(&all->lock);
    if (all->counts.open++ >= PEERS_CROWD)
        displace_one(all);
    *self = (peer){all, all->first, fd, .deadline_ms = now_ms + PEER_TIMEOUT_MS, .rank_ms = now_ms};
    all->first = self;
    pthread_mutex_unlock(&all->lock);
    return self;
}

void peer_remove(peer *self)
{
    peers *all = self->all;
    pthread_mutex_lock(&all->lock);
    peer **link = &all->first;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    all->counts.open--;
    pthread_mutex_unlock(&all->lock);
    free(self);
}

static void change(peer *self, peer_state state, int64_t deadline_ms, int64_t rank_ms)
{
    pthread_mutex_lock(&self->all->lock);
    self->state = state;
    self->deadline_ms = deadline_ms;
    self->rank_ms = rank_ms;
    pthread_mutex_unlock(&self->all->lock);
}

void peer_serve(peer *self)
{
    change(self, PEER_SERVED, 0, 0);
}

void peer_await(peer *self, size_t reply_bytes, bool known, int64_t now_ms)
{
    change(self, PEER_AWAITED,
           now_ms + PEER_TIMEOUT_MS + (int64_t)(reply_bytes / PEER_LEAST_BYTES_A_MS),
           now_ms + (known ? HEAD_START_OF_THE_KNOWN_MS : 0));
}

void peer_progress(peer *self, size_t bytes, int64_t now_ms)
{
    pthread_mutex_lock(&self->all->lock);
    self->deadline_ms += (int64_t)(bytes / PEER_LEAST_BYTES_A_MS);
    if (self->deadline_ms > now_ms + PEER_TIMEOUT_MS)
        self->deadline_ms = now_ms + PEER_TIMEOUT_MS;
    pthread_mutex_unlock(&self->all->lock);
}

void peer_rest(peer *self, int64_t now_ms)
{
    change(self, PEER_RESTING, now_ms + PEER_IDLE_MS, now_ms);
}

void peer_wake(peer *self, int64_t now_ms)
{
    pthread_mutex_lock(&self->all->lock);
    bool rested = self->state == PEER_RESTING;
    pthread_mutex_unlock(&self->all->lock);
    if (rested)
        peer_await(self, 0, false, now_ms);
}

void peers_sweep(peers *all, int64_t now_ms)
{
    pthread_mutex_lock(&all->lock);
    for (peer *at = all->first; at; at = at->next)
        if (can_be_cut(at) && now_ms > at->deadline_ms)
            cut(at, &all->counts.too_slow);
    pthread_mutex_unlock(&all->lock);
}

peer_counts peers_count(peers *all)
{
    pthread_mutex_lock(&all->lock);
    peer_counts counts = all->counts;
    pthread_mutex_unlock(&all->lock);
    return counts;
}
