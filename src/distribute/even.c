/* The split that the command makes, and that predictions are for. */
#include "distribute/distribute.h"

int64_t even_share_start(int64_t total, int rank, int ranks) {
    return total / ranks * rank + MIN(rank, total % ranks);
}

int64_t *rank_port_values(Arena *arena, const Graph *graph, const int64_t *of_script, int rank, int ranks) {
    int64_t *values = ARENA_ARRAY(arena, int64_t, graph->ports->len);
    FOR_EACH (Port, port, graph->ports)
        values[port_at] = port_is_of_script(port) ? *of_script++ : 0;
    FOR_EACH (Port, port, graph->ports) {
        const int64_t total = port->total ? size_evaluate(graph, port->total, values) : 0;
        if (port->total)
            values[port_at] =
                total < 0 ? -1
                          : even_share_start(total, rank + 1, ranks) - even_share_start(total, rank, ranks);
    }
    return values;
}
