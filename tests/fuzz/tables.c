/* Tables of text and .npy arrays, read as digits or clusters, as a gain map, and as a list of pads. */
#include "files/tables/gain_file.h"
#include "files/tables/input_table.h"
#include "files/tables/pad_list.h"
#include "files/tables/result_table.h"
#include "fuzz/input.h"

#include <stdlib.h>

static tpcd_bytes written(const table_frame *frame, tpcd_file_kind format)
{
    const tpcd_digits *digits = &frame->digits;
    static tpcd_result result;
    tpcd_bytes bytes = {0};
    tpcd_sink sink = sink_into(&bytes);
    tpcd_error error;
    result_table table = result_table_of(TABLE_OF_DIGITS, format, NULL);
    REQUIRE(table_write_header(&table.layout, digits->count, &sink, &error));
    for (const tpcd_digit *digit = digits->at; digit < digits->at + digits->count; digit++) {
        REQUIRE(digit->cru < TPCD_CRUS &&
                tpcd_digit_check(digit, tpcd_geometry_get(), UINT32_MAX) == TPCD_NO_FAULT);
        tpcd_span *sector = &result.payloads[TPCD_DATA_DIGITS].at[digit->cru / TPCD_REGIONS];
        *sector = (tpcd_span){(const uint8_t *)digit, sizeof *digit};
        REQUIRE(result_table_write(&table, &(tpcd_frame_identity){.id = frame->id, .run = frame->run},
                                   &result, &sink, &error));
        sector->size = 0;
    }
    return bytes;
}

static void check_round_trip(const table_frame *frame, tpcd_file_kind format)
{
    tpcd_bytes bytes = written(frame, format);
    table_frames again = {0};
    tpcd_error doubt, error;
    REQUIRE_WITH(input_table_read(span_of(&bytes), 0, &again, &doubt, &error) == TABLE_END, error.message);
    REQUIRE(again.count == 1 && again.at->id == frame->id && again.at->run == frame->run &&
            again.at->digits.count == frame->digits.count);
    REQUIRE(memcmp((const char *)again.at->digits.at, (const char *)frame->digits.at,
                   frame->digits.count * sizeof(tpcd_digit)) == 0);
    table_frames_clear(&again);
    free(bytes.at);
}

static void check_clusters(const table_frame *frame)
{
    static tpcd_result result;
    tpcd_bytes payload = {0}, csv = {0}, again = {0};
    tpcd_sink sink = sink_into(&csv);
    tpcd_error doubt, error;
    table_frames frames = {0};
    const result_table table = result_table_of(TABLE_OF_CLUSTERS, TPCD_FILE_CSV, NULL);
    REQUIRE(table_frame_lay_out_clusters(frame, &payload));
    result.payloads[TPCD_DATA_CLUSTERS] = (tpcd_payload_list){1, {span_of(&payload)}};
    REQUIRE(table_write_header(&table.layout, 0, &sink, &error) &&
            result_table_write(&table, &(tpcd_frame_identity){.id = 1}, &result, &sink, &error));
    REQUIRE_WITH(input_table_read(span_of(&csv), 0, &frames, &doubt, &error) == TABLE_END, error.message);
    REQUIRE(table_frame_lay_out_clusters(frames.at, &again) && again.count == payload.count &&
            memcmp(again.at, payload.at, payload.count) == 0);
    table_frames_clear(&frames);
    free(payload.at);
    free(csv.at);
    free(again.at);
}

static void read_list(tpcd_span content, pad_list_kind kind)
{
    static tpcd_pad_conditions conditions;
    tpcd_error error = {0};
    REQUIRE(pad_list_parse(content, kind, &conditions, &error) || error.message[0]);
}

static void read_rows(tpcd_span content)
{
    table_frames frames = {0};
    tpcd_error doubt, error = {0};
    table_step step = input_table_read(content, 1, &frames, &doubt, &error);
    REQUIRE((step == TABLE_END || error.message[0]) && (step == TABLE_FAILED || frames.count > 0));
    if (step != TABLE_FAILED && frames.at->digits.count > 0) {
        check_round_trip(frames.at, TPCD_FILE_CSV);
        check_round_trip(frames.at, TPCD_FILE_NPY);
    }
    if (step != TABLE_FAILED && frames.at->clusters.count > 0)
        check_clusters(frames.at);
    table_frames_clear(&frames);
}

static void read_gains(tpcd_span content, gain_values meaning)
{
    tpcd_error doubt, error = {0};
    tpcd_gain_map *map = gain_file_parse("map", content, meaning, &doubt, &error);
    REQUIRE(map || error.message[0]);
    for (size_t pad = 0; map && pad < TPCD_PADS; pad++) {
        float correction = tpcd_gain_map_sector(map, 0)[pad];
        REQUIRE(correction >= 0 && correction <= TPCD_MAX_CORRECTION);
    }
    tpcd_gain_map_destroy(&map);
}

/* The first byte chooses the reader, and for gains what the values are. */
static void run(tpcd_span input)
{
    uint8_t choice;
    take_options(&input, &choice, sizeof choice);
    input_parts parts = parts_split(input, 1, 0);
    if (choice <= GAIN_VALUES_CORRECTIONS)
        read_gains(parts.spans.at[0], choice);
    else if (choice == 'h' || choice == 'l')
        read_list(parts.spans.at[0], choice == 'h' ? LIST_OF_HOT_PADS : LIST_OF_DEAD_LINKS);
    else
        read_rows(parts.spans.at[0]);
    parts_clear(&parts);
}

static void add_table(corpus *seeds, uint8_t choice, tpcd_span content, size_t zeros)
{
    tpcd_bytes seed = {0};
    append(&seed, &choice, sizeof choice);
    append(&seed, content.bytes, content.size);
    while (zeros-- > 0)
        append(&seed, "", 1);
    add_seed(seeds, &seed);
}

#define LITERAL(chars) ((tpcd_span){(const uint8_t *)(chars), sizeof(chars) - sizeof *(chars)})

static void make_seeds(corpus *seeds)
{
    add_table(seeds, 'd', LITERAL("frame,sector,row,pad,time,charge\n7,3,0,5,20,12.5\n2,3,1,6,9,1e-7\n"), 0);
    add_table(seeds, 'd', LITERAL("Title\r\n;Sector;Row;Pad;Time;\"Q\"\r\n0;3;0;5;20;1,125 # a\r\n;;\r\n"),
              0);
    add_table(seeds, 'd', LITERAL(u"\uFEFF# sector row pad time charge\n3 0 5 20 1.5\n"), 0);
    add_table(seeds, 'd', LITERAL("side,chamber,roc,row,pad,time,charge,run\nC,C03,21,0,5,20,12.5,7\n"), 0);
    add_table(
        seeds, 'd',
        LITERAL("sector,row,pad,time,sigma_pad,qmax,qtot,flags\n3,1,65.99,7.3,0.5,9,40,8\n3,0,5,2,0,4,6,0\n"),
        0);
    add_table(seeds, 'h', LITERAL("sector,row,pad,samples,hot,dead\n3,0,5,20,1,0\n"), 0);
    add_table(seeds, 'l', LITERAL("cru,fec\n30,14\n359,\n"), 0);
    add_table(seeds, GAIN_VALUES_AUTO, LITERAL("row,pad,gain,dead\n1,2,1.25,no\n1,3,,yes\n"), 0);
    add_table(
        seeds, GAIN_VALUES_GAINS,
        LITERAL(TPCD_NPY_MAGIC "\1\0\x3C\0{'descr': '|u1', 'fortran_order': False, 'shape': (14560,)}\n"),
        TPCD_PADS);
    uint8_t header[NPY_HEADER_BYTES];
    npy_write_header(header,
                     "('sector', '|u1'), ('row', '>i2'), ('pad', '<f2'), ('time', '<u8'), ('charge', '>f4'), "
                     "('gain', '|u1'), (('a', 'b'), [('c', '<U1', (2,))])",
                     2);
    add_table(seeds, 'd', (tpcd_span){header, sizeof header}, 2 * 26);
    add_table(seeds, GAIN_VALUES_AUTO, (tpcd_span){header, sizeof header}, 2 * 26);
}

static void list_words(corpus *seeds)
{
    static const char *const words[] = {"sector",   "frame", "correction", "value", "dead",
                                        "nan",      "#N/A",  "\"\"",       "\r\n",  "\xEF\xBB\xBF",
                                        "\xC2\xA0", "1,234", "e-45",       "True",  "(36, 152, 138)",
                                        "'|O'",     "'<f8'", "'|V3'",      "side",  "chamber",
                                        "C03",      "cru",   "run",        "'<U3'"};
    for (size_t i = 0; i < TPCD_LENGTH(words); i++)
        add_word(seeds, words[i]);
}

const fuzz_target tables_target = {"tables", run, make_seeds, .max_bytes = 16000, list_words};
