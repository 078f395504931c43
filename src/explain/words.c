#include "explain/words.h"

#include "emit/emit.h"

bool name_is_among(GPtrArray *names, const char *name) {
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

void name_add_once(GPtrArray *names, const char *name) {
    if (!name_is_among(names, name_or_temporary(name)))
        g_ptr_array_add(names, (char *)name_or_temporary(name));
}

const char *name_list_text(Arena *arena, const GPtrArray *names) {
    GString *text = arena_text(arena);
    FOR_EACH (char, name, names)
        g_string_append_printf(text, "%s%s", name_at ? ", " : "", name);
    return text->str;
}

/* Three digits, in the largest of the units that leaves one before the point. */
static const char *scaled_text(Arena *arena, double value, const char *const *units) {
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    return arena_printf(arena, "%.3g %s", value, *units);
}

const char *bytes_text(Arena *arena, double bytes) {
    return scaled_text(arena, round(bytes), (const char *[]){"B", "kB", "MB", "GB", "TB", NULL});
}

const char *bytes_and_time_text(Arena *arena, Cost cost) {
    if (isnan(cost.bytes + cost.seconds))
        return "";
    const char *bytes = bytes_text(arena, cost.bytes);
    const char *time = scaled_text(arena, cost.seconds * 1e6, (const char *[]){"us", "ms", "s", NULL});
    return arena_printf(arena, ", %s%s, %s", cost.is_bound ? "at most " : "", bytes, time);
}

const char *cost_text(Arena *arena, Cost cost) {
    GString *text = arena_text(arena);
    g_string_printf(text, "%d pass%s, %d barrier%s", cost.passes, cost.passes == 1 ? "" : "es", cost.barriers,
                    cost.barriers == 1 ? "" : "s");
    if (cost.launches)
        g_string_append_printf(text, ", %d launch%s", cost.launches, cost.launches == 1 ? "" : "es");
    return g_string_append(text, bytes_and_time_text(arena, cost))->str;
}

const char *place_text(Arena *arena, Location location) {
    GString *text = arena_text(arena);
    print_plain(text, location_brief(arena, location));
    if (location.caller)
        g_string_append_printf(text, " from %s", place_text(arena, *location.caller));
    return text->str;
}

const char *line_text(Arena *arena, Location location) {
    GString *text = arena_text(arena);
    g_string_printf(text, "%s: ", place_text(arena, location));
    print_plain(text, location_line_text(arena, location));
    return text->str;
}
