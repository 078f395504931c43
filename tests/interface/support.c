#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARRAYS = 256 };

static void *arrays[MOST_ARRAYS];
static int array_count;

void expect(bool holds, const char *text, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: expected %s\nthe last error was: %s\n", file, line, text, bf_last_error());
    exit(EXIT_FAILURE);
}

bool last_error_has(const char *words) {
    return strstr(bf_last_error(), words) != NULL;
}

cudaStream_t start_stream(void) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        puts("there is no GPU");
        exit(EXIT_SKIPPED);
    }
    cudaStream_t stream = NULL;
    EXPECT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

bool host_drives_loops(void) {
    return getenv("BLASFUSE_HOST_LOOPS") && strcmp(getenv("BLASFUSE_HOST_LOOPS"), "1") == 0;
}

void copy_bytes(void *to, const void *from, size_t bytes) {
    EXPECT_OK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    EXPECT_OK(cudaStreamSynchronize(NULL));
}

void *device_array(const void *host, size_t count, size_t element_bytes) {
    EXPECT(array_count < MOST_ARRAYS);
    EXPECT_OK(cudaMalloc(&arrays[array_count], (count + 1) * element_bytes));
    char *array = (char *)arrays[array_count++] + element_bytes;
    EXPECT_OK(cudaMemset(array, 0, count * element_bytes));
    EXPECT_OK(cudaStreamSynchronize(NULL));
    if (host)
        copy_bytes(array, host, count * element_bytes);
    return array;
}

double *device_filled(size_t count, double value) {
    double *host = malloc(count * sizeof *host);
    for (size_t i = 0; i < count; i++)
        host[i] = value;
    double *array = device_array(host, count, sizeof *host);
    free(host);
    return array;
}

double device_element(const double *array, size_t at) {
    double element = 0;
    copy_bytes(&element, array + at, sizeof element);
    return element;
}

#ifndef BF_EMULATOR
cudaGraphExec_t end_capture(cudaStream_t stream) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    EXPECT_OK(cudaStreamEndCapture(stream, &graph));
    EXPECT_OK(cudaGraphInstantiate(&replay, graph, 0));
    EXPECT_OK(cudaGraphDestroy(graph));
    return replay;
}
#endif

int finish(cudaStream_t stream) {
    while (array_count > 0)
        EXPECT_OK(cudaFree(arrays[--array_count]));
    EXPECT_OK(cudaStreamDestroy(stream));
    EXPECT_OK(cudaDeviceSynchronize());
    return EXIT_SUCCESS;
}
