/* The rule for noisy pads, and the windows of time in which it looks. */
#pragma once

#include "clustering/cluster_settings.h"
#include "geometry/geometry.h"
#include "pages/rdh.h"

enum {
    TPCD_WINDOW_OVERLAP = 8,   /* of O2's fragments, at each end */
    TPCD_NEVER_NOISY = 0xFFFF, /* as the window from which a pad is noisy */
};

typedef struct {
    uint32_t fragment;
    uint32_t length; /* of all windows together */
    uint32_t count;
    uint32_t judged;  /* the first so many are looked at */
    uint32_t overlap; /* the bins of its neighbours that are looked at with a window */
} tpcd_windows;

TPCD_INLINE tpcd_windows tpcd_plan_windows(const tpcd_cluster_settings *settings, uint32_t orbits,
                                           bool is_of_digits)
{
    /* O2's frame of digits is longer than a fragment, so it has two windows even if its data end in the
     * first. */
    uint32_t length = is_of_digits ? TPCD_MAX(settings->fragment + 1, tpcd_valid_bins(orbits))
                                   : TPCD_MAX(settings->fragment, tpcd_frame_bins(orbits));
    tpcd_windows windows = {settings->fragment, length, 1, 0,
                            settings->noisy_overlap ? (uint32_t)TPCD_WINDOW_OVERLAP : 0};
    uint32_t step = windows.fragment - 2 * TPCD_WINDOW_OVERLAP;
    if (windows.length > windows.fragment)
        windows.count = TPCD_DIVIDE_UP(windows.length - 2 * TPCD_WINDOW_OVERLAP, step);
    if (settings->noisy_per_mille || settings->noisy_run)
        windows.judged = settings->noisy_first_only ? 1 : windows.count;
    return windows;
}

/* A window ends where the next one starts; the last, at the start of window `count`. */
TPCD_INLINE uint32_t tpcd_window_start(const tpcd_windows *windows, uint32_t window)
{
    if (window >= windows->count)
        return windows->length;
    return window ? TPCD_WINDOW_OVERLAP + window * (windows->fragment - 2 * TPCD_WINDOW_OVERLAP) : 0;
}

/* The bins that are looked at to judge a window. Like the window, they can lie past the frame's last bin. */
TPCD_INLINE uint32_t tpcd_watch_start(const tpcd_windows *windows, uint32_t window)
{
    return window ? tpcd_window_start(windows, window) - windows->overlap : 0;
}

TPCD_INLINE uint32_t tpcd_watch_end(const tpcd_windows *windows, uint32_t window)
{
    return TPCD_MIN(tpcd_window_start(windows, window + 1) + windows->overlap, windows->length);
}

/* What a pad did during some consecutive time bins. A bin is busy if it has charge. */
typedef struct {
    uint32_t bins, busy_bins;
    uint32_t first_run, longest_run, last_run; /* of busy bins; the first and last touch the ends */
    uint32_t largest_charge;                   /* in 1/16 ADC */
} tpcd_pad_activity;

/* Extends an activity, which may be all zero, by the bins that follow it. */
TPCD_INLINE void tpcd_extend_activity(tpcd_pad_activity *activity, const tpcd_pad_activity *next)
{
    uint32_t bridging_run = activity->last_run + next->first_run;
    if (activity->first_run == activity->bins)
        activity->first_run = bridging_run;
    activity->longest_run = TPCD_MAX(TPCD_MAX(activity->longest_run, next->longest_run), bridging_run);
    activity->last_run = next->last_run == next->bins ? bridging_run : next->last_run;
    activity->bins += next->bins;
    activity->busy_bins += next->busy_bins;
    activity->largest_charge = TPCD_MAX(activity->largest_charge, next->largest_charge);
}

/* The busy bins that make a pad noisy, or 0 if no number does. The share is of the window without its
 * overlap. */
TPCD_INLINE uint64_t tpcd_too_many_bins(const tpcd_windows *windows, uint32_t window,
                                        const tpcd_cluster_settings *settings)
{
    uint64_t bins = tpcd_window_start(windows, window + 1) - tpcd_window_start(windows, window);
    return settings->noisy_per_mille * bins / 1000;
}

/* The activity includes the window's overlap. */
TPCD_INLINE bool tpcd_is_noisy(const tpcd_pad_activity *activity, const tpcd_windows *windows,
                               uint32_t window, const tpcd_cluster_settings *settings)
{
    if (settings->noisy_saturation && activity->largest_charge >= 16 * settings->noisy_saturation)
        return false; /* the long tail of a real, large signal */
    uint64_t too_many = tpcd_too_many_bins(windows, window, settings);
    return (too_many && activity->busy_bins >= too_many) ||
           (settings->noisy_run && activity->longest_run >= settings->noisy_run);
}

/* Until 2025 O2 looked at pads in groups of eight, and so passed over the first of some rows and the last two
 * of all. */
TPCD_INLINE bool tpcd_pad_is_watched(const tpcd_geometry *geometry, uint32_t row, uint32_t pad,
                                     const tpcd_cluster_settings *settings)
{
    if (settings->noisy_every_pad || row == 0)
        return true;
    bool skips_group = TPCD_ROUND_UP(geometry->row_first_pad[row], 8) <
                       geometry->row_first_pad[row - 1] + TPCD_ROUND_UP(geometry->row_pads[row - 1], 8);
    return !(skips_group && pad < 8) && geometry->row_first_pad[row] + pad + 2 < TPCD_PADS;
}
