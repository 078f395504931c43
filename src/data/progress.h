/* A line on standard error that says what is taking so long. It shows only on a terminal, only after a
   moment, and is wiped at the end. While it lives, print only with progress_say. */
#ifndef BLASFUSE_DATA_PROGRESS_H
#define BLASFUSE_DATA_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

typedef struct Progress Progress;

/* Whether standard error is a terminal that knows escape sequences. */
bool stderr_is_terminal(void);

/* NULL, which the other functions accept, if there is nobody to see it. */
Progress *progress_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
void progress_set_fraction(Progress *progress, double done);
void progress_end(Progress *progress);

/* A line on standard error, in the place of any progress. */
void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_end)

/* Until the end of the enclosing block. */
#define SHOW_PROGRESS(...) G_GNUC_UNUSED g_autoptr(Progress) progress_shown = progress_start(__VA_ARGS__)

#endif
