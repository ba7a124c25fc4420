#include "arguments.h"

#include <popt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "messages.h"

enum { DEFAULT_MAX_ROWS = 40, MAX_SETTINGS = 64 };

/* What popt returns for each flag. Settings follow the last, in gf_option_describe's order. */
enum { FLAG_FORMAT = 1, FLAG_OUTPUT, FLAG_MAX_ROWS, FLAG_EXPLAIN, FLAG_HELP, FLAG_VERSION, FIRST_SETTING };

static const struct poptOption own_flags[] = {
    {"format", 'f', POPT_ARG_STRING, NULL, FLAG_FORMAT,
     "table (the default), csv or json; with -o, also parquet", "FORMAT"},
    {"output", 'o', POPT_ARG_STRING, NULL, FLAG_OUTPUT, "write a .parquet, .csv or .json file, atomically",
     "FILE"},
    {"max-rows", 0, POPT_ARG_STRING, NULL, FLAG_MAX_ROWS,
     "rows that a printed table shows; 0 for all (default: 40)", "N"},
    {"explain", 0, POPT_ARG_NONE, NULL, FLAG_EXPLAIN, "print the plan and its stages, and run nothing"},
    {"help", 'h', POPT_ARG_NONE, NULL, FLAG_HELP, "print this help"},
    {"version", 0, POPT_ARG_NONE, NULL, FLAG_VERSION, "print the version"},
    POPT_TABLEEND};

typedef struct {
    struct poptOption settings[MAX_SETTINGS + 1], groups[3];
    poptContext popt;
    bool has_format, has_max_rows;
} parser;

static void open_parser(parser *self, int argc, const char **argv)
{
    gf_option_info info;
    for (int i = 0; i < MAX_SETTINGS && gf_option_describe(i, &info); i++)
        self->settings[i] = (struct poptOption){info.name,         0,         POPT_ARG_STRING, NULL,
                                                FIRST_SETTING + i, info.help, info.argument};
    self->groups[0] = (struct poptOption){NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)own_flags, 0, "Options:"};
    self->groups[1] =
        (struct poptOption){NULL,           0, POPT_ARG_INCLUDE_TABLE,
                            self->settings, 0, "Settings (or variables, as in GRIDFRAME_MEMORY_LIMIT):"};
    self->popt = poptGetContext("gridframe", argc, argv, self->groups, POPT_CONTEXT_NO_EXEC);
}

void arguments_print_help(FILE *stream)
{
    parser self = {0};
    open_parser(&self, 1, (const char *[]){"gridframe", NULL});
    poptSetOtherOptionHelp(self.popt,
                           "COMMAND [OPTION...]\n\n"
                           "Commands:\n"
                           "  sql QUERY      run a query, as in \"SELECT count(*) FROM 'trips_*.parquet'\"\n"
                           "  run JOB.sql    run the query in a file\n"
                           "  functions      list the functions of the registry");
    poptPrintHelp(self.popt, stream, 0);
    poptFreeContext(self.popt);
}

static bool find_format(const char *name, gf_format *out)
{
    static const char *const names[] = {[GF_FORMAT_TABLE] = "table",
                                        [GF_FORMAT_CSV] = "csv",
                                        [GF_FORMAT_JSON] = "json",
                                        [GF_FORMAT_PARQUET] = "parquet"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *out = (gf_format)i;
            return true;
        }
    }
    return false;
}

static bool keep_copy(const char *text, char **slot)
{
    free(*slot);
    *slot = strdup(text);
    return *slot || complain("out of memory");
}

static bool add_setting(arguments *out, const char *name, const char *value)
{
    gf_option *settings = reallocarray(out->settings, out->setting_count + 1, sizeof *settings);
    if (!settings)
        return complain("out of memory");
    out->settings = settings;
    char *copy = NULL;
    bool copied = keep_copy(value, &copy);
    settings[out->setting_count++] = (gf_option){name, copy};
    return copied;
}

static bool apply_flag(parser *self, int flag, const char *value, arguments *out)
{
    switch (flag) {
    case FLAG_FORMAT:
        self->has_format = true;
        return find_format(value, &out->format) ||
               complain("unknown format '%s'; use table, csv, json or parquet", value);
    case FLAG_OUTPUT:
        return keep_copy(value, &out->output);
    case FLAG_MAX_ROWS:
        self->has_max_rows = true;
        out->max_rows = strtoull(value, NULL, 10);
        return (*value && !value[strspn(value, "0123456789")]) ||
               complain("--max-rows takes a whole number, not '%s'", value);
    case FLAG_EXPLAIN:
        out->explain = true;
        return true;
    case FLAG_HELP:
    case FLAG_VERSION:
        out->command = flag == FLAG_HELP ? COMMAND_HELP : COMMAND_VERSION;
        return true;
    default:
        return add_setting(out, self->settings[flag - FIRST_SETTING].longName, value);
    }
}

/* popt would take a query that opens with an SQL comment for a flag. */
static bool is_commented_query(const char *word)
{
    return strncmp(word, "--", 2) == 0 && strchr(word, '\n');
}

static bool parse_flags(parser *self, arguments *out)
{
    for (int flag; (flag = poptGetNextOpt(self->popt)) != -1;) {
        const char *word = poptBadOption(self->popt, 0);
        char *value = poptGetOptArg(self->popt);
        bool accepted;
        if (flag >= 0)
            accepted = apply_flag(self, flag, value, out);
        else if (flag == POPT_ERROR_BADOPT && !out->operand && is_commented_query(word))
            accepted = keep_copy(word, &out->operand);
        else
            accepted = complain("%s: %s; see gridframe --help", word, poptStrerror(flag));
        free(value);
        if (!accepted)
            return false;
    }
    return true;
}

static bool parse_command(poptContext popt, arguments *out)
{
    const char *name = poptGetArg(popt);
    if (!name)
        return complain("no command was given; see gridframe --help");
    if (strcmp(name, "functions") == 0)
        out->command = COMMAND_FUNCTIONS;
    else if (strcmp(name, "run") == 0)
        out->command = COMMAND_RUN;
    else if (strcmp(name, "sql") != 0)
        return complain("unknown command '%s'; the commands are sql, run and functions", name);

    if (out->command != COMMAND_FUNCTIONS && !out->operand) {
        if (!poptPeekArg(popt))
            return complain("'%s' needs %s", name, out->command == COMMAND_SQL ? "a query" : "a .sql file");
        if (!keep_copy(poptGetArg(popt), &out->operand))
            return false;
    }
    return !poptPeekArg(popt) ||
           complain("unexpected argument '%s'%s", poptPeekArg(popt),
                    out->command == COMMAND_SQL ? "; put the whole query in quotes" : "");
}

static bool settle_output(const parser *self, arguments *out)
{
    const char *dot = out->output ? strrchr(out->output, '.') : NULL;
    gf_format implied = out->format;
    bool has_extension = dot && find_format(dot + 1, &implied);
    if (self->has_format && implied != out->format)
        return complain("--format contradicts the extension of '%s'", out->output);
    if (out->output && !self->has_format && !has_extension)
        return complain("cannot tell the format of '%s'; end it in .parquet, .csv or .json, or pass --format",
                        out->output);
    out->format = implied;
    if (out->format == GF_FORMAT_PARQUET && !out->output)
        return complain("Parquet is written to a file; pass -o FILE");
    if (self->has_max_rows && (out->output || out->format != GF_FORMAT_TABLE))
        return complain("--max-rows applies only to a printed table; use LIMIT in the query");
    if (out->explain && (out->output || out->format != GF_FORMAT_TABLE))
        return complain("--explain prints plain text, and takes neither -o nor --format");
    return true;
}

static bool parse(parser *self, arguments *out)
{
    if (!parse_flags(self, out))
        return false;
    if (out->command == COMMAND_HELP || out->command == COMMAND_VERSION)
        return true;
    if (!parse_command(self->popt, out))
        return false;
    if (out->command == COMMAND_FUNCTIONS &&
        (out->operand || out->output || out->explain || self->has_format || self->has_max_rows))
        return complain("'functions' takes no options");
    return settle_output(self, out);
}

bool arguments_parse(int argc, const char **argv, arguments *out)
{
    *out = (arguments){.command = COMMAND_SQL, .format = GF_FORMAT_TABLE, .max_rows = DEFAULT_MAX_ROWS};
    parser self = {0};
    open_parser(&self, argc, argv);
    bool parsed = parse(&self, out);
    poptFreeContext(self.popt);
    return parsed;
}

void arguments_free(arguments *parsed)
{
    for (size_t i = 0; i < parsed->setting_count; i++)
        free((char *)parsed->settings[i].value);
    free(parsed->settings);
    free(parsed->operand);
    free(parsed->output);
}
