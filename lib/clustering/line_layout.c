#include "clustering/line_layout.h"

#include <pthread.h>

static tpcd_line_layout layouts[TPCD_REGIONS];

static void lay_out_region(const tpcd_geometry *geometry, uint32_t index)
{
    const tpcd_region *region = &geometry->regions[index];
    tpcd_line_layout *layout = &layouts[index];
    for (uint32_t cell = 0; cell < TPCD_LINE_CELLS; cell++)
        layout->cell_pad_number[cell] = TPCD_NO_PAD;

    uint32_t cell = TPCD_LINE_MARGIN;
    for (uint32_t row = region->first_row; row < region->first_row + region->rows;
         row++, cell += TPCD_ROW_GAP) {
        layout->row_cell[row] = (uint16_t)cell;
        for (uint32_t pad = 0; pad < geometry->row_pads[row]; pad++, cell++) {
            uint32_t number = geometry->row_first_pad[row] + pad;
            tpcd_channel channel = geometry->pad_channel[number];
            layout->channel_cell[channel.fec * TPCD_FEC_CHANNELS + channel.channel] = (uint16_t)cell;
            layout->cell_pad_number[cell] = (uint16_t)number;
            layout->cell_pad[cell] = (tpcd_pad){(uint8_t)row, (uint8_t)pad};
        }
    }
    layout->end = cell - TPCD_ROW_GAP;
    assert(layout->end + TPCD_LINE_MARGIN <= TPCD_LINE_CELLS);
}

static void lay_out_regions(void)
{
    for (uint32_t region = 0; region < TPCD_REGIONS; region++)
        lay_out_region(tpcd_geometry_get(), region);
}

const tpcd_line_layout *tpcd_line_layouts(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, lay_out_regions);
    return layouts;
}
