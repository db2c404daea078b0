/* These values are part of the format, down to the order of the operations that make them. */
#include "compression/track_model_tables.h"

#include <math.h>

/* Sine and cosine of the first nine sectors. Their angles are not exact multiples of 10 degrees. */
static const float directions[TPCD_SIDE_SECTORS / 2][2] = {
    {0x1.63a1b2p-3f, 0x1.f838b8p-1f},
    {0x1.000006p-1f, 0x1.bb67acp-1f},
    {0x1.883702p-1f, 0x1.491b6cp-1f},
    {0x1.e11f6ap-1f, 0x1.5e3a6ap-2f},
    {1, -0x1.5777a6p-21f},
    {0x1.e11f5ap-1f, -0x1.5e3abap-2f},
    {0x1.8836e6p-1f, -0x1.491b8ep-1f},
    {0x1.ffffbep-2f, -0x1.bb67c2p-1f},
    {0x1.63a11ap-3f, -0x1.f838c0p-1f},
};

/* The terms of a cluster's error in the inner, middle and outer rows. */
enum { FIRST_MIDDLE_ROW = 63, FIRST_OUTER_ROW = 97 };
static const float y_errors[3][3] = {{0.041751686f, 0.00018762365f, 0.05637887f},
                                     {0.0829435f, 0.00020329171f, 0.06815388f},
                                     {0.08675435f, 0.00021073334f, 0.13836697f}};
static const float z_errors[3][2] = {
    {0.05962546f, 0.00008628865f}, {0.061257172f, 0.00007239293f}, {0.06584659f, 0.000103639606f}};

static void fill_geometry(tpcd_track_tables *tables)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        float x = tpcd_row_x(geometry, row);
        float pad_width = (float)(geometry->regions[geometry->row_region[row]].pad_width_um / 1e4);
        float half_pads = (float)geometry->row_pads[row] / 2;
        int zone = (row >= FIRST_MIDDLE_ROW) + (row >= FIRST_OUTER_ROW);
        const float *y = y_errors[zone], *z = z_errors[zone];
        tables->rows[row] = (tpcd_row_entry){x, pad_width, half_pads, y[0], y[1], y[2], z[0], z[1]};
    }
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        uint32_t place = sector % TPCD_SIDE_SECTORS, mirrored = TPCD_SIDE_SECTORS - 1 - place;
        const float *direction = directions[TPCD_MIN(place, mirrored)];
        tables->sector_sin[sector] = place < mirrored ? direction[0] : -direction[0];
        tables->sector_cos[sector] = direction[1];
    }
}

/* Through binary64, since logf differs between libraries. */
static float logarithm(float value)
{
    return (float)log((double)value);
}

/* Bethe's formula with the density correction, in GeV/cm. The format puts p^2 / m^2 in place of beta^2. */
static float stopping_power(float beta2)
{
    if (beta2 >= 0.999f)
        return 0;
    float beta_gamma2 = beta2 / (1 - beta2), log_beta_gamma = 0.5f * logarithm(beta_gamma2);
    float base = beta_gamma2 > 12.25f ? logarithm(20790) : logarithm(5940) + log_beta_gamma;
    return 0.000153f / beta2 * (base + (log_beta_gamma - beta2)) * 0.001025f;
}

/* Every track is taken for a pion. */
static void fill_curvature(tpcd_track_tables *tables, int code)
{
    const float mass2 = 0.13957f * 0.13957f;
    float q_over_pt = (float)(code - 127) * (20.f / 127);
    float inverse_p = fminf(fmaxf(fabsf(q_over_pt), 0.0001f), 20);
    float inverse_p2 = fmaxf(inverse_p * inverse_p, 0.0001f), p2 = 1 / inverse_p2;
    float energy = sqrtf(p2 + mass2), power = stopping_power(p2 / mass2);
    float spread = 0.07f * (energy / p2) * inverse_p;

    tables->q_over_pt[code] = q_over_pt;
    tables->longest_path[code] = 0.3f * energy / fmaxf(power, 1e-8f);
    tables->energy_loss[code] = energy / p2 * power;
    tables->straggling[code] = spread * spread * power;
    tables->scattering[code] = 14.1f * 14.1f / 1e6f / (1 / (1 + mass2 * inverse_p2) * p2) * (1 / 28811.7f);
}

void tpcd_track_tables_fill(tpcd_track_tables *tables, float bz)
{
    tables->field = bz * 0.000299792458f;
    fill_geometry(tables);
    for (int code = 0; code < TPCD_CURVATURE_CODES; code++)
        fill_curvature(tables, code);
}
