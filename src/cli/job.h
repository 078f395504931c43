/* One use of the command: the commands, and the steps that they share. */
#ifndef BLASFUSE_CLI_JOB_H
#define BLASFUSE_CLI_JOB_H

#include "cli/arguments.h"
#include "cli/options.h"
#include "device/device.h"

typedef struct Job {
    Arena *arena;
    const Options *options;
    const char *executable;
    const char *prefix;  /* of the install */
    bool is_distributed; /* what job_compile is to make */
    World *world;        /* NULL unless mpirun may have started others */

    Source *source;                 /* from job_compile on */
    const Compilation *compilation; /* likewise */
    const Graph *graph;             /* from job_compile_one on */
    const Argument *arguments;      /* from job_prepare on */
    Device *device;                 /* from job_open_device on */
} Job;

bool command_compile(Job *job, GError **error);
bool command_explain(Job *job, GError **error);
bool command_run(Job *job, GError **error);
bool command_check(Job *job, GError **error);
bool command_bench(Job *job, GError **error);
bool command_tune(Job *job, GError **error);

/* Without the profile. */
CompileOptions job_compile_options(const Job *job, Arena *arena);

/* Reads the script once, however often it is called. */
bool job_compile(Job *job, bool no_fuse, GError **error);

/* Compiles the one export that the options mean. */
bool job_compile_one(Job *job, GError **error);

/* That, and builds its arguments. */
bool job_prepare(Job *job, Missing missing, GError **error);

/* Says on stderr which one it is. */
bool job_open_device(Job *job, GError **error);

/* Builds the last compilation for the device. */
DeviceLibrary *job_load(const Job *job, Arena *arena, GError **error);
DevicePlan *job_plan(const Job *job, Arena *arena, DeviceLibrary *library, GError **error);
DevicePlan *job_plan_export(const Job *job, Arena *arena, DeviceLibrary *library, const Export *export,
                            GError **error);

/* The position of the written port that `option` names, or -1 with `error` set. */
int job_find_output(const Job *job, const char *option, const char *name, GError **error);

/* The position of the output that --per names, or -1 without that. */
bool job_find_divisor(const Job *job, int *divisor, GError **error);

bool job_can_be_timed(const Job *job, GError **error);

/* `name = value` on stdout. */
void job_print_output(const Job *job, DenseArray *const *results, guint port);

/* Fails if `path` is a script or an argument's file, or holds something that has no `marker`. */
bool job_check_writable(const Job *job, const char *path, const char *marker, GError **error);

#endif
