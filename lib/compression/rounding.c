#include "compression/rounding.h"

enum { QMAX_CAP = 1023, QTOT_CAP = 25599, WIDTH_CAP = 255 };

static uint32_t keep_bits(uint32_t value, uint32_t bits, uint32_t cap)
{
    if (bits == 0 || value >> bits == 0)
        return value;
    uint32_t step = 1u << (32 - __builtin_clz(value) - bits);
    return TPCD_MIN((value + step / 2) & -step, cap);
}

void tpcd_rounding_fill(tpcd_rounding *rounding, const tpcd_compression_settings *settings)
{
    uint32_t charge_bits = settings->rounds ? settings->charge_bits : 0;
    uint32_t width_bits = settings->rounds ? settings->width_bits : 0;
    for (uint32_t charge = 0; charge < TPCD_LENGTH(rounding->qmax); charge++) {
        rounding->qmax[charge] = (uint16_t)keep_bits(charge, charge_bits, QMAX_CAP);
        rounding->qtot[charge] = (uint16_t)keep_bits(charge, charge_bits, QTOT_CAP);
    }
    for (uint32_t width = 0; width < TPCD_LENGTH(rounding->width); width++)
        rounding->width[width] = (uint8_t)keep_bits(width, width_bits, WIDTH_CAP);
}
