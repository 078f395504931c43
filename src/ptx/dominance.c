/* By Cooper, Harvey and Kennedy's iteration. */
#include "ptx/dominance.h"

static Block **cut_blocks(Arena *arena, const PtxCode *code) {
    const guint count = code->instructions->len;
    Block **block_of = ARENA_ARRAY(arena, Block *, count + 1);
    Block **at_label = ARENA_ARRAY(arena, Block *, code->label_count);
    Block *block = NULL;
    for (guint at = 0; at < count; at++) {
        const Instruction *instruction = ptx_instruction(code, at);
        const Verb verb = instruction->opcode->verb;
        block = block && verb != VERB_label ? block : ARENA_NEW(arena, Block, .first = at);
        block->end = at + 1;
        block_of[at] = block;
        if (verb == VERB_label)
            at_label[instruction->operands[0].id] = block;
        block = verb == VERB_bra || verb == VERB_ret ? NULL : block;
    }
    for (guint at = 0; at < count; at = block_of[at]->end) {
        block = block_of[at];
        const Instruction *last = ptx_instruction(code, block->end - 1);
        const Verb verb = last->opcode->verb;
        block->next[0] = verb == VERB_bra ? at_label[last->operands[0].id] : NULL;
        block->next[1] =
            last->guard.kind || (verb != VERB_bra && verb != VERB_ret) ? block_of[block->end] : NULL;
    }
    return block_of;
}

static GPtrArray *reverse_postorder(Arena *arena, Block *entry) {
    GPtrArray *finished = arena_list(arena);
    GPtrArray *path = arena_list(arena);
    entry->rank = -1;
    g_ptr_array_add(path, entry);
    for (Block *block; (block = list_last(path));) {
        Block *unseen = block->next[0] && !block->next[0]->rank ? block->next[0] : block->next[1];
        if (unseen && !unseen->rank) {
            unseen->rank = -1;
            g_ptr_array_add(path, unseen);
        } else {
            g_ptr_array_add(finished, g_ptr_array_steal_index(path, path->len - 1));
        }
    }
    FOR_EACH_REVERSED (Block, block, finished) {
        g_ptr_array_add(path, block);
        block->rank = (int)path->len;
    }
    return path;
}

static Block *common_dominator(Block *a, Block *b) {
    while (a != b)
        if (a->rank > b->rank)
            a = a->dominator;
        else
            b = b->dominator;
    return a;
}

Dominance dominance_find(Arena *arena, const PtxCode *code) {
    Block **block_of = cut_blocks(arena, code);
    GPtrArray *order = reverse_postorder(arena, block_of[0]);
    block_of[0]->dominator = block_of[0];
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH (Block, block, order)
            for (int i = 0; i < 2; i++) {
                Block *next = block->next[i];
                Block *common = next && next->dominator ? common_dominator(block, next->dominator) : block;
                if (next && next->dominator != common) {
                    next->dominator = common;
                    has_changed = true;
                }
            }
    }
    /* Children take their numbers from the end of their parent's. */
    int *taken = ARENA_ARRAY(arena, int, order->len + 1);
    FOR_EACH_REVERSED (Block, block, order) {
        block->tree_size++;
        block->dominator->tree_size += block_at ? block->tree_size : 0;
    }
    FOR_EACH (Block, block, order) {
        const Block *parent = block->dominator;
        if (block_at)
            block->tree_start =
                parent->tree_start + parent->tree_size - (taken[parent->rank] += block->tree_size);
    }
    return (Dominance){order, block_of};
}

bool dominates(const Dominance *dominance, guint earlier, guint later) {
    const Block *a = dominance->block_of[earlier];
    const Block *b = dominance->block_of[later];
    return a == b ? earlier < later
                  : b->tree_start >= a->tree_start && b->tree_start < a->tree_start + a->tree_size;
}
