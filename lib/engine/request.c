#include "engine/request.h"

tpcd_request tpcd_default_request(uint32_t products)
{
    return (tpcd_request){.products = products,
                          .clustering = tpcd_default_cluster_settings,
                          .decompression = tpcd_default_decompression_settings,
                          .seeding = tpcd_default_seed_settings,
                          .compression = tpcd_default_compression_settings};
}

bool tpcd_request_needs(const tpcd_request *request, uint32_t products)
{
    return tpcd_products_needed(request->products) & products;
}

bool tpcd_request_needs_links(const tpcd_request *request)
{
    return request->products & TPCD_WANT_STARTS || tpcd_request_keeps_links(request);
}

bool tpcd_request_wants_links(const tpcd_request *request)
{
    return request->products & TPCD_WANT_STARTS && !request->omits_links;
}

bool tpcd_request_keeps_links(const tpcd_request *request)
{
    return tpcd_request_wants_links(request) ||
           (tpcd_request_needs(request, TPCD_WANT_COMPRESSED) && request->compression.uses_tracks);
}
