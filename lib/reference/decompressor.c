#include "reference/decompressor.h"

#include "compression/track_model.h"

#include <stdlib.h>

typedef struct {
    uint32_t row; /* 152 * sector + row */
    tpcd_cluster record;
} placed_cluster;

typedef struct {
    tpcd_decompression *decompression;
    const tpcd_flat *flat;
    tpcd_track_tables tables;
    placed_cluster *clusters; /* with room for all */
    size_t count;
} decoder;

static void shift_cut_and_keep(decoder *self, uint32_t sector, uint32_t row, tpcd_cluster record)
{
    const tpcd_decompression_settings *settings = self->decompression->settings;
    tpcd_decompression_counts *counts = &self->decompression->counts;
    int32_t time = tpcd_shift_time((int32_t)tpcd_cluster_time(&record), settings->time_shift,
                                   self->flat->header.max_time_bin);
    if (tpcd_is_cut(time, settings->time_cut)) {
        counts->cut++;
        return;
    }
    record.time_and_flags = (record.time_and_flags & ~(uint32_t)TPCD_TIME_MASK) | time;
    self->clusters[self->count++] = (placed_cluster){TPCD_ROWS * sector + row, record};
    counts->row_clusters[sector][row]++;
}

/* `first` is the number of clusters on earlier tracks. Returns how many of this one's came out. */
static uint32_t decode_track(decoder *self, uint32_t index, uint32_t first)
{
    const tpcd_flat *flat = self->flat;
    const tpcd_track_tables *tables = &self->tables;
    tpcd_pad_time at = {flat->track_pad[index], (int32_t)(flat->track_time[index] & TPCD_TIME_MASK)};
    tpcd_track track;
    tpcd_track_start(&track, tables, flat->track_curvature[index], flat->track_sector[index],
                     flat->track_row[index], at);
    shift_cut_and_keep(self, track.sector, track.row, tpcd_attached_record(flat, first, at.pad, at.time));

    for (uint32_t k = 1; k < flat->track_clusters[index]; k++) {
        uint32_t entry = first + k - index - 1;
        tpcd_step step = tpcd_read_step(flat->header.mode, track.sector, track.row, flat->step_sector[entry],
                                        flat->step_row[entry]);
        if (!tpcd_track_move(&track, tables, step))
            return k;
        at = tpcd_add_stored(tpcd_track_predict(&track, tables), flat->step_pad[entry],
                             (int32_t)flat->step_time[entry]);
        at = tpcd_clamp(at, &tables->rows[step.row], flat->header.max_time_bin);
        shift_cut_and_keep(self, step.sector, step.row,
                           tpcd_attached_record(flat, first + k, at.pad, at.time));
        if (!tpcd_track_update(&track, tables, at))
            return k + 1;
    }
    return flat->track_clusters[index];
}

static void decode_tracks(decoder *self)
{
    const tpcd_flat *flat = self->flat;
    uint32_t first = 0;
    for (uint32_t track = 0; track < flat->header.tracks; track++) {
        self->decompression->counts.stopped += flat->track_clusters[track] - decode_track(self, track, first);
        first += flat->track_clusters[track];
    }
}

static void decode_unattached(decoder *self)
{
    const tpcd_flat *flat = self->flat;
    size_t index = 0;
    for (uint32_t row = 0; row < flat->header.rows; row++) {
        tpcd_pad_time base = {0};
        for (uint32_t i = 0; i < flat->row_unattached[row]; i++, index++) {
            tpcd_pad_time at =
                tpcd_add_stored(base, flat->unattached_pad[index], (int32_t)flat->unattached_time[index]);
            shift_cut_and_keep(self, row / TPCD_ROWS, row % TPCD_ROWS,
                               tpcd_unattached_record(flat, index, at.pad, at.time));
            if (flat->header.mode & TPCD_MODE_DIFFERENCES)
                base = at;
        }
    }
}

static int compare_placed(const void *left, const void *right)
{
    const placed_cluster *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return tpcd_cluster_before(&b->record, &a->record) - tpcd_cluster_before(&a->record, &b->record);
}

bool tpcd_reference_decompress(tpcd_decompression *decompression, tpcd_cluster **records)
{
    const tpcd_flat *flat = &decompression->flat;
    decoder self = {.decompression = decompression, .flat = flat};
    self.clusters =
        calloc((size_t)flat->header.attached + flat->header.unattached + 1, sizeof *self.clusters);
    if (!self.clusters)
        return false;
    tpcd_track_tables_fill(&self.tables, flat->header.bz);
    decode_tracks(&self);
    decode_unattached(&self);
    qsort(self.clusters, self.count, sizeof *self.clusters, compare_placed);

    *records = calloc(self.count + 1, sizeof **records);
    for (size_t i = 0; *records && i < self.count; i++)
        (*records)[i] = self.clusters[i].record;
    free(self.clusters);
    return *records != NULL;
}
