#include "files/output/content_kind.h"

#include "base/text.h"
#include "ctf/message.h"
#include "files/formats/packed_file.h"
#include "files/formats/tf_record.h"
#include "files/tables/npy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 1 << 20,
    TITLE_REACH_BYTES = 1024,
    MAX_LINK = 1 << 24, /* far more than a row has clusters */
};

const char *content_words(content_kind kind)
{
    static const char *const words[] = {
        [CONTENT_RAW] = "raw data",
        [CONTENT_CLUSTER_RUN] = "a run of clusters",
        [CONTENT_CTF_RUN] = "a run of entropy-coded clusters",
        [CONTENT_DICTIONARY] = "a dictionary for CTFs",
        [CONTENT_ROOT] = "O2's stored frames",
        [CONTENT_REPORT] = "a report",
        [CONTENT_DIGIT_TABLE] = "a table of digits",
        [CONTENT_CLUSTER_TABLE] = "a table of clusters",
        [CONTENT_START_TABLE] = "a table of start hits",
        [CONTENT_TRIGGER_TABLE] = "a table of triggers",
        [CONTENT_LINK_TABLE] = "a table of links",
        [CONTENT_PAD_TABLE] = "a table of pads",
        [CONTENT_OTHER_TABLE] = "a table that tpcd did not write",
        [CONTENT_PACKED] = "packed data",
        [CONTENT_UNKNOWN] = "data of an unknown kind",
        [CONTENT_UNREADABLE] = "data that cannot be read",
    };
    return (size_t)kind < TPCD_ALL_KINDS ? tpcd_products[kind].words : words[kind];
}

content_kind content_of_format(tpcd_file_kind format)
{
    static const content_kind kinds[] = {
        [TPCD_FILE_UNKNOWN] = CONTENT_UNKNOWN, [TPCD_FILE_TF] = CONTENT_RAW,
        [TPCD_FILE_RAW] = CONTENT_RAW,         [TPCD_FILE_CAPTURE] = CONTENT_RAW,
        [TPCD_FILE_NPY] = CONTENT_OTHER_TABLE, [TPCD_FILE_CSV] = CONTENT_OTHER_TABLE,
        [TPCD_FILE_ROOT] = CONTENT_ROOT,
    };
    tpcd_data_kind product = tpcd_file_product(format);
    return product < TPCD_ALL_KINDS ? (content_kind)product : kinds[format];
}

content_kind content_of_table(table_subject subject)
{
    static const content_kind kinds[] = {
        [TABLE_OF_DIGITS] = CONTENT_DIGIT_TABLE,     [TABLE_OF_CLUSTERS] = CONTENT_CLUSTER_TABLE,
        [TABLE_OF_STARTS] = CONTENT_START_TABLE,     [TABLE_OF_BARE_STARTS] = CONTENT_START_TABLE,
        [TABLE_OF_TRIGGERS] = CONTENT_TRIGGER_TABLE, [TABLE_OF_LINKS] = CONTENT_LINK_TABLE,
        [TABLE_OF_PADS] = CONTENT_PAD_TABLE,
    };
    return kinds[subject];
}

/* Leaves out the columns that a table of any subject may have. */
static void add_column(text *names, const void *name, size_t size)
{
    static const char *const optional[] = {"local_x", "local_y", "x", "y", "z", "run"};
    for (size_t i = 0; i < TPCD_LENGTH(optional); i++)
        if (size == strlen(optional[i]) && memcmp(name, optional[i], size) == 0)
            return;
    text_add(names, "%.*s,", (int)size, size ? (const char *)name : "");
}

static void list_columns(tpcd_span head, text *names)
{
    if (tpcd_is_npy(head)) {
        npy_array array = {0};
        tpcd_error unused;
        if (npy_parse(head, &array, &unused))
            for (size_t i = 0; i < array.fields.count; i++)
                add_column(names, array.fields.at[i].name.bytes, array.fields.at[i].name.size);
        npy_clear(&array);
        return;
    }
    const uint8_t *end = memchr(head.bytes, '\n', head.size), *name = head.bytes;
    for (const uint8_t *at = name; end && at <= end; at++)
        if (at == end || *at == ',') {
            add_column(names, name, (size_t)(at - name));
            name = at + 1;
        }
}

/* CONTENT_UNKNOWN unless the head has the header of one of `convert`'s tables. */
static content_kind kind_of_table(tpcd_span head)
{
    text found = {0};
    list_columns(head, &found);
    for (table_subject subject = TABLE_OF_DIGITS; subject <= LAST_TABLE_SUBJECT; subject++) {
        const table_layout layout = result_table_of(subject, TPCD_FILE_CSV, NULL).layout;
        text written = {0};
        text_add(&written, "frame,");
        for (size_t i = 0; i < layout.count; i++)
            add_column(&written, layout.columns[i].name, strlen(layout.columns[i].name));
        if (strcmp(found.chars, written.chars) == 0)
            return content_of_table(subject);
    }
    return CONTENT_UNKNOWN;
}

static bool is_report(tpcd_span head)
{
    static const char title[] = "<title>tpcd report</title>";
    return memmem(head.bytes, TPCD_MIN(head.size, TITLE_REACH_BYTES), title, strlen(title)) != NULL;
}

static bool is_labels(tpcd_span head)
{
    static const uint8_t signature[] = {1, 4, 8};
    return head.size >= sizeof signature && memcmp(head.bytes, signature, sizeof signature) == 0;
}

/* Pairs of places in a row, or -1 for none, which those of the first and the last row must have. */
static bool is_links(tpcd_span head, size_t size)
{
    bool has_none = false;
    for (size_t at = 0; at + sizeof(int32_t) <= head.size; at += sizeof(int32_t)) {
        int32_t link = (int32_t)tpcd_load32(head.bytes + at);
        if (link < -1 || link >= MAX_LINK)
            return false;
        has_none |= link == -1;
    }
    return has_none && size % sizeof(tpcd_link) == 0;
}

/* A run that a command wrote has records of one product, perhaps followed by trigger words. */
static content_kind kind_of_time_frames(tpcd_span head)
{
    const tpcd_tf_record first = tpcd_tf_record_next(&head);
    const tpcd_data_kind kind = tpcd_input_kind_of(&(tpcd_stack){.name = first.first_name});
    if (first.listed_blocks != 1 && first.listed_blocks != 2)
        return CONTENT_RAW;
    return kind == TPCD_DATA_CLUSTERS ? CONTENT_CLUSTER_RUN
           : kind == TPCD_DATA_CTF    ? CONTENT_CTF_RUN
                                      : CONTENT_RAW;
}

/* A dictionary has the layout of a CTF, and the coder's version 0.0. */
static content_kind kind_of_ctf(tpcd_span head)
{
    const size_t at = offsetof(tpcd_ctf_header, coder);
    return head.bytes[at] == 0 && head.bytes[at + 1] == 0 ? CONTENT_DICTIONARY : CONTENT_CTF;
}

static content_kind kind_of_content(tpcd_span content, tpcd_span head)
{
    content_kind table = kind_of_table(head);
    if (table != CONTENT_UNKNOWN)
        return table;
    if (is_report(head))
        return CONTENT_REPORT;
    if (tpcd_looks_like_ctf(head)) /* an empty one would pass for links */
        return kind_of_ctf(head);
    if (is_labels(head))
        return CONTENT_LABELS;
    if (is_links(head, content.size))
        return CONTENT_LINKS;
    tpcd_error unused;
    tpcd_file_kind format = tpcd_file_kind_of("", content, &unused);
    if (format == TPCD_FILE_TF)
        return kind_of_time_frames(head);
    return format == TPCD_FILE_UNKNOWN && tpcd_packer_of(head) ? CONTENT_PACKED : content_of_format(format);
}

/* Some kinds are known by their size, so the head is followed by zeros, which take no memory. The file itself
 * is not mapped: if it shrank, that would end the daemon. */
content_kind content_of_file(const char *path, size_t size)
{
    uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return CONTENT_UNREADABLE;
    const tpcd_span head = {bytes, TPCD_MIN(size, HEAD_BYTES)};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_read = descriptor >= 0 && mprotect(bytes, head.size, PROT_READ | PROT_WRITE) == 0 &&
                   read(descriptor, bytes, head.size) == (ssize_t)head.size;
    if (descriptor >= 0)
        close(descriptor);
    content_kind kind = is_read ? kind_of_content((tpcd_span){bytes, size}, head) : CONTENT_UNREADABLE;
    munmap(bytes, size);
    return kind;
}
