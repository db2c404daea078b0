#include "frame/digit_runs.h"

bool tpcd_digit_walk_next(tpcd_digit_walk *walk)
{
    while (walk->rest.size < sizeof(tpcd_digit)) {
        if (walk->next_payload == tpcd_frame_count(walk->frame, TPCD_DATA_DIGITS))
            return false;
        walk->rest = tpcd_frame_payload(walk->frame, TPCD_DATA_DIGITS, walk->next_payload++);
    }
    const tpcd_span rest = walk->rest;
    uint32_t sector = tpcd_digit_sector(rest.bytes), first_cru = sector * TPCD_REGIONS;
    size_t size = sizeof(tpcd_digit);
    while (size + sizeof(tpcd_digit) <= rest.size &&
           tpcd_load16(rest.bytes + size + offsetof(tpcd_digit, cru)) - first_cru < TPCD_REGIONS)
        size += sizeof(tpcd_digit);
    walk->run = (tpcd_digit_run){
        {rest.bytes, size}, sector, walk->run.first_entry + walk->run.span.size / sizeof(tpcd_digit)};
    walk->rest = (tpcd_span){rest.bytes + size, rest.size - size};
    return true;
}

tpcd_digit_runs tpcd_digit_runs_of(const tpcd_frame *frame)
{
    tpcd_digit_runs runs = {0};
    for (tpcd_digit_walk walk = {.frame = frame}; tpcd_digit_walk_next(&walk);) {
        size_t sector = walk.run.sector, count = walk.run.span.size / sizeof(tpcd_digit);
        if (sector >= TPCD_SECTORS) {
            runs.strays += count;
            continue;
        }
        if (runs.counts[sector] == 0)
            runs.first[sector] = walk.run;
        else
            runs.is_scattered = true;
        runs.counts[sector] += count;
    }
    return runs;
}
