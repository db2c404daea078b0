#include "stats/stats.h"

#include "base/clock.h"
#include "frame/completeness.h"
#include "util/json.h"
#include "util/log.h"
#include "util/totals.h"
#include "wire/outgoing.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#define QUIET_SECONDS 10.0

enum { RECENT_FAULTS = 16 };

__attribute__((format(printf, 4, 0))) static void
log_throttled(daemon_stats *self, size_t reason, log_level level, const char *format, va_list arguments)
{
    topic *about = &self->topics[reason];
    vsnprintf(about->line, sizeof about->line, format, arguments);
    about->warning = level == LOG_WARNING ? ++self->warnings : 0;
    about->time_ms = tpcd_creation_now();
    double now = tpcd_seconds();
    if (now < about->quiet_until) {
        about->held_back++;
        return;
    }
    about->quiet_until = now + QUIET_SECONDS;
    log_line(level, "%s", about->line);
}

__attribute__((format(printf, 3, 4))) static void warn_of_fault(daemon_stats *self, tpcd_fault fault,
                                                                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_throttled(self, COUNTERS + fault, LOG_WARNING, format, arguments);
    va_end(arguments);
}

/* Writes a counter's or a fault's path in the stats reply. */
static void name_topic(size_t reason, char name[static 64])
{
    if (reason < COUNTERS)
        snprintf(name, 64, "%s", counter_descriptions[reason].path);
    else
        snprintf(name, 64, "faults.%s", tpcd_fault_descriptions[reason - COUNTERS].name);
}

static uint64_t count_of_topic(const daemon_stats *self, size_t reason)
{
    return reason < COUNTERS ? self->counts[reason] : self->totals.faults[reason - COUNTERS];
}

void stats_warn(daemon_stats *self, counter reason, uint64_t amount, const char *format, ...)
{
    self->counts[reason] += amount;
    va_list arguments;
    va_start(arguments, format);
    log_throttled(self, reason, LOG_WARNING, format, arguments);
    va_end(arguments);
}

void stats_note(daemon_stats *self, counter reason, const char *format, ...)
{
    self->counts[reason]++;
    va_list arguments;
    va_start(arguments, format);
    log_throttled(self, reason, LOG_INFO, format, arguments);
    va_end(arguments);
}

void stats_log_next(daemon_stats *self, counter reason)
{
    self->topics[reason].quiet_until = 0;
}

void stats_release_lines(daemon_stats *self, bool all)
{
    double now = tpcd_seconds();
    for (size_t i = 0; i < TPCD_LENGTH(self->topics); i++) {
        topic *about = &self->topics[i];
        if (about->held_back == 0 || (!all && now < about->quiet_until))
            continue;
        char name[64];
        name_topic(i, name);
        log_line(about->warning ? LOG_WARNING : LOG_INFO,
                 "%" PRIu64 " similar %s%s suppressed (%s = %" PRIu64 ")", about->held_back,
                 about->warning ? "warning" : "line", plural(about->held_back), name,
                 count_of_topic(self, i));
        about->held_back = 0;
    }
}

void stats_count_frame(daemon_stats *self, const tpcd_frame_identity *frame, const tpcd_result *result,
                       const tpcd_frame_lack *lack)
{
    const tpcd_tally *tally = &result->tally;
    tpcd_tally_add(&self->totals, tally);
    endpoints_note_frame(&self->endpoints, tally, lack->endpoints);
    frame_summary_take(&self->last_frame, frame, result, tpcd_frame_is_complete(lack, tally));
    self->counts[PAGES_DECODED] += tally->pages_decoded;
    self->counts[PAGES_SKIPPED] += tally->pages_skipped;
    self->counts[PAGES_REJECTED] += tally->pages_rejected;
    self->counts[BYTES_UNREADABLE] += tally->unreadable_bytes;
    self->counts[PAGE_GAPS] += tally->page_gaps;
    self->counts[HEARTBEATS_MISSING] += tally->heartbeats_missing;
    self->counts[HEARTBEATS_WITHOUT_STOP] += tally->heartbeats_without_stop;
    self->counts[DIGITS] += tally->samples;
    self->counts[DIGITS_CUT] += tally->samples_cut;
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
        if (tally->faults[fault] == 0)
            continue;
        text line = {0};
        tpcd_describe_fault(tally, fault, &line);
        warn_of_fault(self, fault, "frame %" PRIu64 ": %s", frame->id, line.chars);
    }
    if (!self->last_frame.is_complete) {
        text line = {0};
        tpcd_frame_explain_incomplete(lack, tally, &line);
        stats_warn(self, FRAMES_INCOMPLETE, 1, "frame %" PRIu64 " is incomplete: %s", frame->id, line.chars);
        self->last_incomplete = *frame;
        self->last_lack = *lack;
    }
}

void stats_count_fault(daemon_stats *self, tpcd_fault fault, uint32_t endpoint, uint32_t pages)
{
    self->counts[PAGES_REJECTED] += pages;
    self->totals.rejected_for[fault] += pages;
    self->totals.faults[fault] += TPCD_MAX(pages, 1);
    text place = {0};
    if (endpoint != TPCD_NO_ENDPOINT) {
        self->totals.endpoints[endpoint].pages += pages;
        self->totals.endpoints[endpoint].faults[fault] += pages;
        endpoints_note_faults(&self->endpoints, endpoint, pages);
        text_add(&place, " of ");
        text_add_endpoint(&place, endpoint);
    }
    warn_of_fault(self, fault, "a '%s' fault in bare pages%s: %s", tpcd_fault_descriptions[fault].name,
                  place.chars, tpcd_fault_descriptions[fault].meaning);
}

/* The latest warning of each kind, so that a flood of one does not hide the others. */
static json_t *recent_faults_to_json(const daemon_stats *self)
{
    json_t *list = json_array();
    for (uint64_t before = UINT64_MAX, listed = 0; listed < RECENT_FAULTS; listed++) {
        const topic *latest = NULL;
        for (const topic *about = self->topics; about < self->topics + TPCD_LENGTH(self->topics); about++)
            if (about->warning < before && about->warning > (latest ? latest->warning : 0))
                latest = about;
        if (!latest)
            break;
        before = latest->warning;
        size_t reason = (size_t)(latest - self->topics);
        char name[64], line[sizeof latest->line];
        name_topic(reason, name);
        text_make_plain(memcpy(line, latest->line, sizeof line));
        json_append(&list, json_pack("{sosssoss}", "time_ms", json_of_count(latest->time_ms), "reason", name,
                                     "count", json_of_count(count_of_topic(self, reason)), "text", line));
    }
    return list;
}

json_t *stats_to_json(const daemon_stats *self)
{
    json_t *root = json_object();
    for (size_t i = 0; i < COUNTERS; i++)
        json_set_path(root, counter_descriptions[i].path, json_of_count(self->counts[i]));
    json_set_path(root, "faults", json_of_faults(self->totals.faults));
    json_set_path(root, "rejected_for", json_of_faults(self->totals.rejected_for));
    json_set_path(root, "faulty_endpoints", totals_faulty_endpoints(&self->totals));
    json_set_path(root, "last_published", frame_identity_to_json(&self->last_published));
    json_set_path(root, "last_incomplete", frame_lack_to_json(&self->last_incomplete, &self->last_lack));
    json_set_path(root, "last_frame", frame_summary_to_json(&self->last_frame));
    json_set_path(root, "latency", latencies_to_json(&self->latency));
    json_set_path(root, "recent_faults", recent_faults_to_json(self));
    return root;
}
