#include "cpu/digits/decoder.h"

#include <stdlib.h>

static tpcd_digit_writer *const writers_by_isa[] = {
    [TPCD_ISA_PORTABLE] = tpcd_write_digits_portable,
#ifdef __x86_64__
    [TPCD_ISA_AVX2] = tpcd_write_digits_avx2,
    [TPCD_ISA_AVX512] = tpcd_write_digits_avx2,
#endif
};

static size_t count_samples(const tpcd_decoding *decoding)
{
    size_t samples = 0;
    for (uint32_t page = 0; page < tpcd_batch_pages(decoding->batch); page++)
        samples += decoding->verdicts[page].samples;
    return samples;
}

static bool write_digits(tpcd_decoding *decoding, const tpcd_block_list *lists, tpcd_isa isa,
                         tpcd_buffer_cache *outputs)
{
    size_t samples = count_samples(decoding), room = (samples + TPCD_SPARE_DIGITS) * sizeof(tpcd_digit);
    if (samples == 0)
        return true;
    tpcd_digit_band *band = aligned_alloc(alignof(tpcd_digit_band), sizeof *band);
    bool ok = band && tpcd_buffer_take(outputs, room, &decoding->digits, &(tpcd_error){0}) == TPCD_DONE;
    if (ok) {
        memset(band, 0, offsetof(tpcd_digit_band, sections));
        decoding->count = writers_by_isa[isa](lists, decoding->batch->sector, band,
                                              (tpcd_digit *)decoding->digits->bytes, decoding->findings);
    }
    free(band);
    return ok;
}

bool tpcd_cpu_decode_pages(tpcd_decoding *decoding, tpcd_page_checker *check_page, tpcd_isa isa,
                           tpcd_buffer_cache *outputs)
{
    tpcd_block_list lists[TPCD_SECTOR_ENDPOINTS] = {0};
    bool ok = true;
    for (uint32_t endpoint = 0; ok && endpoint < TPCD_SECTOR_ENDPOINTS; endpoint++)
        ok = tpcd_index_endpoint(decoding->batch, endpoint, check_page, &lists[endpoint], decoding->verdicts);
    ok = ok && write_digits(decoding, lists, isa, outputs);
    for (uint32_t endpoint = 0; endpoint < TPCD_SECTOR_ENDPOINTS; endpoint++)
        tpcd_block_list_clear(&lists[endpoint]);
    return ok;
}
