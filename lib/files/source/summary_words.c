#include "files/source/summary_words.h"

#include <inttypes.h>

const tpcd_fault_description cut_file_description = {"truncated", "what is not whole",
                                                     "the file does not begin or end with its data"};

void summary_describe_fault(const summary *self, tpcd_fault fault, text *out)
{
    if (fault == TPCD_FAULT_TRUNCATED && self->cut_files == self->tally.faults[fault])
        text_add(out, "%" PRIu64 " '%s' fault%s: %s", self->cut_files, cut_file_description.name,
                 plural(self->cut_files), cut_file_description.meaning);
    else
        tpcd_describe_fault(&self->tally, fault, out);
}

static void warn_of_missed_endpoints(const summary *self, const tpcd_listener *listener)
{
    text first = {0};
    uint32_t count = 0;
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++)
        if (self->missed[endpoint] && count++ == 0)
            text_add_endpoint(&first, endpoint);
    if (count > 1)
        text_add(&first, " and %u more", count - 1);
    if (count > 0)
        listener_warn(listener, "frames are incomplete: input.crus expects pages from %s", first.chars);
}

bool summary_tell(const summary *self, const tpcd_listener *listener)
{
    const tpcd_tally *tally = &self->tally;
    for (tpcd_fault fault = 0; fault < TPCD_FAULTS; fault++) {
        if (tally->faults[fault] == 0)
            continue;
        text line = {0};
        summary_describe_fault(self, fault, &line);
        listener_warn(listener, "%s", line.chars);
    }
    if (tally->page_gaps > 0)
        listener_warn(listener, "%" PRIu64 " gap%s in the page counters: pages are missing", tally->page_gaps,
                      plural(tally->page_gaps));
    text heartbeats = {0};
    tpcd_explain_lost_heartbeats(tally, &heartbeats);
    if (heartbeats.length > 0)
        listener_warn(listener, "%s", heartbeats.chars);
    if (tally->clusters_lost > 0)
        listener_warn(listener, "%" PRIu64 " cluster%s lost to limits.clusters_per_row", tally->clusters_lost,
                      plural(tally->clusters_lost));
    if (tally->clusters_stopped > 0)
        listener_warn(listener, "%" PRIu64 " cluster%s lost on tracks that the track model could not follow",
                      tally->clusters_stopped, plural(tally->clusters_stopped));
    if (self->late_clusters > 0)
        listener_warn(listener, "%" PRIu64 " cluster%s past the end of the frame (is frame.orbits right?)",
                      self->late_clusters, plural(self->late_clusters));
    if (tally->pages_undecoded > 0)
        listener_warn(
            listener,
            "%" PRIu64
            " page%s skipped for a format that tpcd does not decode, or for a wrong source or detectorField",
            tally->pages_undecoded, plural(tally->pages_undecoded));
    warn_of_missed_endpoints(self, listener);
    return summary_has_faults(self);
}
