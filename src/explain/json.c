/* Prints reports for tools. docs/command.md has the format. */
#include "explain/report.h"

#include <jansson.h>

enum { FORMAT_VERSION = 1, DIGITS = 15 };

/* JSON has no NaN. */
static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

typedef json_t *Converter(Arena *arena, const void *item);

static json_t *list_json(Arena *arena, const GPtrArray *list, Converter *convert) {
    json_t *array = json_array();
    FOR_EACH (void, item, list)
        json_array_append_new(array, convert(arena, item));
    return array;
}

static json_t *name_json(Arena *arena, const void *name) {
    (void)arena;
    return json_string(name);
}

static json_t *line_json(Arena *arena, const void *item) {
    const Location *line = item;
    if (!line)
        return json_null();
    return json_pack("{s:s, s:i, s:s, s:o}", "file", location_file(arena, *line), "line",
                     location_line(*line), "text", location_line_text(arena, *line), "called_from",
                     line_json(arena, line->caller));
}

static json_t *cost_json(const Cost *cost) {
    if (!cost)
        return json_null();
    return json_pack("{s:i, s:i, s:i, s:o, s:o, s:b}", "passes", cost->passes, "barriers", cost->barriers,
                     "launches", cost->launches, "bytes", number_or_null(round(cost->bytes)), "seconds",
                     number_or_null(cost->seconds), "at_most", cost->is_bound);
}

static json_t *item_json(Arena *arena, const void *data) {
    static const char *const kinds[] = {"pass", "barrier", "loop", "branch", "exit"};
    const Item *item = data;
    json_t *object =
        json_pack("{s:s, s:o}", "kind", kinds[item->kind], "lines", list_json(arena, item->lines, line_json));
    json_t *more = NULL;
    if (item->kind == ITEM_PASS)
        more = json_pack(
            "{s:s, s:i, s:s, s:o, s:o, s:o, s:o, s:s?, s:s?, s:s?}", "pass", item->label, "phase",
            item->phase, "shape", item->shape, "reads", list_json(arena, item->reads, name_json), "writes",
            list_json(arena, item->writes, name_json), "unstored",
            list_json(arena, item->unstored, name_json), "cost", cost_json(&item->cost), "not_fused_with",
            item->rival ? item->rival->label : NULL, "reason", item->reason, "extern", item->callee);
    else if (item->kind == ITEM_BARRIER)
        more = json_pack("{s:s, s:o}", "reason", item->reason, "cost", cost_json(&item->cost));
    else if (item->kind == ITEM_LOOP)
        more = json_pack("{s:o, s:o, s:b, s:s?}", "cost", cost_json(&item->cost), "unfused",
                         cost_json(item->unfused), "spread", item->is_spread, "reason", item->reason);
    if (more)
        json_object_update_new(object, more);
    if (item->kind >= ITEM_LOOP)
        json_object_set_new(object, "items", list_json(arena, item->items, item_json));
    return object;
}

static json_t *part_json(Arena *arena, const Part *part) {
    return json_pack("{s:o, s:o, s:o}", "items", list_json(arena, part->items, item_json), "cost",
                     cost_json(&part->cost), "unfused", cost_json(part->unfused));
}

static json_t *home_json(Arena *arena, const void *item) {
    static const char *const levels[] = {"unstored", "registers", "shared", "global"};
    const Home *home = item;
    (void)arena;
    return json_pack("{s:s, s:s, s:o, s:b}", "name", home->name, "home", levels[home->level], "share",
                     number_or_null(home->share), "also_global", home->is_published);
}

static json_t *flow_json(Arena *arena, const void *item) {
    static const char *const turns[] = {"same", "first", "earlier"};
    const Flow *flow = item;
    (void)arena;
    return json_pack("{s:s?, s:s?, s:s?, s:b, s:s}", "from", flow->from ? flow->from->label : NULL, "to",
                     flow->to ? flow->to->label : NULL, "name", flow->name, "scalar", flow->is_scalar, "turn",
                     turns[flow->turn]);
}

static json_t *variant_json(Arena *arena, const void *item) {
    const Variant *variant = item;
    return json_pack("{s:s, s:s, s:i, s:o, s:o, s:o, s:o}", "symbol", variant->symbol, "team",
                     team_name(variant->team), "kernels", variant->kernels, "create",
                     part_json(arena, &variant->create), "run", part_json(arena, &variant->run), "arrays",
                     list_json(arena, variant->homes, home_json), "flows",
                     list_json(arena, variant->flows, flow_json));
}

static json_t *matrix_json(Arena *arena, const void *item) {
    const MatrixChoice *matrix = item;
    (void)arena;
    return json_pack("{s:s, s:s, s:s, s:f}", "name", matrix->name, "layout", matrix->description.layout,
                     "reason", matrix->description.reason, "bytes_a_nonzero",
                     matrix->description.bytes_per_nonzero);
}

static json_t *plan_json(Arena *arena, const PlanChoices *plan) {
    if (!plan)
        return json_null();
    return json_pack("{s:s, s:s, s:i, s:i, s:o, s:s?}", "device", plan->device, "team",
                     team_name(plan->taken.team), "blocks", plan->taken.blocks, "threads",
                     plan->taken.threads, "matrices", list_json(arena, plan->matrices, matrix_json), "tuning",
                     plan->tuning);
}

static json_t *alternative_json(Arena *arena, const void *item) {
    const Alternative *alternative = item;
    (void)arena;
    return json_pack("{s:s, s:o}", "schedule", alternative->name, "cost",
                     cost_json(alternative->model.fits ? &alternative->cost : NULL));
}

static json_t *crossing_json(Arena *arena, const void *item) {
    const Crossing *crossing = item;
    return json_pack("{s:o, s:o, s:o, s:o, s:b}", "line", line_json(arena, crossing_line(arena, crossing)),
                     "messages", number_or_null(crossing->messages), "halo_bytes",
                     number_or_null(crossing->halo_bytes), "record_bytes",
                     number_or_null(crossing->record_bytes), "overlaps", crossing->task->exchange->overlaps);
}

static json_t *scale_json(Arena *arena, const void *item) {
    const Scale *scale = item;
    return json_pack("{s:i, s:o, s:o, s:o}", "ranks", scale->ranks, "exchanges",
                     list_json(arena, scale->crossings, crossing_json), "work_seconds",
                     number_or_null(scale->work_seconds), "wait_seconds",
                     number_or_null(scale->wait_seconds));
}

static json_t *scaling_json(Arena *arena, const Scaling *scaling) {
    return !scaling ? json_null()
                    : json_pack("{s:o, s:o}", "asked", scale_json(arena, scaling->asked), "model",
                                list_json(arena, scaling->scales, scale_json));
}

static json_t *report_json(Arena *arena, const void *item) {
    const Report *report = item;
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "symbol", report->symbol, "card", report->card->name, "plan",
        plan_json(arena, report->plan), "main_loop", line_json(arena, report->forecast.loop), "alternatives",
        list_json(arena, report->forecast.alternatives, alternative_json), "variants",
        list_json(arena, report->variants, variant_json), "scaling", scaling_json(arena, report->scaling));
}

const char *reports_as_json(Arena *arena, const GPtrArray *reports) {
    json_t *root =
        json_pack("{s:i, s:o}", "version", FORMAT_VERSION, "exports", list_json(arena, reports, report_json));
    const char *text =
        arena_adopt(arena, json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS)), free);
    json_decref(root);
    return arena_printf(arena, "%s\n", text);
}
