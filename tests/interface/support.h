/* These programs are built for the emulator and for GPU hosts, with nothing but a C library. */
#ifndef BLASFUSE_TESTS_INTERFACE_SUPPORT_H
#define BLASFUSE_TESTS_INTERFACE_SUPPORT_H

#include <blasfuse/blasfuse.h>

enum { EXIT_SKIPPED = 77 };

/* These end the program if they are not met. */
#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == 0)
#define EXPECT_STATUS(call, status, words) EXPECT((call) == (status) && last_error_has(words))

void expect(bool holds, const char *text, const char *file, int line);
bool last_error_has(const char *words);

/* A stream that does not wait for the default one, so that work on the wrong stream shows. Ends the program
   as skipped if there is no GPU. */
cudaStream_t start_stream(void);

/* Whether the environment asks for that. Loops of several kernels cannot be captured then. */
bool host_drives_loops(void);

/* Memory is freed by finish(), and aligned to no more than `element_bytes`. `host` may be NULL, for zeros. */
void *device_array(const void *host, size_t count, size_t element_bytes);
#define DEVICE_COPY(array) device_array(array, sizeof(array) / sizeof *(array), sizeof *(array))
double *device_filled(size_t count, double value);

/* Both are done on return. */
void copy_bytes(void *to, const void *from, size_t bytes);
double device_element(const double *array, size_t at);

#ifndef BF_EMULATOR
cudaGraphExec_t end_capture(cudaStream_t stream);
#endif

int finish(cudaStream_t stream);

#endif
