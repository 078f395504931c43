/* The blasfuse command. */
#include "cli/help.h"
#include "cli/job.h"
#include "cli/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

typedef struct Command {
    bool (*run)(Job *job, GError **error);
    Usage usage;
} Command;

static const Command COMMANDS[] = {
    {command_compile,
     {"compile", OPTIONS_FILES | OPTIONS_VARIANT, "Write a script's C header and CUDA source. Needs no GPU.",
      "  blasfuse compile pcg.blas -o gen/\n"
      "  blasfuse compile pcg.blas --type f32 --bind M='identity(n)' --name cg\n"
      "  blasfuse compile pcg.blas --dump fuse"}},
    {command_explain,
     {"explain", OPTIONS_ARGUMENTS | OPTIONS_DEVICE | OPTIONS_VARIANT | OPTIONS_FORMATS,
      "Show the team, the layouts, what each phase fuses and moves, and why they are apart.",
      "  blasfuse explain pcg.blas\n"
      "  blasfuse explain pcg.blas A=lap3d:20"}},
    {command_run,
     {"run", OPTIONS_WORLD | OPTIONS_ARGUMENTS | OPTIONS_DEVICE | OPTIONS_VARIANT | OPTIONS_RESULTS,
      "Run an export, and print its scalar outputs.",
      "  blasfuse run pcg.blas A=my.mtx b=ones --save x=x.mtx\n"
      "  blasfuse run gmres A=convdiff3d:6 b=ones nh=1000 --plot hist=history.svg\n"
      "  blasfuse run pcg.blas 'A=[[4,1],[1,3]]' 'b=[1,2]' --print x --expect iters=2"}},
    {command_check,
     {"check", OPTIONS_WORLD | OPTIONS_ARGUMENTS | OPTIONS_DEVICE | OPTIONS_VARIANT,
      "Compare the generated code with the reference interpreter, on random inputs where none are given.",
      "  blasfuse check pcg.blas A=lap2d:30\n"
      "  blasfuse check sequences.blas --entry gemver m=200 n=300 --type f32 --on emulator"}},
    {command_bench,
     {"bench", OPTIONS_ARGUMENTS | OPTIONS_DEVICE | OPTIONS_VARIANT | OPTIONS_PER,
      "Time a call, beside --no-fuse and the memory floor, on random inputs where none are given.",
      "  blasfuse bench sequences.blas --entry gemver m=16384 n=16384 --type f32\n"
      "  blasfuse bench pcg.blas A=lap3d:200 --per iters"}},
    {command_tune,
     {"tune", OPTIONS_ARGUMENTS | OPTIONS_DEVICE | OPTIONS_PER | OPTIONS_SEARCH,
      "Find the fastest variants for some inputs, and write a profile for --profile.",
      "  blasfuse tune pcg.blas A=lap2d:100 A=diff3d:64 A=mesh:100 --per iters\n"
      "  blasfuse tune sequences.blas --entry atax m=1000 n=1000 m=100000 n=500 -o dense.json --budget 20"}},
};

static void print_help(const char *(*write)(Arena *, const GPtrArray *), FILE *stream) {
    g_autoptr(Arena) arena = arena_create();
    GPtrArray *usages = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        g_ptr_array_add(usages, (Usage *)&COMMANDS[i].usage);
    fputs(write(arena, usages), stream);
}

/* The prefix is the folder above that of the executable, wherever the install has been moved or linked from.
 */
static bool find_install(Job *job, GError **error) {
    job->executable = arena_adopt(job->arena, g_file_read_link("/proc/self/exe", error), g_free);
    if (job->executable)
        job->prefix = arena_adopt(job->arena, g_canonicalize_filename("../..", job->executable), g_free);
    return job->executable != NULL;
}

static bool join_world(const Command *command, Job *job, World **world, GError **error) {
    if (!job->options->is_distributed || !(command->usage.takes & OPTIONS_WORLD))
        return true;
    job->is_distributed = true;
    job->world = *world = world_open(job->prefix, job->options->transport, error);
    return job->world != NULL;
}

static void run_command(const Command *command, char **words, World **world, GError **error) {
    g_autoptr(Arena) arena = arena_create();
    Job job = {.arena = arena, .options = options_parse(arena, &command->usage, words, error)};
    if (job.options && job.options->help)
        fputs(job.options->help, stdout);
    else if (job.options && find_install(&job, error) && join_world(command, &job, world, error))
        command->run(&job, error);
}

static const Command *find_command(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (g_str_equal(name, COMMANDS[i].usage.name))
            return &COMMANDS[i];
    return NULL;
}

static int report(const GError *error, const Command *command) {
    report_error(error);
    if (error->domain != USAGE_ERROR)
        return EXIT_FAILURE;
    fprintf(stderr, "Try `blasfuse %s%s--help`.\n", command ? command->usage.name : "", command ? " " : "");
    return EXIT_USAGE;
}

int main(int count, char **words) {
    if (count < 2) {
        print_help(help_overview, stderr);
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    World *world = NULL;
    const bool asks_for_help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[1]);
    const Command *command = find_command(words[asks_for_help && count > 2 ? 2 : 1]);
    if (command)
        run_command(command, asks_for_help ? (char *[]){"--help", NULL} : words + 2, &world, &error);
    else if (asks_for_help)
        print_help(help_overview, stdout);
    else if (g_str_equal(words[1], "--man"))
        print_help(help_manual, stdout);
    else if (g_str_equal(words[1], "--version"))
        puts("blasfuse " BLASFUSE_VERSION);
    else
        g_set_error(&error, USAGE_ERROR, 0, "there is no command '%s'", words[1]);

    errno = EIO; /* for a write that failed earlier, and left nothing to flush */
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        g_set_error(&error, G_FILE_ERROR, G_FILE_ERROR_IO, "cannot write the output: %s", g_strerror(errno));
    /* Rank 0 speaks for all, and before MPI ends: after that, mpirun stops them all if one has failed. */
    const int status = !error ? EXIT_SUCCESS : world_rank(world) == 0 ? report(error, command) : EXIT_FAILURE;
    world_close(world, error);
    return status;
}
