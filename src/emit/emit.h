/* The generated files, and the tables in them. */
#ifndef BLASFUSE_EMIT_EMIT_H
#define BLASFUSE_EMIT_EMIT_H

#include "compiler.h"
#include "ptx/ptx.h"

/* The tables that the runtime walks, without the kernels' functions. */
bf_program *program_describe(const DeviceCode *code, const char *symbol);

/* `exports` holds Export. */
const char *header_file_text(Arena *arena, const char *script_name, const GPtrArray *exports);

/* Given `own_name`, the kernels' lines are the script's, and those after them are that file's again. */
const char *cuda_file_text(Arena *arena, const char *script_name, const GPtrArray *exports,
                           const char *own_name);

/* In place of that: plain C, with the kernels as PTX for each target. */
const char *c_file_text(Arena *arena, const Compilation *compilation, PtxHelpers *helpers[PTX_TARGET_COUNT],
                        GError **error);

/* The structures and kernels. */
void cuda_print(GString *out, const DeviceCode *code, bool has_line_info);

void cuda_print_declarator(GString *out, IrType type, bool is_const, const char *name);

/* The types and prototypes of the C interface. */
void interface_print_declarations(GString *out, Graph *graph, const char *symbol);

/* The tables as constants, and the functions of the C interface: for the C file, or else the CUDA file. */
void tables_print(GString *out, const Export *build, bool is_c);
void interface_print_definitions(GString *out, const Graph *graph, const char *symbol, bool is_c);

/* Users' text stays text: it can neither end the comment or string, nor swallow the next line. */
void print_comment(GString *out, int indent, const char *text);
void print_string(GString *out, const char *text);
void print_file_name(GString *out, const char *file);
void print_line_directive(GString *out, int line, const char *file);

/* As UTF-8, with spaces for control characters. */
void print_plain(GString *out, const char *text);

#endif
