#include "service/ledger.h"

#include "base/clock.h"
#include "report/json.h"
#include "report/log.h"
#include "report/totals.h"
#include "wire/heartbeat.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#define QUIET_SECONDS 10.0

enum { NAMED_STREAMS = 6 };

static bool may_log(throttle *gate)
{
    double now = tpcd_seconds();
    if (now < gate->quiet_until) {
        gate->held_back++;
        return false;
    }
    gate->quiet_until = now + QUIET_SECONDS;
    return true;
}

__attribute__((format(printf, 4, 0))) static void log_throttled(ledger *self, counter reason, log_level level,
                                                                const char *format, va_list arguments)
{
    if (!may_log(&self->throttles[reason]))
        return;
    char line[1024];
    vsnprintf(line, sizeof line, format, arguments);
    log_line(level, "%s", line);
}

void ledger_warn(ledger *self, counter reason, uint64_t amount, const char *format, ...)
{
    self->counts[reason] += amount;
    va_list arguments;
    va_start(arguments, format);
    log_throttled(self, reason, LOG_WARNING, format, arguments);
    va_end(arguments);
}

void ledger_note(ledger *self, counter reason, const char *format, ...)
{
    self->counts[reason]++;
    va_list arguments;
    va_start(arguments, format);
    log_throttled(self, reason, LOG_INFO, format, arguments);
    va_end(arguments);
}

void ledger_release_lines(ledger *self, bool all)
{
    double now = tpcd_seconds();
    for (size_t i = 0; i < TPCD_LENGTH(self->throttles); i++) {
        throttle *gate = &self->throttles[i];
        if (gate->held_back == 0 || (!all && now < gate->quiet_until))
            continue;
        bool is_fault = i >= COUNTERS;
        log_info("held back %" PRIu64 " more line%s on %s%s, which stands at %" PRIu64, gate->held_back,
                 plural(gate->held_back), is_fault ? "faults." : "",
                 is_fault ? tpcd_fault_descriptions[i - COUNTERS].name : counter_descriptions[i].path,
                 is_fault ? self->totals.faults[i - COUNTERS] : self->counts[i]);
        gate->held_back = 0;
    }
}

static void describe_missing_groups(const frame_lack *lack, text *out)
{
    if (lack->kinds) {
        text_separate(out, "; ");
        text_add(out, "no %s", lack->kinds & TPCD_HOLDS_ANY_SOURCE ? "TPC data" : "trigger words");
    }
    if (lack->sectors) {
        text_separate(out, "; ");
        text_add(out, "nothing for sector %d", __builtin_ctzll(lack->sectors));
    }
    if (lack->sectors & (lack->sectors - 1))
        text_add(out, " and %d more", __builtin_popcountll(lack->sectors) - 1);
}

static const char *describe_loss(const tpcd_tally *tally)
{
    if (tally->clusters_lost > 0)
        return "rows reached limits.clusters_per_row";
    if (tally->clusters_stopped > 0)
        return "the track model could not follow some tracks to their end";
    return tally->pages > 0 ? "pages were lost" : "some bytes could not be read";
}

static void describe_lack(const frame_lack *lack, const tpcd_tally *tally, text *out)
{
    if (lack->senders > 0)
        text_add(out, "no end from %u sender%s", lack->senders, plural(lack->senders));
    for (uint32_t stream = 0, named = 0; stream < TPCD_STREAMS && named < NAMED_STREAMS; stream++) {
        if (!lack->streams[stream])
            continue;
        text_separate(out, named ? ", " : "; ");
        text_add(out, "%s", named++ ? "" : "nothing from ");
        text_add_stream(out, stream);
    }
    if (lack->stream_count > NAMED_STREAMS)
        text_add(out, " and %u more", lack->stream_count - NAMED_STREAMS);
    describe_missing_groups(lack, out);
    if (totals_show_loss(tally)) {
        text_separate(out, "; ");
        text_add(out, "%s", describe_loss(tally));
    }
}

void ledger_enter_frame(ledger *self, const tpcd_frame_identity *frame, const tpcd_result *result,
                        const frame_lack *lack)
{
    const tpcd_tally *tally = &result->tally;
    totals_add(&self->totals, tally);
    self->counts[PAGES_DECODED] += tally->pages_decoded;
    self->counts[PAGES_SKIPPED] += tally->pages_skipped;
    self->counts[PAGES_REJECTED] += tally->pages_rejected;
    self->counts[BYTES_UNREADABLE] += tally->unreadable_bytes;
    self->counts[PAGE_GAPS] += tally->page_gaps;
    self->counts[DIGITS] += tally->samples;
    self->counts[CLUSTERS] += tally->clusters;
    self->counts[CLUSTERS_LOST] += tally->clusters_lost;
    self->counts[CLUSTERS_STOPPED] += tally->clusters_stopped;
    self->counts[CLUSTERS_CUT] += tally->clusters_cut;
    self->counts[STARTS] += tally->starts;
    self->counts[NOISY_PADS] += tally->noisy_pads;
    self->counts[COMPRESSED_TRACKS] += result->compression.tracks;
    self->counts[COMPRESSED_ATTACHED] += result->compression.attached;
    self->counts[ENTROPY_BITS] += (uint64_t)llround(result->compression.entropy_bits);
    self->counts[UNATTACHED_ENTROPY_BITS] += (uint64_t)llround(result->compression.unattached_entropy_bits);

    for (tpcd_fault fault = 0; fault < TPCD_FAULTS; fault++) {
        if (tally->faults[fault] == 0 || !may_log(&self->throttles[COUNTERS + fault]))
            continue;
        text line = {0};
        totals_describe_fault(tally, fault, &line);
        log_warning("frame %" PRIu64 ": %s", frame->id, line.chars);
    }
    if (lack->senders > 0 || lack->stream_count > 0 || lack->kinds || lack->sectors ||
        totals_show_loss(tally)) {
        text line = {0};
        describe_lack(lack, tally, &line);
        ledger_warn(self, FRAMES_INCOMPLETE, 1, "frame %" PRIu64 " is incomplete: %s", frame->id, line.chars);
        self->last_incomplete = *frame;
        self->last_lack = *lack;
    }
}

void ledger_enter_fault(ledger *self, tpcd_fault fault, uint32_t stream, uint32_t pages)
{
    self->counts[PAGES_REJECTED] += pages;
    self->totals.rejected_for[fault] += pages;
    self->totals.faults[fault] += TPCD_MAX(pages, 1);
    text place = {0};
    if (stream != TPCD_NO_STREAM) {
        self->totals.streams[stream].pages += pages;
        self->totals.streams[stream].faults[fault] += pages;
        text_add(&place, " of ");
        text_add_stream(&place, stream);
    }
    if (may_log(&self->throttles[COUNTERS + fault]))
        log_warning("a '%s' fault in bare pages%s: %s", tpcd_fault_descriptions[fault].name, place.chars,
                    tpcd_fault_descriptions[fault].meaning);
}

static json_t *identity_to_json(const tpcd_frame_identity *frame)
{
    if (frame->orbits == 0)
        return json_null();
    return json_pack("{sososo}", "id", json_of_count(frame->id), "run", json_of_count(frame->run),
                     "first_orbit", json_of_count(frame->first_orbit));
}

static json_t *last_incomplete_to_json(const ledger *self)
{
    json_t *frame = identity_to_json(&self->last_incomplete), *endpoints = json_array(),
           *sectors = json_array();
    for (int sector = 0; sector < TPCD_SECTORS; sector++)
        if (self->last_lack.sectors >> sector & 1)
            json_array_append_new(sectors, json_integer(sector));
    for (int stream = 0; stream < TPCD_STREAMS; stream++)
        if (self->last_lack.streams[stream])
            json_array_append_new(endpoints, json_pack("{sisi}", "cru", stream / 2, "endpoint", stream % 2));
    json_object_set_new(frame, "missing_senders", json_of_count(self->last_lack.senders));
    json_object_set_new(frame, "missing_endpoints", endpoints);
    json_object_set_new(frame, "missing_sectors", sectors);
    return frame;
}

json_t *ledger_to_json(const ledger *self)
{
    json_t *root = json_object();
    for (size_t i = 0; i < COUNTERS; i++)
        json_set_path(root, counter_descriptions[i].path, json_of_count(self->counts[i]));
    json_set_path(root, "faults", json_of_faults(self->totals.faults));
    json_set_path(root, "rejected_for", json_of_faults(self->totals.rejected_for));
    json_set_path(root, "faulty_endpoints", totals_faulty_endpoints(&self->totals));
    json_set_path(root, "last_published", identity_to_json(&self->last_published));
    json_set_path(root, "last_incomplete", last_incomplete_to_json(self));
    return root;
}
