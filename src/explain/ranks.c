/* Prints what crosses ranks, for people. */
#include "explain/report.h"
#include "explain/words.h"

static Location place_of(const Task *task) {
    const Node *totals = task->kind == TASK_SWEEP ? sweep_totals(task->sweep) : NULL;
    const Node *node = task->kind == TASK_ALL_REDUCE ? task->items->pdata[0]
                       : totals                      ? totals
                                                     : ((Halo *)task->exchange->halos->pdata[0])->gatherer;
    return node->location;
}

const Location *crossing_line(Arena *arena, const Crossing *crossing) {
    return arena_copy(arena, (Location[]){place_of(crossing->task)}, sizeof(Location));
}

static void print_crossing(GString *out, Arena *arena, const Crossing *crossing) {
    const Exchange *exchange = crossing->task->exchange;
    GPtrArray *names = arena_list(arena);
    FOR_EACH (Halo, halo, exchange->halos)
        name_add_once(names, halo->source->name);
    g_string_append(out, "    ");
    if (!node_is_constant(exchange->record_bytes, 0))
        g_string_append_printf(
            out, "all-reduce%s%s",
            isnan(crossing->record_bytes)
                ? ""
                : arena_printf(arena, " of %s a rank", bytes_text(arena, crossing->record_bytes)),
            names->len ? ", and " : "");
    if (names->len)
        g_string_append_printf(out, "ghosts of %s", name_list_text(arena, names));
    if (names->len && !isnan(crossing->messages))
        g_string_append_printf(out, ": %.0f message%s, %s", crossing->messages,
                               crossing->messages == 1 ? "" : "s", bytes_text(arena, crossing->halo_bytes));
    g_string_append_printf(out, "%s\n        %s\n",
                           exchange->ahead      ? "; overlaps the next product"
                           : exchange->overlaps ? "; overlaps the inner rows"
                                                : "",
                           line_text(arena, place_of(crossing->task)));
}

static void print_scales(GString *out, const GPtrArray *scales, const char *card) {
    const Network *network = &ASSUMED_NETWORK;
    const Scale *alone = scales->pdata[0];
    g_string_append_printf(
        out,
        "A model, not a measurement. It assumes an %s a rank, %.0f us a message, %.0f GB/s, and "
        "%.0f us for each stop of a kernel:\n"
        "    ranks  messages  halo kB    work us    wait us  speedup\n",
        card, network->latency * 1e6, network->rate / 1e9, network->stop * 1e6);
    FOR_EACH (Scale, scale, scales) {
        double messages = 0, bytes = 0;
        FOR_EACH (Crossing, crossing, scale->crossings) {
            messages += crossing->messages;
            bytes += crossing->halo_bytes;
        }
        const double seconds = scale->work_seconds + scale->wait_seconds;
        g_string_append_printf(out, "    %5d  %8.0f %8.1f %10.1f %10.1f %8.2f\n", scale->ranks, messages,
                               bytes / 1e3, scale->work_seconds * 1e6, scale->wait_seconds * 1e6,
                               seconds > 0 ? alone->work_seconds / seconds : 1);
    }
}

const char *scaling_text(Arena *arena, const Scaling *scaling, const Card *card) {
    GString *out = arena_text(arena);
    const Scale *asked = scaling->asked;
    const bool exchanges = asked->ranks > 1 && asked->crossings->len > 0;
    g_string_printf(out, "\nOn %d rank%s, %s %s\n", asked->ranks, asked->ranks == 1 ? "" : "s",
                    scaling->loop
                        ? arena_printf(arena, "a turn of the loop at %s", place_text(arena, *scaling->loop))
                        : "a run",
                    exchanges ? "exchanges this, on the busiest rank:" : "exchanges nothing.");
    for (guint i = 0; exchanges && i < asked->crossings->len; i++)
        print_crossing(out, arena, asked->crossings->pdata[i]);
    if (scaling->scales->len)
        print_scales(out, scaling->scales, card->name);
    return out->str;
}
