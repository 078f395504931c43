#include "cli/lab.h"

#include "cli/predict.h"
#include "data/progress.h"
#include "emit/emit.h"
#include "reference/baseline.h"

#include <stdio.h>
#include <string.h>

static const double SHORTEST_SECONDS = 1e-9;  /* a clock may see no time pass, and ratios need some */
static const double LONG_CALL_SECONDS = 0.05; /* so that the search can go by the run that is checked */

/* One build of the export, by one route. */
typedef struct Candidate {
    Knobs knobs;
    const Compilation *compilation; /* NULL if the compiler refuses it */
    uint64_t codes[2];              /* hashes of its streaming kernels, and of its resident ones */
    Arena *arena;                   /* for the thread that builds it */
    bool is_due;                    /* whatever the time */
    DeviceLibrary *library;
    GError *failure;
} Candidate;

/* What stays known of an input while others are on the device. */
typedef struct Standard {
    const Problem *problem;
    DenseArray **expected;
    Baseline *baseline;
    GHashTable *passed; /* the divisor of the time, by the hash of each plan whose results were right */
} Standard;

/* Why some variants were left out. */
typedef struct Complaint {
    const char *cause;
    Knobs first;
    int others;
} Complaint;

struct Lab {
    const Job *job;
    Arena *arena;
    const GPtrArray *inputs, *features;
    int divisor;
    const volatile sig_atomic_t *interrupted;
    gint64 start;
    double builds_until;
    Progress *progress;
    GError *failure; /* of the default */
    GPtrArray *complaints;

    GPtrArray *candidates[ROUTE_COUNT];
    Standard *standards;

    /* The device holds one input at a time, and all its plans share its matrices and arrays. */
    int input;
    Arena *input_arena;
    const DevicePlan *first_plan;
    const DeviceCall *call;

    Arena *plan_arena;
    DevicePlan *plan;
    Knobs variant;
    Route route;
    uint64_t plan_hash;
};

static double lab_clock(Lab *lab) {
    return *lab->interrupted || lab->failure ? INFINITY
                                             : (double)(g_get_monotonic_time() - lab->start) / G_USEC_PER_SEC;
}

static void lab_show(Lab *lab, const char *activity) {
    progress_end(lab->progress);
    lab->progress = progress_start("%s", activity);
}

/* Ctrl-C also ends the host's compiler, which is nobody's fault. */
static void give_up_on(Lab *lab, const Knobs *variant, const char *where, const char *why) {
    if (*lab->interrupted || lab->failure)
        return;
    const char *cause = arena_printf(lab->arena, "%s%s%s", where, *where ? ": " : "", why);
    if (!knobs_count(variant)) {
        g_set_error_literal(&lab->failure, RUN_ERROR, BF_CUDA_ERROR, cause);
        return;
    }
    FOR_EACH (Complaint, complaint, lab->complaints)
        if (g_str_equal(complaint->cause, cause)) {
            complaint->others++;
            return;
        }
    g_ptr_array_add(lab->complaints, ARENA_NEW(lab->arena, Complaint, cause, *variant, 0));
}

/* ---- Builds */

/* PTX is the quicker way to a GPU, whereas the emulator would have to interpret it. */
static CompileOptions options_for_route(const Lab *lab, Route route) {
    CompileOptions options = job_compile_options(lab->job, lab->arena);
    options.emits_ptx |= route == ROUTE_QUICK && device_kind(lab->job->device) == DEVICE_GPU;
    return options;
}

static uint64_t code_hash(const Export *export) {
    if (!export)
        return 0;
    g_autoptr(GString) text = g_string_new(NULL);
    cuda_print(text, export->code, false);
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, (gssize)text->len);
    digits[2 * sizeof(uint64_t)] = 0;
    return g_ascii_strtoull(digits, NULL, 16);
}

static const Export *export_of(const Candidate *candidate) {
    return candidate->compilation->exports->pdata[0];
}

static Candidate *candidate_for(Lab *lab, const Knobs *variant, Route route) {
    CompileOptions options = options_for_route(lab, route);
    options.knobs = knobs_of_build(variant);
    FOR_EACH (Candidate, known, lab->candidates[route])
        if (knobs_equal(&known->knobs, &options.knobs))
            return known;
    g_autoptr(GError) refusal = NULL;
    Candidate *candidate =
        ARENA_NEW(lab->arena, Candidate, .knobs = options.knobs,
                  .compilation = compile_script(lab->arena, lab->job->source, &options, &refusal),
                  .arena = arena_adopt(lab->arena, arena_create(), (GDestroyNotify)arena_destroy));
    g_ptr_array_add(lab->candidates[route], candidate);
    if (refusal) {
        give_up_on(lab, &options.knobs, "", refusal->message);
        return candidate;
    }
    candidate->codes[0] = code_hash(export_of(candidate));
    candidate->codes[1] = code_hash(export_of(candidate)->resident);
    return candidate;
}

static uint64_t lab_draft(Lab *lab, const Knobs *build) {
    const Candidate *candidate = candidate_for(lab, build, ROUTE_QUICK);
    return candidate->codes[0] ^ candidate->codes[1];
}

static double lab_predict(Lab *lab, const Knobs *build, int input) {
    Standard *standard = &lab->standards[input];
    if (!standard->problem) {
        Job job = *lab->job;
        job.arguments = ((Input *)lab->inputs->pdata[input])->arguments;
        standard->problem = job_problem(&job, NULL);
    }
    g_autoptr(Arena) scratch = arena_create();
    const Forecast forecast =
        forecast_export(scratch, export_of(candidate_for(lab, build, ROUTE_QUICK)), NULL, standard->problem);
    return forecast_fastest(&forecast, false)->cost.seconds;
}

/* On a thread of its own, so it changes only the candidate. */
static void build_candidate(void *item, void *context) {
    Candidate *candidate = item;
    Lab *lab = context;
    if (lab_clock(lab) < (candidate->is_due ? INFINITY : lab->builds_until))
        candidate->library =
            device_load(candidate->arena, lab->job->device, candidate->compilation, &candidate->failure);
}

static void lab_build(Lab *lab, const GPtrArray *builds, Route route, double until) {
    GPtrArray *candidates = arena_list(lab->arena);
    FOR_EACH (Knobs, build, builds) {
        Candidate *candidate = candidate_for(lab, build, route);
        candidate->is_due = build_at == 0;
        if (candidate->compilation)
            g_ptr_array_add(candidates, candidate);
    }
    lab->builds_until = until;
    GThreadPool *pool = g_thread_pool_new(build_candidate, lab, (int)g_get_num_processors(), FALSE, NULL);
    FOR_EACH (Candidate, candidate, candidates)
        g_thread_pool_push(pool, candidate, NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    FOR_EACH (Candidate, candidate, candidates) {
        if (candidate->failure)
            give_up_on(lab, &candidate->knobs, "", candidate->failure->message);
        g_clear_error(&candidate->failure);
    }
}

/* ---- Inputs */

static void renew(Arena **arena) {
    arena_destroy(*arena);
    *arena = arena_create();
}

static DevicePlan *plan_default(Lab *lab, Arena *arena, const Argument *arguments, GError **error) {
    const Candidate *untuned = candidate_for(lab, &(Knobs){0}, ROUTE_QUICK);
    return device_plan(arena, untuned->library, export_of(untuned), arguments, (Forcing){0, BF_TEAM_RESIDENT},
                       error);
}

static DenseArray **run_default(void *lab, Arena *arena, const Argument *arguments) {
    DevicePlan *plan = plan_default(lab, arena, arguments, NULL);
    return plan ? device_run(arena, plan, arguments, NULL) : NULL;
}

static bool set_standard(Lab *lab, Input *input, Standard *standard, DevicePlan *plan, GError **error) {
    double *values = ARENA_ARRAY(lab->arena, double, lab->features->len);
    FOR_EACH (Feature, feature, lab->features)
        if (!device_plan_feature(plan, feature, &values[feature_at], error))
            return false;
    input->features = arena_copy(lab->job->arena, values, lab->features->len * sizeof *values);
    standard->expected = device_run_staged(lab->arena, plan, lab->call, &(double){0}, error);
    if (!standard->expected)
        return false;
    const Export *export = lab->job->compilation->exports->pdata[0];
    standard->baseline = baseline_new(lab->arena, lab->job->graph, input->arguments, standard->expected,
                                      export->code->uses_f32, run_default, lab);
    standard->passed = arena_table(lab->arena, g_int64_hash, g_int64_equal);
    return true;
}

static bool take_input(Lab *lab, int number) {
    if (lab->input == number)
        return true;
    Input *input = lab->inputs->pdata[number];
    Standard *standard = &lab->standards[number];
    g_autoptr(GError) error = NULL;
    renew(&lab->input_arena);
    DevicePlan *plan = plan_default(lab, lab->input_arena, input->arguments, &error);
    lab->first_plan = plan;
    lab->call = plan ? device_stage_call(lab->input_arena, plan, input->arguments, &error) : NULL;
    const bool is_ready =
        lab->call && (standard->expected || set_standard(lab, input, standard, plan, &error));
    if (!is_ready)
        give_up_on(lab, &(Knobs){0}, input->label, error->message);
    lab->input = is_ready ? number : -1;
    return is_ready;
}

/* ---- Trials */

static uint64_t lab_plan(Lab *lab, const Knobs *variant, int input, Route route) {
    const Candidate *candidate = candidate_for(lab, variant, route);
    renew(&lab->plan_arena);
    if (!candidate->library || !candidate_for(lab, &(Knobs){0}, ROUTE_QUICK)->library ||
        !take_input(lab, input))
        return PLAN_UNBUILT;
    g_autoptr(GError) error = NULL;
    lab->variant = *variant;
    lab->route = route;
    lab->plan = device_plan_again(lab->plan_arena, lab->first_plan, candidate->library, export_of(candidate),
                                  variant, &error);
    if (!lab->plan && !knobs_count(variant)) {
        give_up_on(lab, variant, ((Input *)lab->inputs->pdata[input])->label, error->message);
        return PLAN_UNBUILT;
    }
    if (!lab->plan || !device_plan_facts(lab->plan).is_as_decided)
        return PLAN_UNFIT;
    const bool is_resident = device_describe_plan(lab->plan).team != BF_TEAM_STREAMING;
    lab->plan_hash = (candidate->codes[is_resident] ^ device_plan_facts(lab->plan).shape) + route;
    return lab->plan_hash;
}

/* Without --per, a variant gets no credit for counts that rounding has made smaller than the default's. */
static double divisor_for(const Lab *lab, DenseArray *const *results) {
    if (lab->divisor >= 0)
        return (double)dense_get(results[lab->divisor], 0);
    double least = 1;
    FOR_EACH (Port, port, lab->job->graph->ports) {
        if (!port->written || port->shape.rank > 0 || port->type != BF_INT)
            continue;
        const double share = (double)(dense_get(results[port_at], 0) /
                                      dense_get(lab->standards[lab->input].expected[port_at], 0));
        least = share > 0 && share < least ? share : least;
    }
    return least;
}

/* Returns what to divide the plan's time by, or NULL if its results are wrong. */
static const double *check_plan(Lab *lab, double *seconds, GError **error) {
    const Standard *standard = &lab->standards[lab->input];
    g_autoptr(Arena) scratch = arena_create();
    DenseArray **results = device_run_staged(scratch, lab->plan, lab->call, seconds, error);
    if (!results)
        return NULL;
    const Port *wrong = baseline_judge(standard->baseline, results);
    const double divisor = divisor_for(lab, results);
    if (wrong)
        g_set_error(error, RUN_ERROR, 0,
                    "%s differs from the default's by more than rounding was seen to change it", wrong->name);
    else if (!(divisor > 0))
        g_set_error(error, RUN_ERROR, 0, "--per: cannot divide by %s, which is %g", lab->job->options->per,
                    divisor);
    else
        g_hash_table_insert(standard->passed, arena_copy(lab->arena, &lab->plan_hash, sizeof lab->plan_hash),
                            arena_copy(lab->arena, &divisor, sizeof divisor));
    return g_hash_table_lookup(standard->passed, &lab->plan_hash);
}

static double lab_time(Lab *lab) {
    g_autoptr(GError) error = NULL;
    const double *divisor = g_hash_table_lookup(lab->standards[lab->input].passed, &lab->plan_hash);
    double seconds = 0;
    if (!divisor)
        divisor = check_plan(lab, &seconds, &error);
    const bool is_timed = lab->route == ROUTE_QUICK && seconds > LONG_CALL_SECONDS;
    const Care care = lab->route == ROUTE_QUICK ? CARE_BRIEF : CARE_CLOSE;
    if (divisor && (is_timed || device_time(lab->plan, lab->call, care, &seconds, &error)))
        return MAX(seconds, SHORTEST_SECONDS) / *divisor;
    give_up_on(lab, &lab->variant, ((Input *)lab->inputs->pdata[lab->input])->label, error->message);
    return INFINITY;
}

const LabCalls LAB_CALLS = {lab_clock, lab_show, lab_draft, lab_predict, lab_build, lab_plan, lab_time};

Lab *lab_open(const Job *job, const GPtrArray *inputs, const GPtrArray *features, int divisor,
              const volatile sig_atomic_t *interrupted) {
    Arena *arena = arena_create();
    return ARENA_NEW(job->arena, Lab, job, arena, inputs, features, divisor, interrupted,
                     g_get_monotonic_time(), .complaints = arena_list(arena),
                     .candidates = {arena_list(arena), arena_list(arena)},
                     .standards = ARENA_ARRAY(arena, Standard, inputs->len), .input = -1,
                     .input_arena = arena_create(), .plan_arena = arena_create());
}

bool lab_close(Lab *lab, GError **error) {
    progress_end(lab->progress);
    FOR_EACH (Complaint, complaint, lab->complaints)
        fprintf(stderr, "blasfuse: warning: left out %s%s: %s\n", knobs_text(lab->arena, &complaint->first),
                complaint->others ? arena_printf(lab->arena, " and %d more", complaint->others) : "",
                complaint->cause);
    arena_destroy(lab->plan_arena);
    arena_destroy(lab->input_arena);
    arena_destroy(lab->arena);
    if (lab->failure)
        g_propagate_error(error, lab->failure);
    return !lab->failure;
}
