#include "ptx/helpers.h"

#include "ptx/read.h"

const int PTX_TARGETS[PTX_TARGET_COUNT] = {75, 90};

struct PtxHelpers {
    GMutex lock;
    PtxIndex *index;
    int target;
    PtxBuilder *build;
    const void *context;
};

PtxHelpers *ptx_helpers_new(Arena *arena, int target, const char *prebuilt, PtxBuilder *build,
                            const void *context) {
    Arena *own = arena_adopt(arena, arena_create(), (GDestroyNotify)arena_destroy);
    PtxHelpers *helpers = ARENA_NEW(arena, PtxHelpers, .index = ptx_index_new(own), .target = target,
                                    .build = build, .context = context);
    g_mutex_init(&helpers->lock);
    ptx_index_add(helpers->index, prebuilt);
    return helpers;
}

static const char *find(PtxHelpers *helpers, GHashTable *table, const char *name) {
    g_mutex_lock(&helpers->lock);
    const char *found = g_hash_table_lookup(table, name);
    g_mutex_unlock(&helpers->lock);
    return found;
}

const char *helpers_find_function(PtxHelpers *helpers, const char *name) {
    return find(helpers, helpers->index->functions, name);
}

const char *helpers_find_data(PtxHelpers *helpers, const char *name) {
    return find(helpers, helpers->index->data, name);
}

bool helpers_build(PtxHelpers *helpers, GTree *sources, GError **error) {
    g_autoptr(GString) cuda = g_string_new(NULL);
    g_mutex_lock(&helpers->lock);
    for (GTreeNode *source = g_tree_node_first(sources); source; source = g_tree_node_next(source))
        if (!g_hash_table_contains(helpers->index->functions, g_tree_node_key(source)))
            g_string_append(cuda, g_tree_node_value(source));
    const bool lacks_some = cuda->len > 0;
    g_string_prepend(cuda, "#include <blasfuse/device/instance.cuh>\n");
    char *text = lacks_some ? helpers->build(helpers->context, cuda->str, helpers->target, error) : NULL;
    if (text)
        ptx_index_add(helpers->index, arena_adopt(helpers->index->arena, text, g_free));
    g_mutex_unlock(&helpers->lock);
    return text || !lacks_some;
}

void helpers_print_module_start(PtxHelpers *helpers, GString *out) {
    g_mutex_lock(&helpers->lock);
    g_string_append_printf(out, ".version %d.%d\n.target sm_%d\n.address_size 64\n",
                           helpers->index->version / 10, helpers->index->version % 10, helpers->target);
    g_mutex_unlock(&helpers->lock);
}
