/* The tune command. */
#include "cli/lab.h"
#include "cli/value.h"
#include "data/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal G_GNUC_UNUSED) {
    interrupted = 1;
}

/* ---- Inputs */

static const Port *find_port(const Graph *graph, const char *name) {
    FOR_EACH (Port, port, graph->ports)
        if (g_str_equal(port->name, name))
            return port;
    return NULL;
}

/* What is tuned is what `compile` writes, and that has parameters which `run` would leave to their defaults.
   Their own sizes are 0, as for a history that nobody wants. */
static bool add_left_out(const Job *job, GPtrArray *settings, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    CompileOptions options = job_compile_options(job, scratch);
    options.check.arguments = settings;
    const Compilation *as_run = compile_script(scratch, job->source, &options, error);
    if (!as_run)
        return false;
    FOR_EACH (Port, port, job->graph->ports) {
        if (!port->read || port->shape.rank > 0 || port->default_value ||
            setting_find(settings, port->name) ||
            find_port(((Export *)as_run->exports->pdata[0])->script, port->name))
            continue;
        if (port->kind != BF_PARAMETER_SIZE)
            return BAD_INPUT(error, "%s needs a value, since a C caller gives one in place of its default",
                             port->name);
        g_ptr_array_add(settings, ARENA_NEW(job->arena, Setting, .name = port->name, .text = "0"));
    }
    return true;
}

/* Only the values that tell the inputs apart, unless that would leave none. */
static const char *label_of(Arena *arena, const GPtrArray *settings, const GPtrArray *all, bool is_brief) {
    GString *label = arena_text(arena);
    FOR_EACH (Setting, setting, settings)
        if (!is_brief || !list_contains(all->pdata[all->pdata[0] == settings ? all->len - 1 : 0], setting))
            g_string_append_printf(label, "%s%s=%s", label->len ? " " : "", setting->name, setting->text);
    return is_brief && !label->len ? label_of(arena, settings, all, false) : label->str;
}

static GPtrArray *read_inputs(const Job *job, GError **error) {
    const GPtrArray *all = job->options->inputs;
    if (all->len > MOST_INPUTS_TO_FIT) {
        g_set_error(error, USAGE_ERROR, 0, "%u inputs are given, and the most is %d", all->len,
                    MOST_INPUTS_TO_FIT);
        return NULL;
    }
    GPtrArray *inputs = arena_list(job->arena);
    FOR_EACH (GPtrArray, typed, all) {
        Input *input = ARENA_NEW(job->arena, Input, .label = label_of(job->arena, typed, all, true));
        GPtrArray *settings = arena_list(job->arena);
        g_ptr_array_extend(settings, typed, NULL, NULL);
        if (add_left_out(job, settings, error))
            input->arguments = arguments_build(job->arena, job->graph, settings, MISSING_RANDOM, error);
        if (!input->arguments) {
            if (all->len > 1)
                g_prefix_error(error, "in input %u: ", typed_at + 1);
            return NULL;
        }
        g_ptr_array_add(inputs, input);
    }
    return inputs;
}

/* ---- The profile */

/* What the file holds is kept, so one that cannot be read is not replaced. */
static Profile *open_profile(const Job *job, const char *path, GError **error) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return file_check_replaceable(path, PROFILE_MARKER, error) ? profile_new(job->arena, path) : NULL;
    g_autoptr(GError) failure = NULL;
    Profile *profile = profile_read(job->arena, path, &failure);
    if (!profile)
        (void)BAD_INPUT(error, "%s\n`tune` adds to that file, so mend it, or choose another with -o",
                        failure->message);
    return profile && file_check_replaceable(path, "", error) ? profile : NULL;
}

/* The file is read again, as another tuning may have added to it meanwhile. */
static bool save_tuning(const Job *job, const char *path, const Tree *tree, const GPtrArray *features,
                        const GPtrArray *samples, GError **error) {
    Profile *profile = open_profile(job, path, error);
    if (!profile)
        return false;
    Tuning tuning = device_card(job->device);
    tuning.tree = tree;
    const Export *export = job->compilation->exports->pdata[0];
    if (profile_put(profile, &export->subject, &tuning, features, samples) && interrupted) {
        fprintf(stderr, "blasfuse: %s keeps its earlier tuning, since this one is unfinished\n", path);
        path = arena_printf(job->arena, "%s.partial", path);
    }
    if (!profile_save(profile, path, error))
        return false;
    fprintf(stderr, "blasfuse: wrote %s\n", path);
    return true;
}

/* ---- The report */

static double seconds_of(const Findings *findings, const Row *row, const Knobs *chosen) {
    FOR_EACH (Knobs, variant, findings->variants)
        if (knobs_equal(variant, chosen))
            return row->seconds[variant_at];
    return NAN;
}

static guint fastest_of(const Findings *findings, const Row *row) {
    guint fastest = 0;
    for (guint i = 1; i < findings->variants->len; i++)
        fastest = row->seconds[i] < row->seconds[fastest] ? i : fastest;
    return fastest;
}

typedef struct Outcome {
    GPtrArray *rows, *samples, *labels; /* for the inputs that were timed */
    const Tree *tree;
} Outcome;

static Outcome conclude(const Job *job, const Findings *findings, const GPtrArray *inputs,
                        const GPtrArray *features) {
    Arena *arena = job->arena;
    Outcome outcome = {arena_list(arena), arena_list(arena), arena_list(arena), NULL};
    FOR_EACH (Input, input, inputs) {
        Row *row = &findings->rows[input_at];
        if (!isfinite(row->seconds[0]))
            continue;
        row->features = input->features;
        const char *arguments =
            label_of(arena, job->options->inputs->pdata[input_at], job->options->inputs, false);
        g_ptr_array_add(outcome.rows, row);
        g_ptr_array_add(outcome.labels, (char *)input->label);
        g_ptr_array_add(outcome.samples,
                        ARENA_NEW(arena, Sample, arguments, row->features, row->seconds[0], 0));
    }
    if (outcome.rows->len)
        outcome.tree = tree_fit(arena, features, findings->variants, outcome.rows);
    FOR_EACH (Sample, sample, outcome.samples)
        sample->tuned_seconds = seconds_of(findings, outcome.rows->pdata[sample_at],
                                           tree_choose(outcome.tree, features, sample->features));
    return outcome;
}

static void print_outcome(Arena *arena, const Outcome *outcome, const Findings *findings,
                          const GPtrArray *features) {
    int width = (int)strlen("input");
    FOR_EACH (char, label, outcome->labels)
        width = MAX(width, (int)strlen(label));
    printf("%-*s  %10s  %10s  %10s  %5s  variant\n", width, "input", "default_us", "fastest_us", "tuned_us",
           "gain");
    double logs = 0;
    FOR_EACH (Sample, sample, outcome->samples) {
        const Row *row = outcome->rows->pdata[sample_at];
        const double gain = sample->default_seconds / sample->tuned_seconds;
        logs += log(gain);
        printf("%-*s  %10.2f  %10.2f  %10.2f  %5.2f  %s\n", width, (char *)outcome->labels->pdata[sample_at],
               sample->default_seconds * 1e6, row->seconds[fastest_of(findings, row)] * 1e6,
               sample->tuned_seconds * 1e6, gain,
               knobs_text(arena, tree_choose(outcome->tree, features, sample->features)));
    }
    putchar('\n');
    if (outcome->rows->len == 1)
        printf("fastest = %s\n",
               knobs_text(arena, findings->variants->pdata[fastest_of(findings, outcome->rows->pdata[0])]));
    GString *tree = arena_text(arena);
    tree_print(tree, arena, outcome->tree, 4);
    printf("gain = %.2f  # the geometric mean; variants timed: %d\nA plan takes:\n%s",
           exp(logs / outcome->samples->len), findings->timed, tree->str);
}

/* The first Ctrl-C ends the search, and a second the process. One that the shell has turned off stays off. */
static void catch_interruption(void) {
    struct sigaction before;
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(SIGINT,
                  &(struct sigaction){.sa_handler = note_interruption, .sa_flags = SA_RESETHAND | SA_RESTART},
                  NULL);
}

bool command_tune(Job *job, GError **error) {
    const Options *options = job->options;
    int divisor = -1;
    if (!job_compile_one(job, error) || !job_can_be_timed(job, error) ||
        !job_find_divisor(job, &divisor, error))
        return false;
    const char *path = options->output_file
                           ? options->output_file
                           : arena_printf(job->arena, "%s.tune.json", job->compilation->file_stem);
    const GPtrArray *inputs = open_profile(job, path, error) ? read_inputs(job, error) : NULL;
    if (!inputs || !job_open_device(job, error))
        return false;
    if (device_kind(job->device) == DEVICE_EMULATOR)
        fputs("blasfuse: times on the emulator mean nothing for a card, and no card will use this tuning\n",
              stderr);

    const GPtrArray *features = features_list(job->arena, job->graph);
    catch_interruption();
    Lab *lab = lab_open(job, inputs, features, divisor, &interrupted);
    const Findings findings = search_variants(
        job->arena, &LAB_CALLS, lab, (SearchGoal){(int)inputs->len, options->budget, options->is_exhaustive});
    if (!lab_close(lab, error))
        return false;
    const Outcome outcome = conclude(job, &findings, inputs, features);
    if (!outcome.tree)
        return BAD_INPUT(error, "stopped before anything was timed, so %s is not written", path);
    if (interrupted)
        fprintf(stderr, "blasfuse: stopped early, with times for %u of %u inputs\n", outcome.rows->len,
                inputs->len);
    else if (findings.is_cut_short)
        fputs("blasfuse: the search was cut short; a larger --budget may find more\n", stderr);
    print_outcome(job->arena, &outcome, &findings, features);
    fflush(stdout);
    return save_tuning(job, path, outcome.tree, features, outcome.samples, error);
}
