/* The command line, read and checked as far as that needs no script. */
#ifndef BLASFUSE_CLI_OPTIONS_H
#define BLASFUSE_CLI_OPTIONS_H

#include "compiler.h"

/* A mistake on the command line, whatever the script says. */
#define USAGE_ERROR (usage_error_quark())
GQuark usage_error_quark(void);

/* What a command takes besides the options of the compiler. */
typedef enum OptionSet {
    OPTIONS_FILES = 1 << 0,     /* -o, --depfile, --dump */
    OPTIONS_ARGUMENTS = 1 << 1, /* NAME=VALUE */
    OPTIONS_DEVICE = 1 << 2,    /* --on, --layout, --no-cache */
    OPTIONS_RESULTS = 1 << 3,   /* --print, --save, --plot, --expect, and --on reference */
    OPTIONS_PER = 1 << 4,
    OPTIONS_FORMATS = 1 << 5, /* --dot, --json */
    OPTIONS_VARIANT = 1 << 6, /* --profile, --knob, and the other ways to choose what `tune` searches for */
    OPTIONS_SEARCH = 1 << 7,  /* -o FILE, --budget, --exhaustive; and a NAME may have several values */
    OPTIONS_WORLD =
        1 << 8, /* --transport, and under --distributed it is one of the ranks that mpirun starts */
} OptionSet;

typedef struct Usage {
    const char *name;
    OptionSet takes;
    const char *summary;
    const char *examples;
} Usage;

typedef enum Place { PLACE_GPU, PLACE_EMULATOR, PLACE_REFERENCE, PLACE_BEST } Place;

typedef struct Options {
    const char *help; /* with --help, the text; nothing else is set */
    const char *script;
    CompileOptions compile; /* but for the library's folder and the profile */
    const char *output_folder;
    bool depfile;
    Place place;
    bool no_cache;
    unsigned layout;         /* one of the BF_FORCE_ flags, or 0 */
    GPtrArray *prints;       /* names */
    GPtrArray *saves;        /* Setting */
    GPtrArray *plots;        /* Setting */
    GPtrArray *expectations; /* Setting */
    const char *per;
    bool dot, json;           /* at most one */
    const char *profile_path; /* to read, or NULL */
    const char *output_file;  /* for `tune`, or NULL */
    double budget;            /* in seconds */
    bool is_exhaustive;
    GPtrArray *inputs; /* for `tune`: a list of Setting for each */
    bool is_distributed;
    const char *transport;
    int ranks; /* to explain, or 0 */
} Options;

extern const char OPTIONS_VALUES_HELP[];
const char *options_tuning_help(Arena *arena);

/* GOptionEntry, for their words. */
GPtrArray *options_list(Arena *arena, OptionSet takes);

/* `words` are those after the command's name, and end with NULL. */
Options *options_parse(Arena *arena, const Usage *usage, char **words, GError **error);

#endif
