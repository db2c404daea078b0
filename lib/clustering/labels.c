#include "clustering/labels.h"

#include <stdlib.h>

enum { HEADER_BYTES = 12, ENTRIES_OFFSET = 4, COUNT_OFFSET = 8, IDENTITY_BITS = 58 };

/* A digit has a few. Merging compares each with all before it, so their number needs a bound. */
enum { MOST_ENTRY_LABELS = 256 };

/* The version, the size of an index and the size of a label. */
static const uint8_t signature[4] = {1, sizeof(uint32_t), sizeof(uint64_t), 0};

static uint32_t entry_start(const tpcd_labels *labels, uint32_t entry)
{
    return entry < labels->entries ? tpcd_load32(labels->starts + sizeof(uint32_t) * entry) : labels->count;
}

bool tpcd_labels_parse(tpcd_span container, tpcd_labels *labels, tpcd_error *error)
{
    if (container.size < HEADER_BYTES || memcmp(container.bytes, signature, 3) != 0)
        return TPCD_FAIL(error,
                         "not a flat container of Monte Carlo labels, which begins with the bytes 01 04 08");
    labels->entries = tpcd_load32(container.bytes + ENTRIES_OFFSET);
    labels->count = tpcd_load32(container.bytes + COUNT_OFFSET);
    size_t size = HEADER_BYTES + sizeof(uint32_t) * labels->entries + sizeof(uint64_t) * labels->count;
    if (container.size != size)
        return TPCD_FAIL(error, "%u entries and %u labels take %zu bytes, but there are %zu", labels->entries,
                         labels->count, size, container.size);
    labels->starts = container.bytes + HEADER_BYTES;
    labels->labels = labels->starts + sizeof(uint32_t) * labels->entries;
    for (uint32_t entry = 0; entry < labels->entries; entry++) {
        uint32_t start = entry_start(labels, entry), end = entry_start(labels, entry + 1);
        if (start > end)
            return TPCD_FAIL(error, "the labels of entry %u start after they end", entry);
        if (end - start > MOST_ENTRY_LABELS)
            return TPCD_FAIL(error, "entry %u has %u labels, and the limit is %d", entry, end - start,
                             MOST_ENTRY_LABELS);
    }
    return true;
}

bool tpcd_label_lists_begin(tpcd_label_lists *lists)
{
    return TPCD_APPEND(&lists->starts, (uint32_t)lists->labels.count);
}

static bool last_list_has(const tpcd_label_lists *lists, uint64_t label)
{
    for (size_t i = lists->starts.at[lists->starts.count - 1]; i < lists->labels.count; i++)
        if ((lists->labels.at[i] ^ label) << (64 - IDENTITY_BITS) == 0)
            return true;
    return false;
}

bool tpcd_label_lists_merge(tpcd_label_lists *lists, const tpcd_labels *source, uint32_t entry)
{
    for (uint32_t i = entry_start(source, entry); i < entry_start(source, entry + 1); i++) {
        uint64_t label = tpcd_load64(source->labels + sizeof label * i);
        if (!last_list_has(lists, label) && !TPCD_APPEND(&lists->labels, label))
            return false;
    }
    return true;
}

bool tpcd_label_lists_copy(tpcd_label_lists *lists, const tpcd_label_lists *source, size_t list)
{
    assert(list < source->starts.count);
    size_t end = list + 1 < source->starts.count ? source->starts.at[list + 1] : source->labels.count;
    bool ok = tpcd_label_lists_begin(lists);
    for (size_t i = source->starts.at[list]; ok && i < end; i++)
        ok = TPCD_APPEND(&lists->labels, source->labels.at[i]);
    return ok;
}

bool tpcd_label_lists_write(const tpcd_label_lists *collections, size_t count, tpcd_bytes *container)
{
    size_t entries = 0, labels = 0;
    for (size_t i = 0; i < count; i++) {
        entries += collections[i].starts.count;
        labels += collections[i].labels.count;
    }
    uint32_t totals[2] = {(uint32_t)entries, (uint32_t)labels};
    bool ok = totals[0] == entries && totals[1] == labels &&
              tpcd_bytes_append(container, signature, sizeof signature) &&
              tpcd_bytes_append(container, totals, sizeof totals);
    for (size_t i = 0, before = 0; ok && i < count; before += collections[i++].labels.count) {
        for (size_t entry = 0; ok && entry < collections[i].starts.count; entry++) {
            uint32_t start = (uint32_t)before + collections[i].starts.at[entry];
            ok = tpcd_bytes_append(container, &start, sizeof start);
        }
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = tpcd_bytes_append(container, collections[i].labels.at,
                               collections[i].labels.count * sizeof(uint64_t));
    return ok;
}

void tpcd_label_lists_clear(tpcd_label_lists *lists)
{
    free(lists->starts.at);
    free(lists->labels.at);
    *lists = (tpcd_label_lists){0};
}
