/* nvrtc_build FILE OPTION... compiles generated CUDA to machine code as `blasfuse run` does, with no GPU. */
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
    FILE *file = count > 1 ? fopen(words[1], "r") : NULL;
    char *text = NULL;
    size_t bytes = 0;
    nvrtcProgram program = NULL;
    const int succeeds =
        file && getdelim(&text, &bytes, '\0', file) > 0 &&
        nvrtcCreateProgram(&program, text, words[1], 0, NULL, NULL) == NVRTC_SUCCESS &&
        nvrtcCompileProgram(program, count - 2, (const char *const *)words + 2) == NVRTC_SUCCESS &&
        nvrtcGetCUBINSize(program, &bytes) == NVRTC_SUCCESS && bytes > 0;
    if (!succeeds)
        fprintf(stderr, "nvrtc_build: it did not compile\n");
    return succeeds ? EXIT_SUCCESS : EXIT_FAILURE;
}
