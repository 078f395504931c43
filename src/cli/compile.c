/* The compile command. */
#include "cli/depfile.h"
#include "cli/job.h"
#include "cli/value.h"
#include "data/file.h"
#include "device/helpers.h"
#include "emit/emit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct Output {
    const char *path, *text, *marker;
} Output;

static const char *output_path(const Job *job, const char *suffix) {
    const char *name = arena_printf(job->arena, "%s%s", job->compilation->file_stem, suffix);
    return arena_adopt(job->arena, g_build_filename(job->options->output_folder, name, NULL), g_free);
}

static Output depfile_for(const Job *job, const char *source_path) {
    GPtrArray *paths = arena_list(job->arena);
    g_ptr_array_extend(paths, job->compilation->files_read, NULL, NULL);
    g_ptr_array_add(paths, (char *)job->executable);
    return (Output){arena_printf(job->arena, "%s.d", source_path),
                    depfile_text(job->arena, source_path, paths), DEPFILE_MARKER};
}

static PtxHelpers *helpers_for(const Job *job, int target) {
    return helpers_open(job->arena, job->prefix, PTX_TARGETS[target], (Cache){0});
}

static const char *source_text(const Job *job, GError **error) {
    if (!job->compilation->emits_ptx)
        return job->compilation->cuda;
    PtxHelpers *helpers[PTX_TARGET_COUNT];
    for (int target = 0; target < PTX_TARGET_COUNT; target++)
        helpers[target] = helpers_for(job, target);
    return c_file_text(job->arena, job->compilation, helpers, error);
}

static bool print_dump(const Job *job, GError **error) {
    const Compilation *compilation = job->compilation;
    const char *dump =
        !g_str_equal(job->options->compile.dump_stage, "ptx")
            ? compilation->dump
            : ptx_print(job->arena, helpers_for(job, PTX_TARGET_COUNT - 1),
                        compilation_codes(job->arena, compilation), compilation->has_line_info, error);
    if (dump)
        fputs(dump, stdout);
    return dump != NULL;
}

/* The source comes last: a build tool takes its date to mean that the others are there too. */
static bool save_outputs(const Job *job, GError **error) {
    const Output source = {output_path(job, job->compilation->emits_ptx ? ".c" : ".cu"),
                           source_text(job, error), GENERATED_MARKER};
    if (!source.text)
        return false;
    const Output outputs[] = {job->options->depfile ? depfile_for(job, source.path) : (Output){0},
                              {output_path(job, ".h"), job->compilation->header, GENERATED_MARKER},
                              source};
    const Output *const first = outputs + !job->options->depfile;
    const Output *const end = outputs + G_N_ELEMENTS(outputs);
    for (const Output *output = first; output < end; output++)
        if (!job_check_writable(job, output->path, output->marker, error))
            return false;
    for (const Output *output = first; output < end; output++)
        if (!file_save(output->path, output->text, strlen(output->text), output->marker, error))
            return false;
    return true;
}

bool command_compile(Job *job, GError **error) {
    job->is_distributed = job->options->is_distributed;
    const Options *options = job->options;
    if (!job_compile(job, options->compile.no_fuse, error))
        return false;
    if (options->compile.dump_stage)
        return print_dump(job, error);
    if (g_mkdir_with_parents(options->output_folder, 0777) != 0)
        return BAD_INPUT(error, "cannot create the folder %s: %s", options->output_folder, g_strerror(errno));
    return save_outputs(job, error);
}
