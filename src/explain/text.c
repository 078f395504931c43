/* Prints reports for people. */
#include "explain/report.h"
#include "explain/words.h"

enum { INDENT = 4 };

typedef struct Printer {
    Arena *arena;
    GString *out;
} Printer;

#define SAY(printer, indent, format, ...)                                                                    \
    g_string_append_printf((printer)->out, "%*s" format "\n", (indent)*INDENT, "", __VA_ARGS__)

static void print_lines(const Printer *printer, const Item *item, int indent) {
    FOR_EACH (Location, line, item->lines)
        SAY(printer, indent, "%s", line_text(printer->arena, *line));
}

static void print_pass(const Printer *printer, const Item *pass, int indent) {
    SAY(printer, indent, "pass %s over %s%s%s", pass->label, pass->shape, pass->lines->len ? "" : ", a copy",
        pass->callee ? arena_printf(printer->arena, ", by your %s between launches", pass->callee)
                     : bytes_and_time_text(printer->arena, pass->cost));
    print_lines(printer, pass, indent + 1);
    const GPtrArray *groups[] = {pass->reads, pass->writes, pass->unstored};
    static const char *const verbs[] = {"reads", "writes", "keeps in registers"};
    GString *uses = arena_text(printer->arena);
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (groups[i]->len)
            g_string_append_printf(uses, "%s%s %s", uses->len ? "; " : "", verbs[i],
                                   name_list_text(printer->arena, groups[i]));
    if (uses->len)
        SAY(printer, indent + 1, "%s", uses->str);
    if (pass->rival)
        SAY(printer, indent + 1, "not fused with pass %s: %s", pass->rival->label, pass->reason);
}

static void print_totals(const Printer *printer, int indent, const char *what, Cost cost,
                         const Cost *unfused) {
    SAY(printer, indent, "%s: %s", what, cost_text(printer->arena, cost));
    if (unfused)
        SAY(printer, indent, "without fusion: %s", cost_text(printer->arena, *unfused));
}

static void print_items(const Printer *printer, const GPtrArray *items, int indent) {
    static const char *const headings[] = {
        [ITEM_LOOP] = "loop at", [ITEM_BRANCH] = "in a branch of", [ITEM_EXIT] = "on leaving at"};
    FOR_EACH (Item, item, items) {
        if (item->kind == ITEM_PASS) {
            print_pass(printer, item, indent);
        } else if (item->kind == ITEM_BARRIER) {
            SAY(printer, indent, "barrier: %s", item->reason);
            print_lines(printer, item, indent + 1);
        } else {
            SAY(printer, indent, "%s %s", headings[item->kind],
                line_text(printer->arena, *(Location *)item->lines->pdata[0]));
            if (item->reason)
                SAY(printer, indent + 1, "%s", item->reason);
            print_items(printer, item->items, indent + 1);
        }
        if (item->kind == ITEM_LOOP)
            print_totals(printer, indent + 1, item->is_spread ? "all turns" : "a turn", item->cost,
                         item->unfused);
    }
}

static bool has_loop(const GPtrArray *items) {
    FOR_EACH (Item, item, items)
        if ((item->kind == ITEM_LOOP && !item->is_spread) || has_loop(item->items))
            return true;
    return false;
}

static void print_part(const Printer *printer, const char *heading, const Part *part) {
    SAY(printer, 0, "\n%s", heading);
    print_items(printer, part->items, 1);
    print_totals(printer, 1, has_loop(part->items) ? "outside loops" : "in all", part->cost, part->unfused);
}

static const char *home_text(const Printer *printer, const Home *home) {
    const char *share = isnan(home->share) ? " (as much as fits)"
                        : home->share < 1
                            ? arena_printf(printer->arena, " (%.0f%%)", floor(100 * home->share))
                            : "";
    return arena_printf(printer->arena, "%s%s%s", home->name, share, home->is_published ? "*" : "");
}

static void print_homes(const Printer *printer, const Variant *variant) {
    static const char *const levels[] = {[LEVEL_UNSTORED] = "registers, never stored",
                                         [LEVEL_REGISTERS] = "registers, from pass to pass",
                                         [LEVEL_SHARED] = "shared memory",
                                         [LEVEL_GLOBAL] = "global memory"};
    if (variant->homes->len)
        SAY(printer, 0, "\n%s", "Where the arrays live:");
    bool any_is_published = false;
    for (Level level = LEVEL_UNSTORED; level <= LEVEL_GLOBAL; level++) {
        GPtrArray *names = arena_list(printer->arena);
        FOR_EACH (Home, home, variant->homes) {
            any_is_published |= home->is_published;
            if (home->level == level)
                g_ptr_array_add(names, (char *)home_text(printer, home));
        }
        if (names->len)
            SAY(printer, 1, "%s: %s", levels[level], name_list_text(printer->arena, names));
    }
    if (any_is_published)
        SAY(printer, 1, "%s", "* also in global memory, for other threads or the caller");
}

static void print_variant(const Printer *printer, const Report *report, const Variant *variant) {
    const char *how =
        variant->team != BF_TEAM_STREAMING
            ? arena_printf(printer->arena, ", with its problem on chip in one %s", team_name(variant->team))
        : report->variants->len > 1 ? ", and streams through memory"
                                    : "";
    SAY(printer, 0, "%s runs as %d kernel%s%s.", variant->symbol, variant->kernels,
        variant->kernels == 1 ? "" : "s", how);
    if (variant->has_externs)
        SAY(printer, 0, "%s", "Its counts, bytes and times leave out the work of extern operators.");
    if (variant->create.items->len)
        print_part(printer, "Once, at create:", &variant->create);
    print_part(printer, "In each run:", &variant->run);
    print_homes(printer, variant);
    g_string_append_c(printer->out, '\n');
}

const char *plan_choices_text(Arena *arena, const PlanChoices *plan) {
    const bf_plan_description taken = plan->taken;
    GString *text = arena_text(arena);
    if (plan->tuning)
        g_string_printf(text, "tuning = %s\n", plan->tuning);
    g_string_append_printf(text, "team = %s  # %d block%s of %d threads%s\n", team_name(taken.team),
                           taken.blocks, taken.blocks == 1 ? "" : "s", taken.threads,
                           taken.team == BF_TEAM_STREAMING ? "" : ", resident on chip");
    FOR_EACH (MatrixChoice, matrix, plan->matrices)
        g_string_append_printf(text, "%s.layout = %s  # %s\n%s.bytes_a_nonzero = %.2f\n", matrix->name,
                               matrix->description.layout, matrix->description.reason, matrix->name,
                               matrix->description.bytes_per_nonzero);
    return text->str;
}

static void print_plan(const Printer *printer, const Report *report) {
    const PlanChoices *plan = report->plan;
    SAY(printer, 0, "A plan for %s on %s%s has:", report->symbol, plan->device,
        plan->is_emulated ? ", which is far smaller than a GPU," : "");
    SAY(printer, 0, "%s", plan_choices_text(printer->arena, plan));
}

static void print_forecast(const Printer *printer, const Report *report) {
    const Forecast *forecast = &report->forecast;
    const Alternative *fastest = forecast_fastest(forecast, false);
    const char *span = forecast->loop ? arena_printf(printer->arena, "a turn of the loop at %s",
                                                     place_text(printer->arena, *forecast->loop))
                                      : "a run";
    if (isnan(fastest->cost.seconds)) {
        SAY(printer, 0, "Give the sizes and sparse matrices of %s to see bytes and times%s.", report->symbol,
            report->variants->len > 1 ? ", and which variant a plan takes" : "");
        return;
    }
    SAY(printer, 0, "Predicted for %s, on an %s:", span, report->card->name);
    FOR_EACH (Alternative, alternative, forecast->alternatives) {
        const bool is_taken =
            report->plan && alternative == forecast_of_team(forecast, report->plan->taken.team);
        const bool is_best = alternative == fastest && forecast_of_team(forecast, BF_TEAM_GRID);
        SAY(printer, 1, "%-10s %s%s%s", alternative->name,
            alternative->model.fits         ? cost_text(printer->arena, alternative->cost)
            : alternative->leaves_to_spread ? "would run the turns of a forall in order"
                                            : "does not fit on chip",
            is_best ? "  <- the fastest" : "",
            !is_taken ? ""
            : is_best ? ", and the plan's"
                      : "  <- the plan's");
    }
}

const char *reports_as_text(Arena *arena, const GPtrArray *reports) {
    const Printer printer = {arena, arena_text(arena)};
    FOR_EACH (Report, report, reports) {
        g_string_append(printer.out, report_at ? "\n" : "");
        if (report->plan)
            print_plan(&printer, report);
        FOR_EACH (Variant, variant, report->variants)
            print_variant(&printer, report, variant);
        print_forecast(&printer, report);
        if (report->scaling)
            g_string_append(printer.out, scaling_text(arena, report->scaling, report->card));
    }
    return printer.out->str;
}
