/* The emulator makes no graph. A stream that pretends to capture still does its work at once. */
#include "../loops.h"

bf_status bf_loops_create(bf_plan *plan) {
    (void)plan;
    return BF_OK;
}

bf_status bf_loops_allow_capture(const bf_plan *plan) {
    (void)plan;
    return BF_OK;
}

bf_status bf_loops_launch(const bf_plan *plan, bool capturing, cudaStream_t stream) {
    (void)capturing;
    return bf_drive_later_steps(plan, stream);
}

void bf_loops_destroy(bf_plan *plan) {
    (void)plan;
}
