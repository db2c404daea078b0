#include "compression/sector_plan.h"

#include <stdlib.h>

static bool is_sorted(const tpcd_sector_plan *plan)
{
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        for (uint32_t i = plan->row_first[row] + 1; i < plan->row_first[row + 1]; i++)
            if (tpcd_cluster_before(&plan->records[i], &plan->records[i - 1]))
                return false;
    return true;
}

/* Equal records keep their order, so the result does not depend on how the C library sorts. */
static int by_record(const void *left, const void *right, void *context)
{
    const tpcd_cluster *records = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (tpcd_cluster_before(&records[a], &records[b]))
        return -1;
    return tpcd_cluster_before(&records[b], &records[a]) ? 1 : (a > b) - (a < b);
}

static void move_links(const tpcd_sector_plan *plan, const uint32_t *places, tpcd_link *links)
{
    const uint32_t *first = plan->row_first;
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        for (uint32_t i = first[row]; i < first[row + 1]; i++) {
            tpcd_link link = plan->links[i];
            if (link.up != TPCD_NO_LINK)
                link.up = places[first[row + TPCD_LINK_ROWS] + link.up] - first[row + TPCD_LINK_ROWS];
            if (link.down != TPCD_NO_LINK)
                link.down = places[first[row - TPCD_LINK_ROWS] + link.down] - first[row - TPCD_LINK_ROWS];
            links[places[i]] = link;
        }
}

static bool sort(tpcd_sector_plan *plan)
{
    size_t count = tpcd_planned_clusters(plan);
    plan->sorted_copy = malloc(count * (sizeof(tpcd_cluster) + (plan->links ? sizeof(tpcd_link) : 0)));
    uint32_t *order = plan->sorted_copy ? calloc(2 * count, sizeof *order) : NULL;
    if (!order)
        return false;

    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        qsort_r(order + plan->row_first[row], plan->row_first[row + 1] - plan->row_first[row], sizeof *order,
                by_record, (void *)plan->records);

    tpcd_cluster *records = plan->sorted_copy;
    uint32_t *places = order + count;
    for (uint32_t i = 0; i < count; i++) {
        records[i] = plan->records[order[i]];
        places[order[i]] = i;
    }
    plan->records = records;
    if (plan->links) {
        tpcd_link *links = (tpcd_link *)(records + count);
        move_links(plan, places, links);
        plan->links = links;
    }
    free(order);
    return true;
}

static size_t attached_words(const tpcd_sector_plan *plan)
{
    return tpcd_planned_clusters(plan) / 64 + 1;
}

bool tpcd_sector_plan_open(tpcd_sector_plan *plan, uint32_t sector, const tpcd_sector_clusters *clusters,
                           const tpcd_link *links)
{
    *plan = (tpcd_sector_plan){.sector = sector, .records = clusters->records, .links = links};
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        plan->row_first[row + 1] = plan->row_first[row] + clusters->row_clusters[row];
    plan->attached = calloc(attached_words(plan), sizeof *plan->attached);
    return plan->attached && (is_sorted(plan) || sort(plan));
}

void tpcd_sector_plan_close(tpcd_sector_plan *plan)
{
    free(plan->sorted_copy);
    free(plan->tracks.at);
    free(plan->hits.at);
    free(plan->attached);
    *plan = (tpcd_sector_plan){0};
}

void tpcd_sector_plan_settle(tpcd_sector_plan *plan)
{
    memset(plan->attached, 0, attached_words(plan) * sizeof *plan->attached);
    plan->attached_count = 0;
    size_t kept = 0;
    for (size_t i = 0; i < plan->tracks.count; i++) {
        tpcd_planned_track track = plan->tracks.at[i];
        for (uint32_t k = 0; k < track.hits; k++) {
            uint32_t cluster = plan->hits.at[track.first_hit + k].cluster;
            plan->attached[cluster / 64] |= 1ull << cluster % 64;
        }
        plan->attached_count += track.hits;
        if (track.hits > 0)
            plan->tracks.at[kept++] = track;
    }
    plan->tracks.count = kept;
}

void tpcd_sector_plan_drop_tracks(tpcd_sector_plan *plan)
{
    plan->tracks.count = 0;
    tpcd_sector_plan_settle(plan);
}
