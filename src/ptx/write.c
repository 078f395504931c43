#include "ptx/write.h"

#include <inttypes.h>

static const struct {
    const char *type, *prefix;
} classes[] = {{"pred", "%p"}, {"b16", "%h"}, {"b32", "%r"}, {"b64", "%d"}};

/* Registers, labels and objects are numbered as they appear, from 1. */
typedef struct Writer {
    GString *out;
    const PtxCode *code;
    int *register_numbers, *label_numbers, *object_numbers;
    int registers[G_N_ELEMENTS(classes)], labels, objects;
} Writer;

static void write_numbered(Writer *writer, const char *prefix, int *number, int *count) {
    *number = *number ? *number : ++*count;
    g_string_append_printf(writer->out, "%s%d", prefix, *number);
}

static void write_bare(Writer *writer, Operand operand) {
    GString *out = writer->out;
    switch (operand.kind) {
    case OPERAND_REGISTER: {
        const int class = MIN(ptx_register_bits(writer->code, operand) / 16, 3);
        write_numbered(writer, classes[class].prefix, &writer->register_numbers[operand.id],
                       &writer->registers[class]);
        break;
    }
    case OPERAND_LABEL:
        write_numbered(writer, "$L", &writer->label_numbers[operand.id], &writer->labels);
        break;
    case OPERAND_OBJECT:
        if (operand.id == ARGUMENT_OBJECT)
            g_string_append(out, "$args");
        else
            write_numbered(writer, "$local", &writer->object_numbers[operand.id], &writer->objects);
        break;
    case OPERAND_INTEGER: g_string_append_printf(out, "%" PRId64, operand.number); break;
    case OPERAND_F32: g_string_append_printf(out, "0f%08" PRIX32, (uint32_t)operand.number); break;
    case OPERAND_F64: g_string_append_printf(out, "0d%016" PRIX64, (uint64_t)operand.number); break;
    default: g_string_append(out, g_quark_to_string(operand.id)); break;
    }
}

static void write_operand(Writer *writer, const char *before, Operand operand) {
    GString *out = writer->out;
    g_string_append(out, operand.marks & MARK_AFTER_BAR ? "|" : before);
    g_string_append(out, operand.marks & MARK_OPENS_VECTOR ? "{"
                         : operand.marks & MARK_ADDRESS    ? "["
                         : operand.marks & MARK_NEGATED    ? "!"
                                                           : "");
    write_bare(writer, operand);
    if ((operand.marks & MARK_ADDRESS) && operand.number)
        g_string_append_printf(out, "+%" PRId64, operand.number);
    g_string_append(out, operand.marks & MARK_CLOSES_VECTOR ? "}" : operand.marks & MARK_ADDRESS ? "]" : "");
}

static void write_instruction(Writer *writer, const Instruction *instruction) {
    const Verb verb = instruction->opcode->verb;
    if (verb == VERB_label) {
        write_operand(writer, "", instruction->operands[0]);
        g_string_append(writer->out, ":\n");
        return;
    }
    g_string_append_c(writer->out, ' ');
    if (instruction->guard.kind) {
        write_operand(writer, "@", instruction->guard);
        g_string_append_c(writer->out, ' ');
    }
    g_string_append(writer->out, instruction->opcode->text);
    for (int i = 0; i < instruction->count; i++)
        write_operand(writer, i && verb != VERB_loc ? ", " : " ", instruction->operands[i]);
    g_string_append(writer->out, verb == VERB_loc ? "\n" : ";\n");
}

void ptx_write_kernel(GString *out, const PtxCode *code, const char *name, int most_threads) {
    g_autoptr(Arena) scratch = arena_create();
    Writer writer = {.out = arena_text(scratch),
                     .code = code,
                     .register_numbers = ARENA_ARRAY(scratch, int, code->register_bits->len),
                     .label_numbers = ARENA_ARRAY(scratch, int, code->label_count),
                     .object_numbers = ARENA_ARRAY(scratch, int, code->objects->len)};
    for (guint i = 0; i < code->instructions->len; i++)
        write_instruction(&writer, ptx_instruction(code, i));

    const Object argument = ptx_object(code, ARGUMENT_OBJECT);
    g_string_append_printf(out,
                           "\n.visible .entry %s(.param .align %d .b8 $args[%d])\n.maxntid %d, 1, 1\n{\n",
                           name, argument.alignment, argument.bytes, most_threads);
    for (size_t class = 0; class < G_N_ELEMENTS(classes); class ++)
        g_string_append_printf(out, " .reg .%s %s<%d>;\n", classes[class].type, classes[class].prefix,
                               writer.registers[class] + 1);
    for (int id = 0; id < (int)code->objects->len; id++)
        if (writer.object_numbers[id])
            g_string_append_printf(out, " .local .align %d .b8 $local%d[%d];\n",
                                   ptx_object(code, id).alignment, writer.object_numbers[id],
                                   ptx_object(code, id).bytes);
    g_string_append_len(out, writer.out->str, (gssize)writer.out->len);
    g_string_append(out, "}\n");
}
