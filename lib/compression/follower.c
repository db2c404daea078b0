#include "compression/follower.h"

#include "simd/quads.h"
#include "simd/unsigned_lanes.h"

static const float gate = 12, steepest_slope = 2.5f;
enum { LONGEST_GAP = 8 }; /* rows */

/* Gives every lane the same helix. False if the piece is none. */
static bool fit_piece(const tpcd_hit_map *map, const tpcd_hit *piece, uint32_t count, helix *fitted)
{
    const tpcd_hit_place *a = tpcd_place_of(map, piece[0]), *b = tpcd_place_of(map, piece[1]);
    float x = map->rows[piece[0].row].x;
    helix h = {.x = all_floats(x),
               .y = all_floats(a->y),
               .slope = all_floats((b->y - a->y) / (map->rows[piece[1].row].x - x)),
               .time = all_floats(a->time),
               .yy = all_floats(y_variance),
               .ss = all_floats(1),
               .cc = all_floats(curvature_variance),
               .tt = all_floats(time_variance),
               .dd = all_floats(10)};
    for (uint32_t k = 1; k < count; k++) {
        move_to(&h, all_floats(map->rows[piece[k].row].x));
        spread expected = spread_of(&h);
        const tpcd_hit_place *place = tpcd_place_of(map, piece[k]);
        floats y = all_floats(place->y), time = all_floats(place->time);
        if (!(chi_square(&h, &expected, y, time)[0] < gate))
            return false;
        measure(&h, &expected, y, time, ~(ints){0});
    }
    *fitted = h;
    return true;
}

/* Returns a condition that holds in the new walk's lane. */
static ints start_walk(follower *self, trail *found, uint32_t row, int32_t direction)
{
    uint32_t lane = tpcd_lowest_bit(~self->busy);
    ints is_new = wide_lane_numbers() == (int32_t)lane;
    self->row = blend(is_new, all_ints((int32_t)row), self->row);
    self->direction |= is_new & direction;
    self->gap &= ~is_new;
    self->trails[lane] = found;
    self->busy |= 1u << lane;
    found->walks++;
    return is_new;
}

void start_trail(follower *self, const tpcd_hit *piece, uint32_t count, trail *found)
{
    uint32_t turn = piece[count - 1].row;
    found->walks = 0;
    found->first = found->end = turn;
    memset(found->indices, UINT8_MAX, sizeof found->indices);
    helix h;
    if (!fit_piece(self->map, piece, count, &h))
        return;
    float secant_squared = 1 + h.slope[0] * h.slope[0], secant = sqrtf(secant_squared);
    found->start = (trail_start){
        h.x[0], h.y[0], h.slope[0], h.curvature[0] * secant_squared * secant, h.time[0], h.dip[0] * secant};

    ints is_new = start_walk(self, found, turn - 1, -1);
    is_new |= start_walk(self, found, turn, 1);
    UNROLLED
    for (size_t at = 0; at < sizeof h; at += VECTOR_BYTES) {
        uint8_t *member = (uint8_t *)&self->particle + at;
        store_words(member,
                    (words)blend(is_new, (ints)load_words((uint8_t *)&h + at), (ints)load_words(member)));
    }
}

static void end_walk(follower *self, uint32_t lane)
{
    trail *found = self->trails[lane];
    if (self->direction[lane] < 0)
        found->first = (uint32_t)self->row[lane];
    else
        found->end = (uint32_t)self->row[lane] + 1;
    found->walks--;
    self->direction &= wide_lane_numbers() != (int32_t)lane;
    self->trails[lane] = &self->unused;
    self->busy &= ~(1u << lane);
}

void stop_trail(follower *self, trail *found)
{
    for (uint32_t lane = 0; found->walks > 0; lane++)
        if (self->trails[lane] == found)
            end_walk(self, lane);
}

enum { ROW_FLOATS = sizeof(tpcd_hit_row) / sizeof(float) };

/* The second quad of a tpcd_hit_row, for each lane. */
typedef struct {
    unsigned_ints first_place;
    floats x, half_width;
} hit_rows;

TPCD_INLINE hit_rows look_up_rows(const tpcd_hit_map *map, ints rows)
{
    floats quad[4];
    gather_quads((const float *)map->rows + 4, ROW_FLOATS, (unsigned_ints)rows, quad);
    return (hit_rows){(unsigned_ints)quad[0], quad[1], quad[2]};
}

/* tpcd_hit_span for each lane. Floats that are not negative have the order of their bits. */
TPCD_INLINE unsigned_ints spans_at(const tpcd_hit_map *map, ints rows, floats time)
{
    floats quad[4];
    gather_quads((const float *)map->rows, ROW_FLOATS, (unsigned_ints)rows, quad);
    floats span = (time - quad[0]) * quad[1];
    floats capped = (floats)least_of((unsigned_ints)span & (unsigned_ints)(span > 0), (unsigned_ints)quad[2]);
    return (unsigned_ints)quad[3] + (unsigned_ints)to_ints(capped);
}

/* Each search reads a row that the last one did not. Its span is fetched first, and a step later its
 * clusters. */
TPCD_INLINE void prefetch_ahead(follower *self, floats time, floats time_per_row)
{
    const tpcd_hit_map *map = self->map;
    UNROLLED
    for (uint32_t lane = 0; lane < WIDE_LANES; lane++) {
        const tpcd_hit_place *places = map->places + map->span_first[self->spans_ahead[lane]];
        __builtin_prefetch(places);
        __builtin_prefetch(places + TPCD_HIT_GROUP);
    }
    unsigned_ints rows =
        least_of((unsigned_ints)(self->row + 2 * self->direction), (unsigned_ints){0} + (TPCD_ROWS - 1));
    store_words(self->spans_ahead, (words)spans_at(map, (ints)rows, time + 2 * time_per_row - 1));
    UNROLLED
    for (uint32_t lane = 0; lane < WIDE_LANES; lane++)
        __builtin_prefetch(map->span_first + self->spans_ahead[lane]);
}

/* A chi-square without its sign, which puts a NaN last. Its lowest bits make way for a cluster's offset, so
 * one minimum of integers finds both. */
TPCD_INLINE unsigned_ints key_of(floats chi_square, uint32_t offset)
{
    return ((unsigned_ints)chi_square & (INT32_MAX & -TPCD_HIT_REACH)) | offset;
}

/* Finds each lane's free cluster of least chi-square. Returns the lanes in which that is below the gate. */
TPCD_INLINE ints find_nearest(const tpcd_hit_map *map, ints rows, const helix *h, const spread *expected,
                              ints searches, unsigned_ints *place)
{
    floats half_time = square_root(gate * expected->time_variance), last_time = h->time + half_time;
    const unsigned_ints spans = spans_at(map, rows, h->time - half_time);
    const unsigned_ints first = GATHER(unsigned_ints, map->span_first, spans),
                        limit = key_of(all_floats(gate), 0);
    unsigned_ints best = limit, group = {0};
    for (uint32_t round = 0; round < TPCD_HIT_REACH / TPCD_HIT_GROUP; round++) {
        unsigned_ints best_in_group = limit;
        floats two[4]; /* y and time of two clusters */
        UNROLLED
        for (uint32_t i = 0; i < TPCD_HIT_GROUP; i += 2) {
            gather_quads(&map->places[i].y, 2, first + group, two);
            best_in_group =
                least_of(best_in_group, least_of(key_of(chi_square(h, expected, two[0], two[1]), i),
                                                 key_of(chi_square(h, expected, two[2], two[3]), i + 1)));
        }
        best = least_of(best, best_in_group | group);
        searches &= two[3] < last_time; /* a lane that has ended reads its last group again */
        if (!lanes_where(searches))
            break;
        group += (unsigned_ints)searches & TPCD_HIT_GROUP;
    }
    *place = first + (best & (TPCD_HIT_REACH - 1));
    return (ints)best < (ints)limit;
}

void step_trails(follower *self)
{
    const tpcd_hit_map *map = self->map;
    helix *h = &self->particle;
    const hit_rows rows = look_up_rows(map, self->row);
    floats time_before = h->time;
    move_to(h, rows.x);
    prefetch_ahead(self, h->time, h->time - time_before);
    ints is_inside =
        (self->direction != 0) & (magnitude(h->y) < rows.half_width) & (magnitude(h->slope) < steepest_slope);
    const spread expected = spread_of(h);
    unsigned_ints place;
    ints has_cluster = is_inside & find_nearest(map, self->row, h, &expected, is_inside, &place);
    floats nearest[4];
    gather_quads(&map->places[0].y, 2, place, nearest);
    measure(h, &expected, nearest[0], nearest[1], has_cluster);

    unsigned_ints index = (place - rows.first_place) | (unsigned_ints)~has_cluster;
    UNROLLED
    for (uint32_t lane = 0; lane < WIDE_LANES; lane++)
        self->trails[lane]->indices[self->row[lane]] = index[lane];
    self->gap = (self->gap + 1) & ~has_cluster & is_inside;
    ints next_row = self->row + self->direction;
    ints goes_on = is_inside & (self->gap <= LONGEST_GAP) & (next_row >= 0) & (next_row < TPCD_ROWS);
    self->row = blend(goes_on, next_row, self->row);
    for (uint32_t ended = self->busy & ~lanes_where(goes_on); ended; ended &= ended - 1)
        end_walk(self, tpcd_lowest_bit(ended));
}

void open_follower(follower *self, const tpcd_hit_map *map)
{
    *self = (follower){.map = map};
    for (uint32_t lane = 0; lane < WIDE_LANES; lane++)
        self->trails[lane] = &self->unused;
}
