#include "cli/help.h"

static const char SYNOPSIS[] = "blasfuse COMMAND SCRIPT [NAME=VALUE...] [OPTION...]";
static const char PURPOSE[] = "Turns scripts of BLAS calls and formulas into fused CUDA kernels.";
static const char SCRIPTS[] = "A SCRIPT that is not a file is looked up in the library.\n"
                              "`blasfuse COMMAND --help` has options and examples, `blasfuse --version` the "
                              "version,\nand `blasfuse --man` the source of the manual page.";
static const char STATUSES[] = "0 done, 1 bad script, bad input or failed run, 2 bad usage.";

static const char *const ENVIRONMENT[][2] = {
    {"CXX", "The C++ compiler that builds code for the emulator; by default c++"},
    {"NO_COLOR", "Turns off the colour of errors on a terminal"},
    {"XDG_CACHE_HOME", "Built code is kept in its folder blasfuse; by default ~/.cache"},
};

const char *help_overview(Arena *arena, const GPtrArray *usages) {
    GString *text = arena_text(arena);
    g_string_printf(text, "Usage:\n  %s\n\n%s\n\nCommands:\n", SYNOPSIS, PURPOSE);
    FOR_EACH (Usage, usage, usages)
        g_string_append_printf(text, "  %-9s%s\n", usage->name, usage->summary);
    g_string_append_printf(text, "\n%s\nExit status: %s\n", SCRIPTS, STATUSES);
    return text->str;
}

/* `request` is roff, and `words` are plain text. Quotes and hyphens must come out as a shell takes them. */
static void append_roff(GString *page, const char *request, const char *words) {
    g_string_append_printf(page, "%s\\&", request);
    for (const char *c = words; *c; c++) {
        switch (*c) {
        case '\\': g_string_append(page, "\\e"); break;
        case '-': g_string_append(page, "\\-"); break;
        case '\'': g_string_append(page, "\\(aq"); break;
        case '`': g_string_append(page, "\\(ga"); break;
        case '~': g_string_append(page, "\\(ti"); break;
        case '\n': g_string_append(page, "\n\\&"); break;
        default: g_string_append_c(page, *c);
        }
    }
    g_string_append_c(page, '\n');
}

static void append_term(GString *page, const char *term, const char *meaning) {
    append_roff(page, ".TP\n.B ", term);
    append_roff(page, "", meaning);
}

static void append_options(Arena *arena, GString *page, const GPtrArray *options, const GPtrArray *except) {
    FOR_EACH (GOptionEntry, option, options) {
        bool wanted = *option->long_name;
        for (guint i = 0; except && i < except->len; i++)
            wanted &= !g_str_equal(option->long_name, ((const GOptionEntry *)except->pdata[i])->long_name);
        const char *letter = option->short_name ? arena_printf(arena, "-%c, ", option->short_name) : "";
        const char *value = option->arg_description;
        if (wanted)
            append_term(page,
                        arena_printf(arena, "%s--%s%s%s", letter, option->long_name, value ? " " : "",
                                     value ? value : ""),
                        option->description);
    }
}

const char *help_manual(Arena *arena, const GPtrArray *usages) {
    GString *page = arena_text(arena);
    g_string_append(page, ".TH BLASFUSE 1 \"\" \"blasfuse " BLASFUSE_VERSION "\"\n.nh\n.ad l\n");
    append_roff(page, ".SH NAME\nblasfuse \\- ", PURPOSE);
    append_roff(page, ".SH SYNOPSIS\n", SYNOPSIS);
    append_roff(page, ".SH DESCRIPTION\n", SCRIPTS);
    const GPtrArray *common = options_list(arena, 0);
    g_string_append(page, ".SH COMMANDS\n");
    FOR_EACH (Usage, usage, usages) {
        append_roff(page, ".SS ", usage->name);
        append_roff(page, "", usage->summary);
        append_options(arena, page, options_list(arena, usage->takes), common);
        append_roff(page, ".PP\nExamples:\n.EX\n", usage->examples);
        g_string_append(page, ".EE\n");
    }
    g_string_append(page, ".SH OPTIONS OF EVERY COMMAND\n");
    append_options(arena, page, common, NULL);
    append_roff(page, ".SH VALUES\n.EX\n", OPTIONS_VALUES_HELP);
    append_roff(page, ".EE\n.SH TUNING\n.EX\n", options_tuning_help(arena));
    g_string_append(page, ".EE\n.SH ENVIRONMENT\n");
    for (size_t i = 0; i < G_N_ELEMENTS(ENVIRONMENT); i++)
        append_term(page, ENVIRONMENT[i][0], ENVIRONMENT[i][1]);
    append_roff(page, ".SH EXIT STATUS\n", STATUSES);
    append_roff(page, ".SH SEE ALSO\n",
                "The tutorial and the reference, in share/doc/blasfuse/docs of the install.");
    return page->str;
}
