#include "compression/log2.h"

#include <math.h>

double tpcd_log2(double value)
{
    int exponent;
    double mantissa = frexp(value, &exponent);
    if (mantissa < M_SQRT1_2) {
        mantissa *= 2;
        exponent--;
    }
    /* ln m = 2 atanh((m - 1) / (m + 1)) */
    double z = (mantissa - 1) / (mantissa + 1), series = 0;
    for (int power = 17; power > 0; power -= 2)
        series = series * (z * z) + 1.0 / power;
    return exponent + 2 * M_LOG2E * z * series;
}
