/* A gain map from a file: bare floats, a plain .npy array, or a table of pads. */
#pragma once

#include "clustering/gain.h"
#include "geometry/geometry.h"

/* What a file's numbers are. A correction is the inverse of a gain. */
typedef enum { GAIN_VALUES_AUTO, GAIN_VALUES_GAINS, GAIN_VALUES_CORRECTIONS } gain_values;

/* `doubt` is a warning about values that are not used as they stand, or empty. */
tpcd_gain_map *gain_file_parse(const char *name, tpcd_span content, gain_values meaning, tpcd_error *doubt,
                               tpcd_error *error);

/* Reads and parses a file. `doubt` and `error` begin with the setting and the path. */
tpcd_gain_map *gain_file_load(const char *path, gain_values meaning, tpcd_error *doubt, tpcd_error *error);

/* The same files as the gains of a simulated detector, by sector and pad number. O2's limits on corrections
 * do not apply, and both a dead pad and a gain of 0 give 0. */
bool gain_file_parse_gains(const char *name, tpcd_span content, gain_values meaning,
                           float gains[TPCD_SECTORS][TPCD_PADS], tpcd_error *doubt, tpcd_error *error);

/* `doubt` and `error` begin with the path. */
bool gain_file_load_gains(const char *path, gain_values meaning, float gains[TPCD_SECTORS][TPCD_PADS],
                          tpcd_error *doubt, tpcd_error *error);
