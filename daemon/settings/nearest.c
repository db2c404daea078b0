#include "settings/nearest.h"

#include "base/portable.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 95 };

static int fold(char letter)
{
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

bool names_match(const char *a, const char *b)
{
    for (; *a && fold(*a) == fold(*b); a++)
        b++;
    return *a == *b;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_NAME), columns = strnlen(b, LONGEST_NAME);
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (int)(i + j);
                continue;
            }
            int least = TPCD_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = TPCD_MIN(least, cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) && fold(a[i - 2]) == fold(b[j - 1]))
                least = TPCD_MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return (size_t)cost[rows][columns];
}

void nearest_consider(nearest_name *search, const char *spelling, const char *name)
{
    size_t distance = edit_distance(search->typed, spelling);
    if (!search->best || distance < search->distance) {
        search->best = name;
        search->distance = distance;
    }
}
