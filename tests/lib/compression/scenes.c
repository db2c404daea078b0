#include "scenes.h"

#include "reference/seeder.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>

static uint32_t below(scene *self, uint32_t limit)
{
    return tpcd_random_below(&self->random, limit);
}

static double within(scene *self, double limit)
{
    return limit * (below(self, 2001) / 1000.0 - 1);
}

void add_cluster(scene *self, uint32_t sector, uint32_t row, uint32_t pad, uint32_t time)
{
    tpcd_cluster record = {.time_and_flags = time | below(self, 4) << TPCD_FLAGS_SHIFT, .pad = (uint16_t)pad};
    record.sigma_time = (uint8_t)(15 + below(self, 8));
    record.sigma_pad = (uint8_t)(10 + below(self, 8));
    record.qmax = (uint16_t)(10 + below(self, 30));
    record.qtot = (uint16_t)(50 + below(self, 90));
    assert_true(TPCD_APPEND(&self->added, (placed_cluster){sector, row, record}));
}

void add_particle(scene *self, particle helix)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    for (uint32_t row = helix.first_row; row < TPCD_MIN(helix.first_row + helix.rows, TPCD_ROWS); row++) {
        double dx = tpcd_row_x(geometry, row) - 165.0, sine = helix.sine + helix.curvature * dx;
        if (fabs(sine) > 0.95)
            continue;
        double slope = (helix.sine + sine) / (sqrt(1 - helix.sine * helix.sine) + sqrt(1 - sine * sine));
        double width = geometry->regions[geometry->row_region[row]].pad_width_um / 1e4;
        double pad =
            (helix.y + slope * dx) / width + (geometry->row_pads[row] - 1) / 2.0 + within(self, 0.15);
        double time = helix.time + helix.dip * dx + within(self, 0.15);
        if (pad >= 0 && time >= 0 && pad < geometry->row_pads[row])
            add_cluster(self, helix.sector, row, (uint32_t)(64 * pad), (uint32_t)(64 * time));
    }
}

void add_random_particles(scene *self, uint32_t sector, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        particle helix = {.sector = sector, .rows = 5 + below(self, 250)};
        helix.first_row = below(self, 3) ? 0 : below(self, TPCD_ROWS);
        helix.y = within(self, 25);
        helix.sine = within(self, 0.4);
        helix.curvature = within(self, below(self, 4) ? 0.003 : 0.03);
        helix.time = 445.0 * self->orbits - below(self, 445);
        helix.dip = within(self, 2);
        add_particle(self, helix);
    }
}

void add_noise(scene *self, uint32_t sector, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = below(self, TPCD_ROWS), pad = below(self, 64 * tpcd_geometry_get()->row_pads[row]);
        add_cluster(self, sector, row, pad, below(self, 64 * 445 * self->orbits));
    }
}

static void gather_rows(scene *self)
{
    self->records = calloc(self->added.count + 1, sizeof *self->records);
    self->links = calloc(self->added.count + 1, sizeof *self->links);
    assert_true(self->records && self->links);
    for (size_t i = 0; i < self->added.count; i++)
        self->sectors[self->added.at[i].sector].row_clusters[self->added.at[i].row]++;

    tpcd_cluster *next[TPCD_SECTORS][TPCD_ROWS], *end = self->records;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        self->sectors[sector].records = end;
        for (uint32_t row = 0; row < TPCD_ROWS; end += self->sectors[sector].row_clusters[row++])
            next[sector][row] = end;
    }
    for (size_t i = 0; i < self->added.count; i++)
        *next[self->added.at[i].sector][self->added.at[i].row]++ = self->added.at[i].record;
}

void arrange(scene *self)
{
    gather_rows(self);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_seeding seeding = {.settings = &tpcd_default_seed_settings,
                                .sector = sector,
                                .orbits = self->orbits,
                                .clusters = self->sectors[sector],
                                .links = self->links + (self->sectors[sector].records - self->records)};
        tpcd_error error;
        if (tpcd_clusters_in_rows(seeding.clusters.row_clusters) > 0)
            assert_int_equal(tpcd_reference_seed(&seeding, &error), TPCD_DONE);
        free(seeding.starts.at);
    }
}

void arrange_with_parallel_links(scene *self)
{
    gather_rows(self);
    tpcd_link *link = self->links;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        const uint32_t *counts = self->sectors[sector].row_clusters;
        for (uint32_t row = 0; row < TPCD_ROWS; row++)
            for (uint32_t i = 0; i < counts[row]; i++)
                *link++ = (tpcd_link){.up = row + 2 < TPCD_ROWS && i < counts[row + 2] ? i : TPCD_NO_LINK,
                                      .down = row >= 2 && i < counts[row - 2] ? i : TPCD_NO_LINK};
    }
}

void clear_scene(scene *self)
{
    free(self->added.at);
    free(self->records);
    free(self->links);
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

tpcd_compression compress_scene(const scene *self, const tpcd_compression_settings *settings, tpcd_pool *pool)
{
    sem_t ended;
    sem_init(&ended, 0, 0);
    tpcd_compression compression = {.settings = settings,
                                    .orbits = self->orbits,
                                    .sectors = self->sectors,
                                    .links = settings->uses_tracks ? self->links : NULL,
                                    .kernels = self->kernels ? self->kernels : &tpcd_compression_portable,
                                    .pool = pool,
                                    .done = post,
                                    .context = &ended};
    if (tpcd_compression_start(&compression))
        assert_int_equal(sem_wait(&ended), 0);
    else
        compression.outcome = TPCD_OUT_OF_MEMORY;
    sem_destroy(&ended);
    compression.context = NULL;
    return compression;
}
