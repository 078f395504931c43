/* _enqueue in a CUDA graph. A global capture fails if anything waits, allocates or uses the default stream.
 */
#include "calls.h"
#include "support.h"

#include <stdio.h>

/* Only a replay says how many turns there are, since the loop's test is on the device. */
static void expect_replay(cudaGraphExec_t replay, cudaStream_t stream, double *x, size_t count,
                          const int64_t *device_turns, double start, int64_t wanted_turns) {
    copy_bytes(x, device_filled(count, start), count * sizeof *x);
    EXPECT_OK(cudaGraphLaunch(replay, stream));
    EXPECT_OK(cudaStreamSynchronize(stream));
    int64_t turns = -1;
    copy_bytes(&turns, device_turns, sizeof turns);
    EXPECT(turns == wanted_turns && device_element(x, count - 1) == start * (1 << wanted_turns));
}

static cudaGraphExec_t capture(grow_plan *plan, double *x, int64_t i, int64_t *turns, cudaStream_t stream) {
    EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_OK(grow_enqueue(plan, x, i, 64, turns, stream));
    return end_capture(stream);
}

static void replays_follow_their_data(cudaStream_t stream, size_t count) {
    double *x = device_filled(count, 1);
    int64_t *turns = device_array(NULL, 1, sizeof *turns);
    grow_plan *plan = NULL;
    EXPECT_OK(grow_create(&plan, count, stream));
    cudaGraphExec_t good = capture(plan, x, 0, turns, stream);
    cudaGraphExec_t bad = capture(plan, x, -1, turns, stream);
    EXPECT_OK(cudaStreamSynchronize(stream));
    EXPECT(device_element(x, 0) == 1);

    expect_replay(good, stream, x, count, turns, 1, 6);
    expect_replay(good, stream, x, count, turns, 8, 3);
    expect_replay(good, stream, x, count, turns, 64, 0);
    EXPECT_OK(grow_wait(plan));

    EXPECT_OK(cudaGraphLaunch(bad, stream));
    EXPECT_STATUS(grow_wait(plan), BF_OUT_OF_RANGE, "x[i] is out of range");
    EXPECT_OK(grow_run(plan, x, 1, 128, NULL, stream));
    expect_replay(good, stream, x, count, turns, 2, 5);
    EXPECT_OK(grow_wait(plan));

    EXPECT_OK(cudaGraphExecDestroy(good));
    EXPECT_OK(cudaGraphExecDestroy(bad));
    grow_destroy(plan);
}

/* The refusal must leave the caller's capture whole. */
static void host_loops_are_refused(cudaStream_t stream) {
    grow_plan *plan = NULL;
    double *x = device_filled(3, 1);
    EXPECT_OK(grow_create(&plan, 3, stream));
    EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_STATUS(grow_enqueue(plan, x, 0, 64, NULL, stream), BF_INVALID_ARGUMENT, "BLASFUSE_HOST_LOOPS");
    EXPECT_OK(cudaGraphExecDestroy(end_capture(stream)));
    grow_destroy(plan);
}

int main(void) {
    cudaStream_t stream = start_stream();
    if (!FUSED && host_drives_loops()) {
        host_loops_are_refused(stream);
        puts("with BLASFUSE_HOST_LOOPS=1, loops cannot be captured");
        finish(stream);
        return EXIT_SKIPPED;
    }
    replays_follow_their_data(stream, 33);
    replays_follow_their_data(stream, 200000);
    return finish(stream);
}
