#include "cli/terminal.h"

#include "cli/signals.h"
#include "core/base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 24, REDRAW_EVERY_MS = 250, PLAIN_LINE_EVERY_MS = 10000 };

static bool is_capable_terminal(int fd)
{
    return isatty(fd) && !kp_equal(getenv("TERM"), "dumb");
}

static void clear_bar(terminal *self)
{
    if (self->bar_shown)
        fputs("\r\033[K", stderr);
    self->bar_shown = false;
}

static void draw_bar(terminal *self)
{
    if (!self->has_bar || self->inside_line || !*self->progress.phase)
        return;
    kp_arena scratch = {0};
    kp_buf bar = {.arena = &scratch};
    for (int cell = 0; cell < BAR_CELLS; cell++)
        kp_buf_puts(&bar, cell + 0.5 < self->progress.fraction * BAR_CELLS ? "█" : "░");
    self->printed_ms = kp_monotonic_ms();
    int seconds = (int)((self->printed_ms - self->started_ms) / 1000);
    const char *words =
        kp_sprintf(&scratch, " %3.0f%% %d:%02d %s", 100 * self->progress.fraction, seconds / 60,
                   seconds % 60, kp_printable(&scratch, kp_str_of(self->progress.phase), false));
    /* A line that wraps could not be cleared. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int room = (size.ws_col ? size.ws_col : 80) - BAR_CELLS - 1;
    fprintf(stderr, "\r%s%.*s\033[K", kp_buf_text(&bar), room > 0 ? room : 0, words);
    self->bar_shown = true;
    kp_arena_free(&scratch);
}

static void on_log(void *context, kp_str bytes)
{
    terminal *self = context;
    if (bytes.size == 0)
        return;
    clear_bar(self);
    fwrite(bytes.data, 1, bytes.size, stderr);
    self->inside_line = bytes.data[bytes.size - 1] != '\n';
    draw_bar(self);
}

static void on_progress(void *context, const kp_progress *progress)
{
    terminal *self = context;
    self->progress = *progress;
    draw_bar(self);
    if (!self->has_bar && !self->inside_line &&
        kp_monotonic_ms() - self->printed_ms >= PLAIN_LINE_EVERY_MS) {
        self->printed_ms = kp_monotonic_ms();
        observer_note(&self->watcher, "%.0f%%, %s", 100 * progress->fraction, progress->phase);
    }
}

/* It is asked often, which keeps the bar's clock going through a silent build. */
static bool is_cancelled(void *context)
{
    terminal *self = context;
    if (kp_monotonic_ms() - self->printed_ms >= REDRAW_EVERY_MS)
        draw_bar(self);
    return signals_interrupted();
}

void terminal_open(terminal *out)
{
    *out = (terminal){.watcher = {on_log, on_progress, is_cancelled, .context = out},
                      .has_bar = is_capable_terminal(STDERR_FILENO),
                      .started_ms = kp_monotonic_ms(),
                      .printed_ms = kp_monotonic_ms()};
}

void terminal_close(terminal *self)
{
    clear_bar(self);
    if (self->inside_line)
        fputc('\n', stderr);
    if (self->has_bar && *self->progress.phase)
        fputc('\n', stderr);
}

kp_status terminal_report_form(const kp_renderer **out, report_flags chosen, kp_error *err)
{
    if (chosen.json && chosen.markdown)
        return kp_fail(err, KP_INVALID, "give --json or --markdown, not both");
    const char *no_colour = getenv("NO_COLOR");
    bool colour = is_capable_terminal(STDOUT_FILENO) && !(no_colour && *no_colour);
    const char *plain = colour ? "ansi" : "text";
    return kp_renderer_find(out, chosen.json ? "json" : chosen.markdown ? "markdown" : plain, err);
}

void terminal_print(kp_str text)
{
    fwrite(text.data, 1, text.size, stdout);
    fflush(stdout);
}

void terminal_note(const char *format, ...)
{
    kp_arena scratch = {0};
    kp_buf text = {.arena = &scratch};
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(&text, format, args);
    va_end(args);
    fprintf(stderr, "%s\n", kp_printable(&scratch, kp_buf_str(&text), false));
    kp_arena_free(&scratch);
}
