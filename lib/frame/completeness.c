#include "frame/completeness.h"

#include "pages/undecoded.h"

#include <inttypes.h>

enum { NAMED_ENDPOINTS = 6 };

/* Of a duplicate the later sample stays, so its pad and time bin are not lost. */
static bool loses_data(tpcd_fault fault)
{
    return fault != TPCD_FAULT_DUPLICATE && fault != TPCD_FAULT_RANGE && fault != TPCD_FAULT_SLACK &&
           fault != TPCD_FAULT_ENDPOINT;
}

/* Each find_ function returns whether the frame has a loss of its kind, and names it in `out` unless that is
 * NULL. The judgement and its explanation thus cannot disagree. */
static bool find_count(uint64_t count, const char *before, const char *noun, const char *after, text *out)
{
    if (count > 0 && out) {
        text_separate(out, "; ");
        text_add(out, "%s%" PRIu64 " %s%s%s", before, count, noun, plural(count), after);
    }
    return count > 0;
}

static bool find_reason(bool applies, const char *reason, text *out)
{
    if (applies && out) {
        text_separate(out, "; ");
        text_add(out, "%s", reason);
    }
    return applies;
}

static bool find_endpoints(const tpcd_frame_lack *lack, text *out)
{
    if (lack->endpoint_count == 0 || !out)
        return lack->endpoint_count > 0;
    for (uint32_t endpoint = 0, named = 0; endpoint < TPCD_ALL_ENDPOINTS && named < NAMED_ENDPOINTS;
         endpoint++) {
        if (!lack->endpoints[endpoint])
            continue;
        text_separate(out, named ? ", " : "; ");
        text_add(out, "%s", named++ ? "" : "nothing from ");
        text_add_endpoint(out, endpoint);
    }
    if (lack->endpoint_count > NAMED_ENDPOINTS)
        text_add(out, " and %u more", lack->endpoint_count - NAMED_ENDPOINTS);
    return true;
}

static bool find_sectors(uint64_t sectors, text *out)
{
    if (sectors && out) {
        text_separate(out, "; ");
        text_add(out, "nothing for sector %d", __builtin_ctzll(sectors));
        if (sectors & (sectors - 1))
            text_add(out, " and %d more", __builtin_popcountll(sectors) - 1);
    }
    return sectors != 0;
}

static bool find_lack(const tpcd_frame_lack *lack, text *out)
{
    bool found = find_count(lack->senders, "no end from ", "sender", "", out);
    found |= find_endpoints(lack, out);
    found |= find_reason(lack->kinds,
                         lack->kinds & TPCD_HOLDS_ANY_SOURCE ? "no TPC data" : "no trigger words", out);
    found |= find_sectors(lack->sectors, out);
    found |= find_reason(lack->is_cut_short, "it was cut short", out);
    found |= find_reason(lack->payloads_left_out > 0, "some of its data were left out", out);
    return found;
}

static bool find_faults(const tpcd_tally *tally, text *out)
{
    bool found = false;
    for (tpcd_fault fault = 0; fault < TPCD_FAULTS; fault++) {
        if (tally->faults[fault] == 0 || !loses_data(fault))
            continue;
        if (out) {
            text_separate(out, found ? ", " : "; ");
            text_add(out, "%s%s",
                     found ? "" : "data were dropped for faults: ", tpcd_fault_descriptions[fault].name);
        }
        found = true;
    }
    return found;
}

static bool find_heartbeats(const tpcd_tally *tally, text *out)
{
    bool found = find_count(tally->heartbeats_missing, "", "heartbeat frame", " missing", out);
    found |= find_count(tally->heartbeats_without_stop, "", "heartbeat frame", " without a stop bit", out);
    if (!found || !out)
        return found;
    uint32_t endpoints = 0;
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
        if (tally->endpoints[endpoint].heartbeats_lost > 0 && endpoints++ == 0) {
            text_add(out, " at ");
            text_add_endpoint(out, endpoint);
        }
    }
    if (endpoints > 1)
        text_add(out, " and %u more", endpoints - 1);
    return true;
}

static bool find_losses(const tpcd_tally *tally, text *out)
{
    bool found = find_reason(tally->page_gaps > 0, "pages were lost", out);
    found |= find_heartbeats(tally, out);
    found |= find_faults(tally, out);
    found |= find_reason(tally->unreadable_bytes > 0, "some bytes could not be read", out);
    found |=
        find_reason(tally->pages_undecoded > 0,
                    "pages have a format that tpcd does not decode, or a wrong source or detectorField", out);
    found |= find_reason(tally->clusters_lost > 0, "rows reached limits.clusters_per_row", out);
    found |= find_reason(tally->clusters_stopped > 0,
                         "the track model could not follow some tracks to their end", out);
    return found;
}

bool tpcd_frame_is_complete(const tpcd_frame_lack *lack, const tpcd_tally *tally)
{
    return !find_lack(lack, NULL) && !find_losses(tally, NULL);
}

void tpcd_frame_explain_incomplete(const tpcd_frame_lack *lack, const tpcd_tally *tally, text *out)
{
    find_lack(lack, out);
    find_losses(tally, out);
}

void tpcd_explain_lost_heartbeats(const tpcd_tally *tally, text *out)
{
    find_heartbeats(tally, out);
}

void tpcd_describe_fault(const tpcd_tally *tally, tpcd_fault fault, text *out)
{
    const tpcd_fault_description *description = &tpcd_fault_descriptions[fault];
    text_add(out, "%" PRIu64 " '%s' fault%s", tally->faults[fault], description->name,
             plural(tally->faults[fault]));
    uint32_t endpoints = 0;
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
        /* Faults of digits are kept under an endpoint too, but one that had no part in them. */
        if (tally->endpoints[endpoint].faults[fault] > 0 && tally->endpoints[endpoint].pages > 0 &&
            endpoints++ == 0) {
            text_add(out, " at ");
            text_add_endpoint(out, endpoint);
        }
    }
    if (endpoints > 1)
        text_add(out, " and %u more", endpoints - 1);
    text_add(out, ": %s", description->meaning);
    if (fault == TPCD_FAULT_TIME)
        text_add(out, " (are frame.orbits and frame.first_orbit right?)");
}

bool tpcd_frame_is_undecoded(const tpcd_frame *frame, const tpcd_tally *tally, tpcd_error *reason)
{
    for (size_t i = 0; tally->pages_decoded == 0 && i < frame->pages.count; i++)
        if (tpcd_explain_undecoded(frame->pages.at[i].span, frame->pages.at[i].mixed_detectors, reason))
            return true;
    return false;
}
