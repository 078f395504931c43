/* A thread draws the line, since the work may be one long call: a compiler, or a kernel. */
#include "data/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { MICROSECONDS_A_FRAME = 500000 };

/* A line that wrapped could not be wiped, so wrapping is off while it is written. */
#define WIPE "\r\033[K"
#define NO_WRAP "\033[?7l"
#define WRAP "\033[?7h"

struct Progress {
    char *activity;
    GThread *thread;
    GAsyncQueue *stop; /* gets an item when the work is over */
    int percent;       /* atomic; -1 if unknown */
};

bool stderr_is_terminal(void) {
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool is_in_background(void) {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void *draw_until_stopped(void *argument) {
    Progress *progress = argument;
    const gint64 start = g_get_monotonic_time();
    bool drawn = false;
    while (!g_async_queue_timeout_pop(progress->stop, MICROSECONDS_A_FRAME)) {
        drawn = !is_in_background();
        const int percent = g_atomic_int_get(&progress->percent);
        g_autofree char *share = percent < 0 ? g_strdup("") : g_strdup_printf(", %d%%", percent);
        if (drawn)
            fprintf(stderr, WIPE NO_WRAP "blasfuse: %s%s (%d s)" WRAP, progress->activity, share,
                    (int)((g_get_monotonic_time() - start) / G_USEC_PER_SEC));
    }
    if (drawn)
        fputs(WIPE, stderr);
    return NULL;
}

Progress *progress_start(const char *format, ...) {
    if (!stderr_is_terminal())
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){g_strdup_vprintf(format, arguments), NULL, g_async_queue_new(), -1};
    va_end(arguments);
    for (char *c = progress->activity; *c; c++)
        *c = g_ascii_iscntrl(*c) ? '?' : *c;
    progress->thread = g_thread_try_new("progress", draw_until_stopped, progress, NULL);
    return progress;
}

void progress_set_fraction(Progress *progress, double done) {
    if (progress)
        g_atomic_int_set(&progress->percent, (int)(100 * CLAMP(done, 0, 1)));
}

void progress_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%sblasfuse: %s\n", stderr_is_terminal() && !is_in_background() ? WIPE : "", words);
}

void progress_end(Progress *progress) {
    if (!progress)
        return;
    g_async_queue_push(progress->stop, progress);
    if (progress->thread)
        g_thread_join(progress->thread);
    g_async_queue_unref(progress->stop);
    g_free(progress->activity);
    g_free(progress);
}
