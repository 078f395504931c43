/* Runs the PTX printer's kernels on the emulator, so that they can be checked without a GPU. It stops a
   launch at an access that a card would refuse: one that is misaligned, or names the wrong address space. */
#ifndef BLASFUSE_INTERPRETER_INTERPRETER_H
#define BLASFUSE_INTERPRETER_INTERPRETER_H

#include "support/arena.h"

typedef struct Interpreter Interpreter;

/* `emulator` is the dlopen handle of what holds the emulator. `ptx` is a module, and must outlive the arena.
 */
Interpreter *interpreter_new(Arena *arena, void *emulator, const char *ptx);

/* What the emulator takes in place of the kernel's address. */
const void *interpreter_find_kernel(Interpreter *interpreter, const char *name, GError **error);

#endif
