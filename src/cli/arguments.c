#include "cli/arguments.h"

#include "cli/sizes.h"
#include "cli/value.h"

#include <inttypes.h>

static bool blame(const Port *port, bool succeeded, GError **error) {
    if (!succeeded)
        g_prefix_error(error, "%s: ", port->name);
    return succeeded;
}

Argument *arguments_read(Arena *arena, const Graph *graph, const GPtrArray *settings, GError **error) {
    Argument *arguments = ARENA_ARRAY(arena, Argument, graph->ports->len);
    FOR_EACH (Port, port, graph->ports) {
        Setting *setting = setting_find(settings, port->name);
        if (!setting)
            continue;
        setting->used = true;
        const bool read = port->read ? value_read(arena, port, setting->text, &arguments[port_at], error)
                                     : BAD_INPUT(error, "it is only an output, and takes no value");
        if (!blame(port, read, error))
            return NULL;
    }
    return sizes_infer(arena, graph, arguments, error) ? arguments : NULL;
}

bool arguments_check_used(const Graph *graph, const GPtrArray *settings, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (Port, port, graph->ports)
        if (port->read)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "; it takes ", port->name);
    FOR_EACH (Setting, setting, settings)
        if (!setting->used)
            return BAD_INPUT(error, "%s takes no argument '%s'%s", graph->name, setting->name, names->str);
    return true;
}

/* An output is random too when the inputs are, so that an element that is never written stands out. */
static const char *value_when_left_out(Arena *arena, const Port *port, Missing missing) {
    if (port->default_value) {
        GString *text = arena_text(arena);
        port_append_element(text, port, node_number(port->default_value));
        return text->str;
    }
    if (port->written && (port->read || missing == MISSING_REFUSED))
        return "zeros";
    return missing == MISSING_RANDOM ? "random" : NULL;
}

static bool fill(Arena *arena, const Graph *graph, const Port *port, const char *text,
                 const int64_t *port_values, Argument *argument, GError **error) {
    if (!text)
        return BAD_INPUT(error, "it needs a value, such as %s=%s", port->name,
                         port_is_operator(port) ? "FILE.mtx"
                         : port->shape.rank     ? "ones"
                                                : "1");
    int64_t extent[2] = {1, 1};
    for (int axis = 0; axis < port->shape.rank && axis < 2; axis++) {
        extent[axis] = size_evaluate(graph, port_logical_extent(port, axis), port_values);
        if (extent[axis] < 0 || extent[axis] > INT32_MAX)
            return BAD_INPUT(error, "its size %s is %" PRId64 ", but must be from 0 to %d",
                             scalar_text(arena, port_logical_extent(port, axis)), extent[axis], INT32_MAX);
    }
    return value_fill(arena, port, text, extent, argument, error);
}

static bool fill_rest(Arena *arena, const Graph *graph, const GPtrArray *settings, Missing missing,
                      bool for_plan_only, Argument *arguments, GError **error) {
    if (!sizes_check_known(arena, graph, arguments, error))
        return false;
    const int64_t *port_values = argument_port_values(arena, graph, arguments);
    FOR_EACH (Port, port, graph->ports) {
        Argument *argument = &arguments[port_at];
        if (argument->dense || argument->sparse || (for_plan_only && !port->at_create))
            continue;
        const Setting *setting = setting_find(settings, port->name);
        const char *text = setting ? setting->text : value_when_left_out(arena, port, missing);
        if (!blame(port, fill(arena, graph, port, text, port_values, argument, error), error))
            return false;
    }
    return true;
}

bool arguments_fill_for_plan(Arena *arena, const Graph *graph, const GPtrArray *settings,
                             Argument *arguments) {
    FOR_EACH (Port, port, graph->ports)
        if (port_is_operator(port) && !setting_find(settings, port->name))
            return false;
    return fill_rest(arena, graph, settings, MISSING_RANDOM, true, arguments, NULL);
}

Argument *arguments_build(Arena *arena, const Graph *graph, const GPtrArray *settings, Missing missing,
                          GError **error) {
    Argument *arguments = arguments_read(arena, graph, settings, error);
    return arguments && arguments_check_used(graph, settings, error) &&
                   fill_rest(arena, graph, settings, missing, false, arguments, error)
               ? arguments
               : NULL;
}
