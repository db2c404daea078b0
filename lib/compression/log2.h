/* A logarithm that gives the same bits on every machine, which the C library's does not. */
#pragma once

/* For a positive, normal number; good to 14 digits. */
double tpcd_log2(double value);
