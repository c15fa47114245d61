#include "server/forge/etags.h"

enum { MOST_REPLIES = 16, LARGEST_REPLY_BYTES = 4 << 20 };

typedef struct {
    kp_arena *arena;
    const char *url, *etag, *link;
    kp_str body;
    uint64_t used;
} kept_reply;

struct etags {
    kept_reply replies[MOST_REPLIES];
    uint64_t uses;
};

etags *etags_new(kp_arena *arena)
{
    etags *kept = KP_NEW(arena, etags, 1);
    for (size_t i = 0; i < MOST_REPLIES; i++)
        kept->replies[i].arena = kp_arena_nested(arena);
    return kept;
}

/* That of the address, or else the one that was used longest ago. */
static kept_reply *place_for(etags *kept, const char *url)
{
    kept_reply *oldest = kept->replies;
    for (kept_reply *one = kept->replies; one < kept->replies + MOST_REPLIES; one++) {
        if (kp_equal(one->url, url))
            return one;
        oldest = one->used < oldest->used ? one : oldest;
    }
    return oldest;
}

void etags_add_condition(etags *kept, kp_http_request *request, kp_arena *arena)
{
    const kept_reply *last = place_for(kept, request->url);
    if (kp_equal(last->url, request->url))
        kp_properties_set(&request->headers, arena, "If-None-Match", last->etag);
}

static kp_str copy_of(kp_arena *arena, kp_str text)
{
    return (kp_str){kp_str_copy(arena, text), text.size};
}

void etags_take_reply(etags *kept, const kp_http_request *request, kp_reply *reply, kp_arena *arena)
{
    kept_reply *last = place_for(kept, request->url);
    const char *etag = kp_properties_get(&reply->headers, "etag");
    if (reply->code == 304 && kp_equal(last->url, request->url)) {
        *reply = (kp_reply){200, .body = copy_of(arena, last->body)};
        kp_properties_set(&reply->headers, arena, "link", kp_strdup(arena, last->link));
        last->used = ++kept->uses;
    } else if (reply->code == 200 && etag && reply->body.size <= LARGEST_REPLY_BYTES) {
        kp_arena *own = last->arena;
        kp_arena_free(own);
        *last = (kept_reply){own,
                             kp_strdup(own, request->url),
                             kp_strdup(own, etag),
                             kp_strdup(own, kp_properties_get(&reply->headers, "link")),
                             copy_of(own, reply->body),
                             ++kept->uses};
    }
}
