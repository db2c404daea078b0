#include "report/sums.h"

#include "compression/flat.h"
#include "report/packed_numbers.h"
#include "util/json.h"

#include <stdlib.h>

enum {
    SIDES = 2,
    CHAMBERS = 4,
    QMAX_VALUES = 1 << 10, /* the cluster finder stays below both; the last counts what is larger */
    QTOT_VALUES = 1 << 15,
    WIDTH_VALUES = 1 << 8,
    FLAG_SETS = 2 * TPCD_SINGLE,
    MAX_FRAME_GROUPS = 2048,
    PAD_MAPS = 5, /* in sectors_to_json */
};

static const uint8_t chamber_of_region[TPCD_REGIONS] = {0, 0, 0, 0, 1, 1, 2, 2, 3, 3};

static const char *const fate_names[TPCD_FATES] = {
    [TPCD_KEPT] = "kept",
    [TPCD_CUT_NOISY_PAD] = "noisy_pad",
    [TPCD_CUT_QMAX] = "qmax_cutoff",
    [TPCD_CUT_NO_DIP] = "no_dip",
    [TPCD_CUT_QTOT] = "qtot_cutoff",
    [TPCD_CUT_TIME_SHIFT] = "time_shift",
    [TPCD_CUT_SINGLE_TIME] = "qmax_cutoff_single_time",
    [TPCD_CUT_SINGLE_PAD] = "qmax_cutoff_single_pad",
};

typedef struct {
    uint64_t qmax[QMAX_VALUES], qtot[QTOT_VALUES], sigma_pad[WIDTH_VALUES], sigma_time[WIDTH_VALUES];
} spectra;

/* What sectors have in common, so that each worker needs its own. Most of it is never touched. */
typedef struct {
    spectra chambers[CHAMBERS];
    uint64_t bin_samples[SIDES][TPCD_CODED_BINS], bin_clusters[SIDES][TPCD_CODED_BINS];
    uint64_t maxima[TPCD_FATES], flag_sets[FLAG_SETS];
    uint32_t bins; /* that are in use */
} histograms;

/* Consecutive frames. */
typedef struct {
    uint64_t first_id, frames, samples, clusters;
} frame_group;

struct plot_sums {
    tpcd_pool *pool;
    const surveyed_frame *at_hand;
    pad_sums pads;
    uint64_t sampled_frames, sampled_bins;
    frame_group groups[MAX_FRAME_GROUPS];
    uint64_t frames, group_frames;
    uint32_t longest_frame; /* in time bins */
    histograms workers[];
};

enum {
    /* No sample lies past the longest frame. */
    MAX_PROFILE_COUNTS =
        SIDES * (TPCD_CODED_BINS + (TPCD_MAX_ORBITS + 1) * TPCD_ORBIT_CROSSINGS / TPCD_BIN_CROSSINGS),
    MAX_COUNTS = TPCD_SECTORS * PAD_MAPS * TPCD_PADS + CHAMBERS * sizeof(spectra) / sizeof(uint64_t) +
                 MAX_PROFILE_COUNTS,
    MAX_GROUP_BYTES = 128,
    MAX_OTHER_BYTES = 10000,
};

static_assert(MAX_COUNTS * MAX_COUNT_LETTERS + MAX_FRAME_GROUPS * MAX_GROUP_BYTES + MAX_OTHER_BYTES <=
                  MAX_PLOT_SUMS_BYTES,
              "whatever the input");

plot_sums *plot_sums_new(tpcd_pool *pool)
{
    plot_sums *self = calloc(1, sizeof *self + tpcd_pool_size(pool) * sizeof(histograms));
    if (self) {
        self->pool = pool;
        self->group_frames = 1;
    }
    return self;
}

void plot_sums_destroy(plot_sums **self)
{
    free(*self);
    *self = NULL;
}

static void add_counts(uint64_t *sums, const uint64_t *more, size_t length)
{
    for (size_t i = 0; i < length; i++)
        sums[i] += more[i];
}

#define ADD_ALL(sums, more) add_counts(sums, more, TPCD_LENGTH(sums))

static void add_survey(const tpcd_survey *survey, uint32_t side, histograms *counts)
{
    ADD_ALL(counts->maxima, survey->maxima);
    for (uint32_t bin = 0; bin < survey->bins; bin++)
        counts->bin_samples[side][bin] += survey->bin_samples[bin];
    counts->bins = TPCD_MAX(counts->bins, survey->bins);
}

static void add_row(const tpcd_cluster *clusters, size_t count, uint32_t row, uint32_t side,
                    histograms *counts)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    uint32_t bins = counts->bins;
    spectra *chamber = &counts->chambers[chamber_of_region[geometry->row_region[row]]];
    for (const tpcd_cluster *cluster = clusters; cluster < clusters + count; cluster++) {
        chamber->qmax[TPCD_MIN(cluster->qmax, QMAX_VALUES - 1)]++;
        chamber->qtot[TPCD_MIN(cluster->qtot, QTOT_VALUES - 1)]++;
        chamber->sigma_pad[cluster->sigma_pad]++;
        chamber->sigma_time[cluster->sigma_time]++;
        counts->flag_sets[(cluster->time_and_flags >> TPCD_FLAGS_SHIFT) % FLAG_SETS]++;

        uint32_t bin = tpcd_cluster_time(cluster) / TPCD_POSITION_SCALE;
        counts->bin_clusters[side][bin]++;
        bins = TPCD_MAX(bins, bin + 1);
    }
    counts->bins = bins;
}

static void add_sector(void *context, uint32_t sector, uint32_t worker)
{
    plot_sums *self = context;
    uint32_t side = sector / (TPCD_SECTORS / SIDES);
    const tpcd_survey *survey = self->at_hand->result->surveys[sector];
    pad_sums_add_sector(&self->pads, self->at_hand->result, sector);
    if (survey)
        add_survey(survey, side, &self->workers[worker]);
    const tpcd_sector_clusters *found = &self->at_hand->sectors[sector];
    for (size_t row = 0, first = 0; row < TPCD_ROWS; first += found->row_clusters[row++])
        if (found->row_clusters[row] > 0)
            add_row(found->records + first, found->row_clusters[row], (uint32_t)row, side,
                    &self->workers[worker]);
}

static frame_group join_groups(frame_group first, frame_group next)
{
    return (frame_group){first.frames ? first.first_id : next.first_id, first.frames + next.frames,
                         first.samples + next.samples, first.clusters + next.clusters};
}

/* When the groups run out, each two become one. */
static void add_to_groups(plot_sums *self, frame_group frame)
{
    if (self->frames == MAX_FRAME_GROUPS * self->group_frames) {
        for (size_t i = 0; i < MAX_FRAME_GROUPS; i++)
            self->groups[i] = 2 * i < MAX_FRAME_GROUPS
                                  ? join_groups(self->groups[2 * i], self->groups[2 * i + 1])
                                  : (frame_group){0};
        self->group_frames *= 2;
    }
    frame_group *group = &self->groups[self->frames++ / self->group_frames];
    *group = join_groups(*group, frame);
}

void plot_sums_add(plot_sums *self, const surveyed_frame *surveyed)
{
    self->at_hand = surveyed;
    tpcd_pool_run(self->pool, add_sector, self, TPCD_SECTORS);

    const tpcd_tally *tally = &surveyed->result->tally;
    add_to_groups(self, (frame_group){surveyed->frame->identity.id, 1, tally->samples, tally->clusters});
    if (tpcd_frame_is_of_samples(surveyed->frame)) {
        uint32_t bins = tpcd_frame_bins(surveyed->frame->identity.orbits);
        self->sampled_frames++;
        self->sampled_bins += bins;
        self->longest_frame = TPCD_MAX(self->longest_frame, bins);
    }
}

const pad_sums *plot_sums_pads(const plot_sums *self)
{
    return &self->pads;
}

json_t *plot_sums_maxima(const plot_sums *self)
{
    json_t *fates = json_object();
    for (uint32_t fate = 0; fate < TPCD_FATES; fate++) {
        uint64_t count = 0;
        for (uint32_t worker = 0; worker < tpcd_pool_size(self->pool); worker++)
            count += self->workers[worker].maxima[fate];
        if (json_object_set_new(fates, fate_names[fate], json_of_count(count)) != 0) {
            json_decref(fates);
            return NULL;
        }
    }
    return fates;
}

/* All but the maxima. */
static void add_histograms(histograms *total, const histograms *more)
{
    for (uint32_t i = 0; i < CHAMBERS; i++) {
        ADD_ALL(total->chambers[i].qmax, more->chambers[i].qmax);
        ADD_ALL(total->chambers[i].qtot, more->chambers[i].qtot);
        ADD_ALL(total->chambers[i].sigma_pad, more->chambers[i].sigma_pad);
        ADD_ALL(total->chambers[i].sigma_time, more->chambers[i].sigma_time);
    }
    for (uint32_t side = 0; side < SIDES; side++) {
        add_counts(total->bin_samples[side], more->bin_samples[side], more->bins);
        add_counts(total->bin_clusters[side], more->bin_clusters[side], more->bins);
    }
    ADD_ALL(total->flag_sets, more->flag_sets);
    total->bins = TPCD_MAX(total->bins, more->bins);
}

#define PACK_ALL(counts) pack_counts(counts, TPCD_LENGTH(counts))

static json_t *sectors_to_json(const plot_sums *self)
{
    json_t *list = json_array();
    for (const sector_sums *pads = self->pads.sectors; pads < self->pads.sectors + TPCD_SECTORS; pads++)
        json_append(&list, json_pack("{sososososo}", "samples", PACK_ALL(pads->samples), "charge",
                                     PACK_ALL(pads->charge), "noisy", PACK_ALL(pads->noisy_frames),
                                     "clusters", PACK_ALL(pads->clusters), "qtot", PACK_ALL(pads->qtot)));
    return list;
}

static json_t *chambers_to_json(const histograms *total)
{
    json_t *list = json_array();
    for (const spectra *chamber = total->chambers; chamber < total->chambers + CHAMBERS; chamber++)
        json_append(&list, json_pack("{sosososo}", "qmax", PACK_ALL(chamber->qmax), "qtot",
                                     PACK_ALL(chamber->qtot), "sigma_pad", PACK_ALL(chamber->sigma_pad),
                                     "sigma_time", PACK_ALL(chamber->sigma_time)));
    return list;
}

static json_t *sides_to_json(const histograms *total)
{
    json_t *list = json_array();
    for (uint32_t side = 0; side < SIDES; side++)
        json_append(&list, json_pack("{soso}", "samples", pack_counts(total->bin_samples[side], total->bins),
                                     "clusters", pack_counts(total->bin_clusters[side], total->bins)));
    return list;
}

static json_t *groups_to_json(const plot_sums *self)
{
    json_t *list = json_array();
    for (size_t i = 0; i < MAX_FRAME_GROUPS && self->groups[i].frames > 0; i++) {
        const frame_group *group = &self->groups[i];
        json_append(&list, json_pack("{sosososo}", "id", json_of_count(group->first_id), "frames",
                                     json_of_count(group->frames), "samples", json_of_count(group->samples),
                                     "clusters", json_of_count(group->clusters)));
    }
    return list;
}

json_t *plot_sums_finish(plot_sums *self)
{
    histograms *total = &self->workers[0];
    for (uint32_t worker = 1; worker < tpcd_pool_size(self->pool); worker++)
        add_histograms(total, &self->workers[worker]);
    uint64_t off_pads = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        off_pads += self->pads.sectors[sector].off_pads;
    return json_pack("{sosososososososososi}", "sectors", sectors_to_json(self), "chambers",
                     chambers_to_json(total), "sides", sides_to_json(total), "groups", groups_to_json(self),
                     "maxima", plot_sums_maxima(self), "flag_sets",
                     json_of_counts(total->flag_sets, FLAG_SETS), "off_pads", json_of_count(off_pads),
                     "sampled_frames", json_of_count(self->sampled_frames), "sampled_bins",
                     json_of_count(self->sampled_bins), "frame_bins", (int)self->longest_frame);
}
