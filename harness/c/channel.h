/* Lines of tab-separated fields over a socket. Once either direction fails the channel is closed:
 * sending does nothing, and receiving returns no fields. */
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include "text.h"

enum { KP__MAX_LINE_BYTES = 65536, KP__MAX_FIELDS = 8 };

typedef struct {
    int socket;
    bool closed;
    char out[KP__MAX_LINE_BYTES];
    size_t out_bytes;
    char in[KP__MAX_LINE_BYTES];
    size_t in_bytes, consumed_bytes;
} kp__channel;

/* Fields past the count are "", and all last until the next kp__receive. */
typedef struct {
    const char *fields[KP__MAX_FIELDS];
    int count;
} kp__message;

/* The limits on names, reasons and samples keep every line within the buffer. */
static inline void kp__put_byte(kp__channel *channel, char byte)
{
    if (channel->out_bytes < sizeof channel->out)
        channel->out[channel->out_bytes++] = byte;
    else
        channel->closed = true;
}

static inline void kp__put_field(kp__channel *channel, const char *field)
{
    if (channel->out_bytes)
        kp__put_byte(channel, '\t');
    for (; *field; field++) {
        if (strchr("\t\n\\", *field))
            kp__put_byte(channel, '\\');
        kp__put_byte(channel, (char)(*field == '\t' ? 't' : *field == '\n' ? 'n' : *field));
    }
}

static inline void kp__end_line(kp__channel *channel)
{
    kp__put_byte(channel, '\n');
    for (size_t sent = 0; sent < channel->out_bytes && !channel->closed;) {
        ssize_t bytes =
            send(channel->socket, channel->out + sent, channel->out_bytes - sent, MSG_NOSIGNAL);
        if (bytes >= 0)
            sent += (size_t)bytes;
        else if (errno != EINTR)
            channel->closed = true;
    }
    channel->out_bytes = 0;
}

/* A whole line of up to three fields; those that are NULL are left out. */
static inline void kp__send(kp__channel *channel, const char *verb, const char *first,
                            const char *second)
{
    kp__put_field(channel, verb);
    if (first)
        kp__put_field(channel, first);
    if (second)
        kp__put_field(channel, second);
    kp__end_line(channel);
}

/* Returns the next line without its newline. A line that is too long closes the channel. */
static inline char *kp__read_line(kp__channel *channel)
{
    channel->in_bytes -= channel->consumed_bytes;
    memmove(channel->in, channel->in + channel->consumed_bytes, channel->in_bytes);
    channel->consumed_bytes = 0;
    while (!channel->closed) {
        char *end = (char *)memchr(channel->in, '\n', channel->in_bytes);
        if (end) {
            *end = '\0';
            channel->consumed_bytes = (size_t)(end - channel->in) + 1;
            return channel->in;
        }
        ssize_t bytes = read(channel->socket, channel->in + channel->in_bytes,
                             sizeof channel->in - channel->in_bytes);
        if (bytes > 0)
            channel->in_bytes += (size_t)bytes;
        else if (bytes == 0 || errno != EINTR)
            channel->closed = true;
    }
    return NULL;
}

/* Unescapes and terminates the field at `text` in place. Returns the next field, or NULL. */
static inline char *kp__cut_field(char *text)
{
    char *to = text;
    for (; *text && *text != '\t'; text++) {
        char byte = *text;
        if (byte == '\\' && text[1]) {
            byte = *++text;
            byte = (char)(byte == 't' ? '\t' : byte == 'n' ? '\n' : byte);
        }
        *to++ = byte;
    }
    char *next = *text ? text + 1 : NULL;
    *to = '\0';
    return next;
}

static inline kp__message kp__receive(kp__channel *channel)
{
    kp__message message = {{NULL}, 0};
    char *rest = kp__read_line(channel);
    for (int i = 0; i < KP__MAX_FIELDS; i++) {
        message.fields[i] = rest ? rest : "";
        if (rest) {
            message.count++;
            rest = kp__cut_field(rest);
        }
    }
    return message;
}
