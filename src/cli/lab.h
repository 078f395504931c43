/* Builds, checks and times variants on the job's device, for the search. */
#ifndef BLASFUSE_CLI_LAB_H
#define BLASFUSE_CLI_LAB_H

#include "cli/job.h"
#include "tune/search.h"

#include <signal.h>

typedef struct Input {
    const char *label; /* as it was typed */
    const Argument *arguments;
    const double *features; /* from its first plan on */
} Input;

extern const LabCalls LAB_CALLS;

/* `divisor` is as job_find_divisor gives it. The search ends once `interrupted` is set. */
Lab *lab_open(const Job *job, const GPtrArray *inputs, const GPtrArray *features, int divisor,
              const volatile sig_atomic_t *interrupted);

/* Says on stderr which variants were left out, and why. Fails if the default did. */
bool lab_close(Lab *lab, GError **error);

#endif
