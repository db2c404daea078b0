/* The seeds take their turns in order, and a track takes its clusters from all later ones. So that the lanes
 * have work, later seeds are followed ahead of their turns. Clusters only ever go, so such a trail is exact
 * if its piece and its own clusters are still free in its turn. If not, the seed is followed again. */
#include "compression/track_finder.h"

#include "compression/follower.h"
#include "compression/huge_pages.h"
#include "compression/track_seeds.h"

#include <stdlib.h>

enum { ATTEMPTS = 16 };

typedef struct {
    size_t seed;
    uint32_t piece_length;
    trail found;
} attempt;

typedef struct {
    tpcd_sector_plan *plan;
    tpcd_keys seeds;
    tpcd_hit_map map;
    follower lanes;

    attempt attempts[ATTEMPTS]; /* a ring, in the order of the seeds */
    uint32_t first_attempt, attempt_count;
    size_t next_ahead; /* the next seed that may be followed ahead of its turn */
    uint32_t fetched_slabs;
} finder;

typedef struct {
    tpcd_hit hits[TPCD_LONGEST_PIECE];
    uint32_t length;
} chain_piece;

TPCD_INLINE attempt *attempt_at(finder *self, uint32_t position)
{
    return &self->attempts[(self->first_attempt + position) % ATTEMPTS];
}

/* Takes the free clusters from the seed upward. False if they are too few, as they then will be for good. */
TPCD_INLINE bool cut_piece(const finder *self, size_t seed, chain_piece *piece)
{
    const tpcd_sector_plan *plan = self->plan;
    tpcd_hit hit = tpcd_seed_hit(self->seeds.at[seed]);
    piece->length = 0;
    while (hit.index != TPCD_NO_LINK && tpcd_hit_is_free(&self->map, hit)) {
        piece->hits[piece->length++] = hit;
        if (piece->length == TPCD_LONGEST_PIECE)
            break;
        hit = (tpcd_hit){hit.row + TPCD_LINK_ROWS, plan->links[plan->row_first[hit.row] + hit.index].up};
    }
    return piece->length >= TPCD_LEAST_PIECE;
}

static void start_attempt(finder *self, attempt *slot, size_t seed, const chain_piece *piece)
{
    slot->seed = seed;
    slot->piece_length = piece->length;
    start_trail(&self->lanes, piece->hits, piece->length, &slot->found);
    self->attempt_count++;
}

static void drop_first_attempt(finder *self)
{
    stop_trail(&self->lanes, &attempt_at(self, 0)->found);
    self->first_attempt++;
    self->attempt_count--;
}

TPCD_INLINE void prefetch_range(const void *first, const void *end)
{
    enum { TO_SECOND_CACHE = 2 };
    for (const uint8_t *at = first; at < (const uint8_t *)end; at += 64)
        __builtin_prefetch(at, 0, TO_SECOND_CACHE);
}

/* Every step reads other rows, and would wait for each. Fetching a slab's part of all rows at once is faster.
 */
TPCD_INLINE void prefetch_slab(const finder *self, uint32_t slab)
{
    enum { MAP_SLABS_AHEAD = 2, LINK_SLABS_AHEAD = 0 };
    const tpcd_hit_map *map = &self->map;
    for (uint32_t number = 0; number < TPCD_ROWS; number++) {
        const tpcd_hit_row *row = &map->rows[number];
        const uint32_t *spans[MAP_SLABS_AHEAD + 3];
        UNROLLED
        for (uint32_t i = 0; i < TPCD_LENGTH(spans); i++)
            spans[i] = map->span_first + tpcd_hit_span(row, (float)((slab + i) * TPCD_SLAB_BINS));
        const tpcd_link *links = self->plan->links + self->plan->row_first[number];
        prefetch_range(spans[MAP_SLABS_AHEAD + 1], spans[MAP_SLABS_AHEAD + 2]);
        prefetch_range(map->places + *spans[MAP_SLABS_AHEAD], map->places + *spans[MAP_SLABS_AHEAD + 1]);
        prefetch_range(links + (*spans[LINK_SLABS_AHEAD] - row->first_place),
                       links + (*spans[LINK_SLABS_AHEAD + 1] - row->first_place));
    }
}

/* Most particles have several seeds. One that an earlier attempt is likely to take is left for its turn. */
static void consider_next_seed(finder *self)
{
    enum { SEEDS_AHEAD = 16 };
    size_t seed = self->next_ahead++;
    uint64_t key = self->seeds.at[seed];
    if (tpcd_seed_slab(key) >= self->fetched_slabs) {
        prefetch_slab(self, tpcd_seed_slab(key));
        self->fetched_slabs = tpcd_seed_slab(key) + 1;
    }
    uint64_t later = self->seeds.at[TPCD_MIN(seed + SEEDS_AHEAD, self->seeds.count - 1)];
    __builtin_prefetch(tpcd_place_of(&self->map, tpcd_seed_hit(later)));

    tpcd_hit hit = tpcd_seed_hit(key);
    if (!tpcd_hit_is_free(&self->map, hit))
        return;
    for (uint32_t i = 0; i < self->attempt_count; i++)
        if (may_reach(&attempt_at(self, i)->found, &self->map, hit))
            return;
    chain_piece piece;
    if (cut_piece(self, seed, &piece))
        start_attempt(self, attempt_at(self, self->attempt_count), seed, &piece);
}

/* The ring keeps a slot free, for a seed that has no attempt in its turn. */
static void finish_first_attempt(finder *self)
{
    while (attempt_at(self, 0)->found.walks > 0) {
        while (has_lanes_for_trail(&self->lanes) && self->attempt_count < ATTEMPTS - 1 &&
               self->next_ahead < self->seeds.count)
            consider_next_seed(self);
        step_trails(&self->lanes);
    }
}

/* Lists the first attempt's clusters after the plan's last hit, and counts them. False if one is taken. */
static bool list_hits(finder *self, uint32_t *count)
{
    const trail *found = &attempt_at(self, 0)->found;
    tpcd_planned_hit *first = self->plan->hits.at + self->plan->hits.count, *next = first;
    bool are_free = true;
    for (uint32_t row = found->first; row < found->end; row++) {
        uint32_t index = found->indices[row];
        if (index == TPCD_NO_HIT)
            continue;
        are_free &= tpcd_hit_is_free(&self->map, (tpcd_hit){row, index});
        *next++ = (tpcd_planned_hit){.cluster = self->plan->row_first[row] + index, .row = (uint8_t)row};
    }
    *count = (uint32_t)(next - first);
    return are_free;
}

static bool add_track(finder *self, uint32_t count)
{
    tpcd_sector_plan *plan = self->plan;
    tpcd_planned_track track = {.first_hit = (uint32_t)plan->hits.count, .hits = (uint8_t)count};
    const tpcd_planned_hit *hits = plan->hits.at + track.first_hit;
    for (uint32_t k = 0; k < count; k++)
        tpcd_hit_take(&self->map, (tpcd_hit){hits[k].row, hits[k].cluster - plan->row_first[hits[k].row]});
    plan->hits.count += count;
    return TPCD_APPEND(&plan->tracks, track);
}

/* Lists the hits that the piece leads to now, and returns their number. */
static uint32_t follow_in_turn(finder *self, size_t seed, const chain_piece *piece)
{
    uint32_t count = 0;
    self->next_ahead = TPCD_MAX(self->next_ahead, seed + 1);
    if (self->attempt_count > 0 && attempt_at(self, 0)->seed == seed) {
        if (attempt_at(self, 0)->piece_length == piece->length) {
            finish_first_attempt(self);
            if (list_hits(self, &count))
                return count;
        }
        drop_first_attempt(self);
    }
    while (!has_lanes_for_trail(&self->lanes))
        step_trails(&self->lanes);
    self->first_attempt--;
    start_attempt(self, attempt_at(self, 0), seed, piece);
    finish_first_attempt(self);
    list_hits(self, &count);
    return count;
}

static bool take_turn(finder *self, size_t seed)
{
    chain_piece piece;
    uint32_t count = cut_piece(self, seed, &piece) ? follow_in_turn(self, seed, &piece) : 0;
    if (self->attempt_count > 0 && attempt_at(self, 0)->seed == seed)
        drop_first_attempt(self);
    return count < TPCD_LEAST_HITS || add_track(self, count);
}

/* No cluster is on two tracks, and one more trail is listed after the last. */
static bool reserve_hits(tpcd_sector_plan *plan)
{
    if (!TPCD_RESERVE(&plan->hits, (size_t)tpcd_planned_clusters(plan) + TPCD_ROWS))
        return false;
    tpcd_prefer_huge_pages(plan->hits.at, plan->hits.capacity * sizeof *plan->hits.at);
    return true;
}

bool find_tracks(tpcd_sector_plan *plan, int32_t last_time_bin)
{
    finder self = {.plan = plan};
    open_follower(&self.lanes, &self.map);
    bool ok =
        tpcd_list_seeds(plan, &self.seeds) &&
        (self.seeds.count == 0 || (tpcd_hit_map_build(&self.map, plan, last_time_bin) && reserve_hits(plan)));
    for (size_t seed = 0; ok && seed < self.seeds.count; seed++)
        ok = take_turn(&self, seed);
    free(self.map.places);
    free(self.seeds.at);
    return ok;
}
