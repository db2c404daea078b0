#include "util/totals.h"

#include "util/json.h"

json_t *totals_faulty_endpoints(const tpcd_tally *tally)
{
    json_t *list = json_array();
    if (tpcd_tally_all_faults(tally) == 0)
        return list;
    for (int endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
        uint64_t faults[TPCD_FAULTS], any = 0;
        for (size_t fault = 0; tally->endpoints[endpoint].pages > 0 && fault < TPCD_FAULTS; fault++)
            any |= faults[fault] = tally->endpoints[endpoint].faults[fault];
        if (any)
            json_append(&list, json_pack("{sisiso}", "cru", endpoint / 2, "endpoint", endpoint % 2, "faults",
                                         json_of_present_faults(faults)));
    }
    return list;
}
