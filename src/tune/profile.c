#include "tune/profile.h"

#include "data/file.h"

#include <float.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, MOST_BUILDS = 16, FIGURE_DIGITS = 4 };

typedef struct Entry {
    Subject subject;
    Tuning tuning;
} Entry;

struct Profile {
    Arena *arena;
    const char *path;
    json_t *root;
    json_t *tunings;    /* the array in that */
    GPtrArray *entries; /* Entry, for each of those */
    bool was_read;
};

static void release_json(void *json) {
    json_decref(json);
}

static Profile *profile_around(Arena *arena, const char *path, json_t *root, bool was_read) {
    return ARENA_NEW(arena, Profile, arena, path, arena_adopt(arena, root, release_json),
                     json_object_get(root, "tunings"), arena_list(arena), was_read);
}

Profile *profile_new(Arena *arena, const char *path) {
    return profile_around(arena, path, json_pack("{s:i, s:[]}", PROFILE_MARKER, FORMAT_VERSION, "tunings"),
                          false);
}

const char *profile_path(const Profile *profile) {
    return profile->path;
}

/* ---- Reading. Each of these returns what is wrong, or NULL. */

static const char *read_leaf(Arena *arena, json_t *json, Knobs *knobs) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json, name, value) {
        const char *text = json_is_string(value)
                               ? json_string_value(value)
                               : arena_adopt(arena, json_dumps(value, JSON_ENCODE_ANY), free);
        const char *problem = knobs_set(arena, knobs, name, text);
        if (problem)
            return problem;
    }
    return NULL;
}

static const char *read_tree(Arena *arena, json_t *json, const Tree **result) {
    Tree *tree = ARENA_ARRAY(arena, Tree, 1);
    *result = tree;
    if (!json_is_object(json))
        return "each part of a tree is an object, in braces";
    if (!json_object_get(json, "if"))
        return read_leaf(arena, json, &tree->knobs);
    json_t *at_most = NULL;
    json_t *above = NULL;
    json_error_t failure;
    if (json_unpack_ex(json, &failure, JSON_STRICT, "{s:s, s:F, s:o, s:o}", "if", &tree->feature, "at_most",
                       &tree->bound, "then", &at_most, "else", &above) != 0)
        return arena_printf(arena, "a test has \"if\", a number \"at_most\", \"then\" and \"else\" (%s)",
                            failure.text);
    const char *problem = read_tree(arena, at_most, &tree->at_most);
    return problem ? problem : read_tree(arena, above, &tree->above);
}

static bool is_same_card(const Tuning *a, const Tuning *b) {
    return g_str_equal(a->card, b->card) && a->multiprocessors == b->multiprocessors;
}

static bool has_options(const Entry *entry, const Subject *subject) {
    return g_str_equal(entry->subject.export, subject->export) &&
           g_str_equal(entry->subject.options, subject->options);
}

static bool has_same_place(const Entry *a, const Entry *b) {
    return has_options(a, &b->subject) && is_same_card(&a->tuning, &b->tuning);
}

static const char *read_entry(Profile *profile, json_t *json) {
    Arena *arena = profile->arena;
    Entry *entry = ARENA_ARRAY(arena, Entry, 1);
    json_t *tree = NULL;
    json_error_t failure;
    if (json_unpack_ex(json, &failure, 0, "{s:s, s:s, s:s, s:s, s:i, s:o}", "export", &entry->subject.export,
                       "options", &entry->subject.options, "script", &entry->subject.script, "card",
                       &entry->tuning.card, "multiprocessors", &entry->tuning.multiprocessors, "tree",
                       &tree) != 0)
        return arena_printf(arena,
                            "it needs the strings \"export\", \"options\", \"script\" and \"card\", the "
                            "integer \"multiprocessors\", and \"tree\" (%s)",
                            failure.text);
    const char *problem = read_tree(arena, tree, &entry->tuning.tree);
    if (problem)
        return problem;
    GPtrArray *builds = arena_list(arena);
    tree_add_builds(arena, entry->tuning.tree, builds);
    if (builds->len > MOST_BUILDS)
        return arena_printf(arena, "its tree needs over %d builds", MOST_BUILDS);
    FOR_EACH (Entry, earlier, profile->entries)
        if (has_same_place(earlier, entry))
            return arena_printf(arena, "tuning %u is for the same export, options and card; remove one",
                                earlier_at + 1);
    g_ptr_array_add(profile->entries, entry);
    return NULL;
}

static const char *read_entries(Profile *profile) {
    Arena *arena = profile->arena;
    const json_int_t version = json_integer_value(json_object_get(profile->root, PROFILE_MARKER));
    if (version > FORMAT_VERSION)
        return arena_printf(arena,
                            "it has format version %" JSON_INTEGER_FORMAT
                            ", and this blasfuse reads up to %d; upgrade blasfuse",
                            version, FORMAT_VERSION);
    if (version < 1 || !json_is_array(profile->tunings))
        return "it is not a profile, which has an integer \"" PROFILE_MARKER "\" and a list \"tunings\"";
    for (size_t i = 0; i < json_array_size(profile->tunings); i++) {
        const char *problem = read_entry(profile, json_array_get(profile->tunings, i));
        if (problem)
            return arena_printf(arena, "in tuning %zu, %s", i + 1, problem);
    }
    return NULL;
}

static const char *describe_bad_json(Arena *arena, const Source *source, const json_error_t *failure) {
    if (!source->text[strspn(source->text, " \t\r\n")])
        return "it is empty; `blasfuse tune` writes one";
    for (int line = 0; line < source->line_count; line++)
        if (g_str_has_prefix(source->text + source->line_starts[line], "<<<<<<<"))
            return arena_printf(arena, "line %d has the mark of a merge conflict; resolve that", line + 1);
    if (json_error_code(failure) == json_error_premature_end_of_input)
        return arena_printf(arena, "it is cut short at line %d", failure->line);
    return arena_printf(arena, "it is not JSON at line %d, column %d: %s", failure->line, failure->column,
                        failure->text);
}

Profile *profile_read(Arena *arena, const char *path, GError **error) {
    const Source *source = source_read(arena, path, error);
    if (!source)
        return NULL;
    json_error_t failure;
    json_t *root = json_loads(source->text, JSON_REJECT_DUPLICATES, &failure);
    Profile *profile = root ? profile_around(arena, path, root, true) : NULL;
    const char *problem = profile ? read_entries(profile) : describe_bad_json(arena, source, &failure);
    if (problem)
        g_set_error(error, DATA_ERROR, DATA_ERROR_INVALID, "cannot read the profile %s: %s", path, problem);
    return problem ? NULL : profile;
}

/* ---- Looking up */

GPtrArray *profile_exports(const Profile *profile) {
    GPtrArray *names = arena_list(profile->arena);
    FOR_EACH (Entry, entry, profile->entries)
        if (!g_ptr_array_find_with_equal_func(names, entry->subject.export, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)entry->subject.export);
    return names;
}

static bool has_card(const GPtrArray *tunings, const Tuning *card) {
    FOR_EACH (Tuning, tuning, tunings)
        if (is_same_card(tuning, card))
            return true;
    return false;
}

/* One warning a card is enough, and that of a changed script says more. */
static void warn_of_others(const Profile *profile, const Subject *subject, const GPtrArray *found,
                           GPtrArray *warnings) {
    Arena *arena = profile->arena;
    g_autoptr(GPtrArray) covered = g_ptr_array_copy((GPtrArray *)found, NULL, NULL);
    for (int any_options = 0; any_options < 2; any_options++)
        FOR_EACH (Entry, entry, profile->entries) {
            if (has_card(covered, &entry->tuning) ||
                !(any_options ? g_str_equal(entry->subject.export, subject->export)
                              : has_options(entry, subject)))
                continue;
            const char *other = any_options ? arena_printf(arena, "other options: `%s`, not `%s`",
                                                           entry->subject.options, subject->options)
                                            : "another script, or for this one before it was changed";
            g_ptr_array_add(covered, &entry->tuning);
            g_ptr_array_add(
                warnings,
                arena_printf(arena,
                             "%s keeps its defaults on %s, as its tuning in %s is for %s; tune it again",
                             subject->export, entry->tuning.card, profile->path, other));
        }
}

GPtrArray *profile_find(const Profile *profile, const Subject *subject, GPtrArray *warnings) {
    GPtrArray *found = arena_list(profile->arena);
    FOR_EACH (Entry, entry, profile->entries)
        if (has_options(entry, subject) && g_str_equal(entry->subject.script, subject->script))
            g_ptr_array_add(found, &entry->tuning);
    warn_of_others(profile, subject, found, warnings);
    return found;
}

/* ---- Writing */

static json_t *number_json(double value) {
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value) : json_real(value);
}

/* More digits would only fill a diff. */
static json_t *figure_json(double value) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(digits, sizeof digits, "%.*g", FIGURE_DIGITS, value);
    return number_json(value == floor(value) ? value : g_ascii_strtod(digits, NULL));
}

static json_t *tree_json(const Tree *tree) {
    if (tree->feature)
        return json_pack("{s:s, s:o, s:o, s:o}", "if", tree->feature, "at_most", number_json(tree->bound),
                         "then", tree_json(tree->at_most), "else", tree_json(tree->above));
    json_t *leaf = json_object();
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        const char *name = knob_value_name(&tree->knobs, knob);
        if (name)
            json_object_set_new(leaf, knob_info(knob)->name,
                                g_ascii_isdigit(*name) ? json_integer(tree->knobs.of[knob])
                                                       : json_string(name));
    }
    return leaf;
}

static json_t *sample_json(const Sample *sample, const GPtrArray *features) {
    json_t *values = json_object();
    FOR_EACH (Feature, feature, features)
        json_object_set_new(values, feature->name, figure_json(sample->features[feature_at]));
    g_autofree char *arguments = g_utf8_make_valid(sample->arguments, -1);
    return json_pack("{s:s, s:o, s:o, s:o}", "arguments", arguments, "default_us",
                     figure_json(sample->default_seconds * 1e6), "tuned_us",
                     figure_json(sample->tuned_seconds * 1e6), "features", values);
}

bool profile_put(Profile *profile, const Subject *subject, const Tuning *tuning, const GPtrArray *features,
                 const GPtrArray *samples) {
    json_t *inputs = json_array();
    FOR_EACH (Sample, sample, samples)
        json_array_append_new(inputs, sample_json(sample, features));
    json_t *json =
        json_pack("{s:s, s:s, s:s, s:s, s:i, s:o, s:o}", "export", subject->export, "options",
                  subject->options, "script", subject->script, "card", tuning->card, "multiprocessors",
                  tuning->multiprocessors, "tree", tree_json(tuning->tree), "inputs", inputs);
    Entry *entry = ARENA_NEW(profile->arena, Entry, *subject, *tuning);
    FOR_EACH (Entry, earlier, profile->entries)
        if (has_same_place(earlier, entry)) {
            const bool was_current = g_str_equal(earlier->subject.script, subject->script);
            profile->entries->pdata[earlier_at] = entry;
            json_array_set_new(profile->tunings, earlier_at, json);
            return was_current;
        }
    g_ptr_array_add(profile->entries, entry);
    json_array_append_new(profile->tunings, json);
    return false;
}

bool profile_save(const Profile *profile, const char *path, GError **error) {
    const char *json = arena_adopt(
        profile->arena, json_dumps(profile->root, JSON_INDENT(2) | JSON_REAL_PRECISION(DBL_DIG)), free);
    const char *text = arena_printf(profile->arena, "%s\n", json);
    /* What was read from there is known to be a profile, wherever an editor has put its marker. */
    const char *marker = g_str_equal(path, profile->path) && profile->was_read ? "" : PROFILE_MARKER;
    return file_save(path, text, strlen(text), marker, error);
}
