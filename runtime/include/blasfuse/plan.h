/* What the generated _create, _run, _enqueue, _wait and _destroy call. Programs do not use it directly. */
#ifndef BLASFUSE_PLAN_H
#define BLASFUSE_PLAN_H

#include <blasfuse/blasfuse.h>
#include <blasfuse/program.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bf_plan bf_plan;

/* `program` must outlive the plan. `arguments` follows program->creation. */
bf_status bf_plan_create(bf_plan **plan, const bf_program *program, const bf_argument *arguments,
                         cudaStream_t stream);

/* The kernels of a program, and of those that it points to, where the generated file is C. */
typedef struct bf_ptx {
    const char *for_any_card, *with_clusters;
    bool has_line_info, is_loaded;
} bf_ptx;

/* The first call that succeeds writes the kernels' functions into the program's tables. */
bf_status bf_plan_create_from_ptx(bf_plan **plan, const bf_program *program, bf_ptx *ptx,
                                  const bf_argument *arguments, cudaStream_t stream);

/* `arguments` follows program->call. Written scalars are host pointers here... */
bf_status bf_plan_run(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream);

/* ...and device pointers here. */
bf_status bf_plan_enqueue(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream);

bf_status bf_plan_wait(bf_plan *plan);
void bf_plan_destroy(bf_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
