/* The inside of a plan, and the parts that work on it. */
#ifndef BLASFUSE_RUNTIME_PLAN_STATE_H
#define BLASFUSE_RUNTIME_PLAN_STATE_H

#include "region.h"
#include "sparse/sparse.h"
#include "team.h"

#include <blasfuse/plan.h>
#include <stdatomic.h>

/* Room for a scalar of any type. */
typedef bf_c64 bf_scalar_slot;

/* Pinned host memory that kernels write. With unified addressing they see it at the same address. */
typedef struct bf_report {
    bf_failure failure;
    int stage;                /* a copy, for loops that the host drives */
    bf_scalar_slot scalars[]; /* for each call parameter */
} bf_report;

struct bf_plan {
    const bf_program *program;
    const int *settings;         /* for each bf_setting */
    const bf_decision *decision; /* that they come from, or NULL */
    char tuning[640];            /* for bf_plan_tuning; it has room for the names of two cards */
    bf_card card;
    int64_t *values;        /* of each formula */
    bf_team *teams;         /* for each kernel */
    bf_sparse **matrices;   /* for each creation parameter: a reference, or NULL */
    bf_operator *operators; /* for each creation parameter */
    bf_rounding *roundings; /* for each layout use; zeros unless it is rounded */
    bf_region *regions;     /* for each parameter of the current call */

    /* Two copies of the kernels' argument structure. Only the second has the arguments of a call. */
    char *creation_arguments, *call_arguments;

    unsigned *first_rows; /* on the host: see bf_launch.first_row */
    bf_storage storage;
    bf_scalar_slot *staging; /* on the device, for each call parameter: where an inout scalar is read */
    bf_report *report;

    bool matrices_change;
    bool has_graph;           /* its later steps are left to loops.h */
    const char *uncapturable; /* the name of an operator that the host must call, or NULL */
    struct bf_loops *loops;   /* belongs to loops.h */
    struct bf_links *links;   /* NULL unless it is one of several ranks' */

    atomic_flag busy;
    cudaEvent_t enqueued; /* follows the last enqueue that was not captured */
    bool pending;         /* nobody has waited for that event */
    bool captured;        /* graphs may run the plan at any time, on any stream */
};

static inline bf_launch *bf_plan_launch_header(const bf_plan *plan) {
    return (bf_launch *)plan->creation_arguments;
}

static inline bf_matrix_argument *bf_plan_matrix(const bf_plan *plan, const bf_layout_use *use) {
    return (bf_matrix_argument *)(plan->creation_arguments + use->offset);
}

static inline bf_place *bf_plan_near(const bf_plan *plan, const bf_near_use *use) {
    return (bf_place *)(plan->creation_arguments + use->offset);
}

/* The kind of team that is asked for. */
static inline bf_team_kind bf_plan_wanted_team(const bf_plan *plan) {
    return plan->settings[BF_SET_TEAM] ? (bf_team_kind)(plan->settings[BF_SET_TEAM] - 1)
                                       : plan->program->team;
}

/* create.c */

/* Those among the arguments of creation, or NULL. */
bf_ranks *bf_ranks_of(const bf_program *program, const bf_argument *arguments);

/* formula.c */

/* Checks the sizes, works out plan->values, and checks the requirements and the shapes of all arrays. */
bf_status bf_formulas_evaluate(bf_plan *plan, const bf_argument *arguments);

/* Fails with the status and words of one of the program's checks. */
bf_status bf_fail_check(const bf_check *check, bf_status status, int64_t first, int64_t second);

/* arguments.c: each checks arguments and stores them in the argument structure. */

/* Also takes a reference to each sparse matrix. */
bf_status bf_bind_creation(bf_plan *plan, const bf_argument *arguments);

typedef enum bf_scalar_home { BF_SCALARS_ON_HOST, BF_SCALARS_ON_DEVICE } bf_scalar_home;

bf_status bf_bind_call(bf_plan *plan, const bf_argument *arguments, bf_scalar_home home);

/* For the setup arrays, once the plan has room for them. */
bf_status bf_copy_setup_array(bf_plan *plan, const bf_parameter *parameter, const bf_argument *argument,
                              cudaStream_t stream);

/* operators.c: the caller's own */

/* Checks that the operator has all that the program uses, and keeps it. */
bf_status bf_bind_operator(bf_plan *plan, int parameter, const bf_operator *given);

/* The memory that kernels read as the operator's diagonal. It is empty for any other parameter. */
bf_region bf_operator_diagonal(const bf_plan *plan, int parameter);

/* A product with no elements is never asked for. */
bool bf_extern_is_empty(const bf_plan *plan, const bf_extern_call *call);
bf_status bf_call_extern(const bf_plan *plan, const bf_extern_call *call, cudaStream_t stream);

/* Fails with words such as "A.apply, for pcg.blas:7, " and then `complaint`, which may be bf_last_error(). */
bf_status bf_fail_extern(const bf_plan *plan, const bf_extern_call *call, const char *complaint);

/* team.c and resident.c: each fills in plan->teams, and the places in shared memory. */

bool bf_dense_sweeps_meet(const bf_plan *plan);

/* Leaves the team without blocks if the settings, which are for the first step, do not fit. */
bf_status bf_choose_streaming_team(bf_plan *plan, int index, bool is_first_step);

/* Needs the teams. */
void bf_plan_sweeps(bf_plan *plan);

/* Leaves the team without blocks if the problem does not fit on chip. */
bf_status bf_choose_resident_team(bf_plan *plan, int index, cudaStream_t stream);

/* tuning.c: these two need the formulas' values and the arguments of creation. */

bf_status bf_plan_feature(const bf_plan *plan, bf_feature feature, int parameter, cudaStream_t stream,
                          double *value);

/* Leaves `leaf` NULL if the program has no tree for the card, and plan->tuning says so if it has others. */
bf_status bf_decide(bf_plan *plan, cudaStream_t stream, const bf_decision **leaf);

/* turns.c */

void bf_make_room_for_turns(bf_plan *plan, bf_team *team);
bool bf_would_spread(const bf_plan *plan);

/* rounded.c */

/* Adds at most BF_VALUE_ARRAYS for each layout use, and returns how many. */
int bf_list_rounded_pieces(bf_plan *plan, bf_piece *pieces);

/* Points the layouts to the copies, once those are allocated. */
void bf_use_rounded_values(const bf_plan *plan);

/* At create, and then if a matrix has changed. */
bf_status bf_round_matrices(const bf_plan *plan, cudaStream_t stream);

/* ranks/links.c and exchange.c. `own` and `bound` are the status of the rank's part so far. */

bf_status bf_links_begin(bf_plan *plan, bf_ranks *ranks);

/* Refuses a matrix that is not split over the plan's ranks. */
bf_status bf_links_accept(const bf_plan *plan, const char *name, const bf_sparse *matrix);

/* These two are collective. The first ends _create, and destroys the plan if any rank has failed. */
bf_status bf_links_connect(bf_plan **plan, bf_ranks *ranks, bf_status own, const bf_argument *arguments,
                           cudaStream_t stream);
bf_status bf_links_run(bf_plan *plan, bf_status bound, const bf_argument *arguments, cudaStream_t stream);

bf_status bf_exchange_start(const bf_plan *plan, const bf_exchange *exchange, cudaStream_t stream);
bf_status bf_exchange_finish(const bf_plan *plan, const bf_exchange *exchange, cudaStream_t stream);
bf_status bf_links_await(const bf_plan *plan, cudaEvent_t event);
void bf_links_destroy(bf_plan *plan);

/* steps.c */

bf_status bf_launch_kernel(const bf_plan *plan, int kernel, void *arguments, cudaStream_t stream);
bf_status bf_launch_preparation(const bf_plan *plan, cudaStream_t stream);
bf_status bf_launch_call(const bf_plan *plan, bool capturing, cudaStream_t stream);

/* The steps after the first, without a graph: it waits for the device at each test of the stage. */
bf_status bf_drive_later_steps(const bf_plan *plan, cudaStream_t stream);

/* Likewise a whole table, whose launches all have the arguments of the call. */
bf_status bf_drive_with_peers(const bf_plan *plan, const bf_step *steps, int count, cudaStream_t stream);

/* The next step that is not in the body of this one. */
static inline const bf_step *bf_step_after(const bf_step *step) {
    return step + 1 + step->length;
}

/* call.c */

/* Waits for whatever was enqueued. */
bf_status bf_plan_drain(bf_plan *plan);

/* Returns and clears the failure that kernels have recorded. They must have finished. */
bf_status bf_plan_take_failure(bf_plan *plan);

#endif
