/* The demonstration program; firmware leaves it out. It answers each line of comma-separated cells,
 * in the order of inputs.txt, with one line in the order of outputs.txt.
 *
 * A cell that is empty, left off or not a number is no reading, and so are all the cells of a line
 * that has too many. For a sensor, the line "restart" marks a shutdown.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "units.h"

#define CELL_SIZE 400 /* any double fits, even when written without an exponent */

enum { END, ROW, RESTART };

/* Reads a cell, less the blanks at its end, and returns the character that ended it. */
static int read_cell(char *cell)
{
    int c, length = 0, fits = 1;
    while ((c = getchar()) != EOF && c != ',' && c != '\n') {
        if (length == CELL_SIZE - 1 || c == '\0') fits = 0;
        else cell[length++] = (char)c;
    }
    while (length > 0 && strchr(" \t\r", cell[length - 1])) length--;
    cell[fits ? length : 0] = '\0';
    return c;
}

static bedlevel_real parse(int index, const char *cell)
{
    char *end;
    const double value = strtod(cell, &end);
    return end == cell || *end ? BEDLEVEL_NAN : bedlevel_input(index, value);
}

static int read_line(bedlevel_real *inputs)
{
    char cell[CELL_SIZE];
    int c = getchar(), count = 0, too_many = 0;
    if (c == EOF) return END;
    ungetc(c, stdin);
    do {
        c = read_cell(cell);
        if (count == BEDLEVEL_INPUTS) too_many |= cell[0] != '\0';
        else inputs[count] = parse(count, cell), count++;
        if (BEDLEVEL_SENSOR && count == 1 && c != ',' && !strcmp(cell, "restart")) return RESTART;
    } while (c == ',');
    if (too_many) fputs("warning: a line has more cells than inputs.txt has names.\n", stderr);
    for (int k = too_many ? 0 : count; k < BEDLEVEL_INPUTS; k++) inputs[k] = BEDLEVEL_NAN;
    return ROW;
}

static void write_line(const bedlevel_real *outputs, int status)
{
    for (int k = 0; k < BEDLEVEL_OUTPUTS; k++) {
        if (BEDLEVEL_IS_NAN(outputs[k])) printf("nan,");
        else printf("%.*g,", BEDLEVEL_SENSOR ? 17 : 9, bedlevel_output(k, outputs[k]));
    }
    printf("%d\n", status);
}

int main(void)
{
    bedlevel_real inputs[BEDLEVEL_INPUTS], outputs[BEDLEVEL_OUTPUTS];
#if BEDLEVEL_SENSOR
    bedlevel_state state;
    bedlevel_start(&state);
#endif
    for (int line; (line = read_line(inputs)) != END;) {
#if BEDLEVEL_SENSOR
        if (line == RESTART) bedlevel_restart(&state), puts("nan,nan,nan,nan");
        else write_line(outputs, bedlevel_step(&state, inputs, outputs));
#else
        write_line(outputs, bedlevel_estimate(inputs, outputs));
#endif
        if (fflush(stdout)) return EXIT_FAILURE;
    }
    return ferror(stdin) ? EXIT_FAILURE : EXIT_SUCCESS;
}
