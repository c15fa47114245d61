#include "server/http/transport/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool charge(transfer_buffer *self, size_t bytes)
{
    buffer_allowance *shared = self->allowance;
    atomic_size_t *used = self->on_disk ? &shared->disk_bytes : &shared->memory_bytes;
    size_t limit = self->on_disk ? shared->disk_limit_bytes : shared->memory_limit_bytes;
    size_t before = *used;
    do {
        if (before + bytes > limit)
            return false;
    } while (!atomic_compare_exchange_weak(used, &before, before + bytes));
    self->charged_bytes += bytes;
    return true;
}

/* Grown by realloc, as an arena would keep each smaller copy. */
static bool make_room_in_memory(transfer_buffer *self, size_t size)
{
    if (size <= self->capacity_bytes)
        return true;
    size_t most = size <= BUFFER_FREE_BYTES ? BUFFER_FREE_BYTES : BUFFER_MEMORY_BYTES;
    size_t capacity = self->size + size < most ? self->size + size : most;
    if (size > most ||
        (capacity > BUFFER_FREE_BYTES && !charge(self, capacity - self->charged_bytes)))
        return false;
    char *larger = realloc(self->data, capacity);
    if (!larger)
        return false;
    self->data = larger;
    self->capacity_bytes = capacity;
    return true;
}

static int open_nameless(const char *folder)
{
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/transfer-XXXXXX", folder);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static kp_status append_to_file(transfer_buffer *self, kp_str bytes, kp_error *err)
{
    if (!charge(self, bytes.size))
        return kp_fail(err, KP_UNAVAILABLE, "too many large transfers are under way; try again");
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = write(self->fd, bytes.data + done, bytes.size - done);
        if (count < 0 && errno != EINTR)
            return kp_fail_errno(err, "cannot keep a large transfer on the server's disk");
        done += count < 0 ? 0 : (size_t)count;
    }
    self->size += bytes.size;
    return KP_OK;
}

static kp_status move_to_file(transfer_buffer *self, kp_error *err)
{
    transfer_buffer moved = {self->allowance, .on_disk = true,
                             .fd = open_nameless(self->allowance->folder)};
    if (moved.fd < 0)
        return kp_fail_errno(err, "cannot keep a large transfer on the server's disk");
    kp_status status = append_to_file(&moved, (kp_str){self->data, self->size}, err);
    buffer_free(self);
    *self = moved;
    return status;
}

kp_status buffer_append(transfer_buffer *self, kp_str bytes, kp_error *err)
{
    if (bytes.size == 0)
        return KP_OK;
    if (self->on_disk)
        return append_to_file(self, bytes, err);
    if (!make_room_in_memory(self, self->size + bytes.size)) {
        KP_TRY(move_to_file(self, err));
        return append_to_file(self, bytes, err);
    }
    memcpy(self->data + self->size, bytes.data, bytes.size);
    self->size += bytes.size;
    return KP_OK;
}

kp_status buffer_read(kp_str *out, transfer_buffer *self, kp_error *err)
{
    if (self->on_disk && !self->data) {
        void *mapped = mmap(NULL, self->size, PROT_READ, MAP_PRIVATE, self->fd, 0);
        if (mapped == MAP_FAILED)
            return kp_fail_errno(err, "cannot read a large transfer back");
        self->data = mapped;
    }
    *out = (kp_str){self->data ? self->data : "", self->size};
    return KP_OK;
}

void buffer_free(transfer_buffer *self)
{
    buffer_allowance *shared = self->allowance;
    if (self->charged_bytes)
        *(self->on_disk ? &shared->disk_bytes : &shared->memory_bytes) -= self->charged_bytes;
    if (!self->on_disk)
        free(self->data);
    else if (self->data)
        munmap(self->data, self->size);
    if (self->on_disk)
        close(self->fd);
    *self = (transfer_buffer){.allowance = shared};
}
