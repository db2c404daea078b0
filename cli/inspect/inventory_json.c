#include "inspect/inventory.h"

#include "util/json.h"

static void set_count(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name, json_of_count(count));
}

static json_t *frames_to_json(const inventory *self)
{
    json_t *list = json_array();
    for (size_t i = 0; i < self->frames.count; i++) {
        const frame_entry *frame = &self->frames.at[i];
        json_t *entry = json_object();
        set_count(entry, "id", frame->identity.id);
        set_count(entry, "run", frame->identity.run);
        set_count(entry, "first_orbit", frame->identity.first_orbit);
        set_count(entry, "orbits", frame->identity.orbits);
        set_count(entry, "bytes", frame->bytes);
        set_count(entry, "endpoints", frame->endpoints);
        set_count(entry, "pages", frame->pages);
        set_count(entry, "digits", frame->samples);
        set_count(entry, "clusters", frame->clusters);
        set_count(entry, "starts", frame->starts);
        set_count(entry, "triggers", frame->triggers);
        set_count(entry, "faults", frame->faults);
        json_append(&list, entry);
    }
    return list;
}

static json_t *sectors_to_json(const inventory *self)
{
    json_t *list = json_array();
    for (uint32_t number = 0; number < TPCD_SECTORS; number++) {
        const sector_entry *sector = &self->sectors[number];
        sector_totals totals = inventory_sector(self, number);
        if (totals.is_empty)
            continue;
        json_t *entry = json_pack("{si}", "sector", number);
        set_count(entry, "endpoints", totals.endpoints);
        set_count(entry, "pages", totals.pages);
        set_count(entry, "digits", totals.samples);
        if (sector->cells)
            json_object_set_new(entry, "occupancy",
                                json_real(inventory_occupancy(self, totals.samples, sector->cells)));
        set_count(entry, "clusters", sector->clusters);
        set_count(entry, "starts", sector->starts);
        set_count(entry, "noisy_pads", sector->noisy_pads);
        set_count(entry, "faults", totals.faults);
        json_append(&list, entry);
    }
    return list;
}

static json_t *link_to_json(uint32_t fee_id, const link_count *link)
{
    json_t *entry = json_of_link(fee_id), *formats = json_array();
    for (uint32_t format = 1; format <= ZS_FORMATS; format++)
        if (link->formats >> format & 1)
            json_append(&formats, json_integer(format));
    json_object_set_new(entry, "zs_formats", formats);
    set_count(entry, "pages", link->pages);
    set_count(entry, "pages_rejected", link->rejected);
    set_count(entry, "bytes", link->bytes);
    set_count(entry, "digits", link->samples);
    set_count(entry, "faults", link->faults);
    return entry;
}

static void add_pages(const inventory *self, json_t *root)
{
    static const char *const format_names[ZS_FORMATS + 1] = {"empty", "1", "2", "3", "4", "5"};
    json_t *links = json_array(), *missing = json_array(), *formats = json_object(), *skipped = json_object();
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
        for (uint32_t i = 0; i < ENDPOINT_LINKS; i++)
            if (self->pages.links[endpoint][i].pages)
                json_append(&links,
                            link_to_json(64 * endpoint + endpoint_links[i], &self->pages.links[endpoint][i]));
        uint64_t missed = inventory_frames_missed(self, endpoint);
        if (missed)
            json_append(&missing, json_pack("{sisiso}", "cru", endpoint / 2, "endpoint", endpoint % 2,
                                            "frames", json_of_count(missed)));
    }
    for (uint32_t format = 0; format <= ZS_FORMATS; format++)
        if (self->pages.of_format[format])
            set_count(formats, format_names[format], self->pages.of_format[format]);
    for (skipped_kind kind = 0; kind < SKIPPED_KINDS; kind++)
        if (self->pages.skipped[kind])
            set_count(skipped, skipped_descriptions[kind].name, self->pages.skipped[kind]);
    json_object_update_new(root, json_pack("{sosososo}", "decoded", formats, "skipped", skipped, "links",
                                           links, "missing_endpoints", missing));
}

static json_t *triggers_to_json(const trigger_counts *triggers)
{
    json_t *object = json_pack("{so}", "count", json_of_count(triggers->count)), *first = json_array();
    for (uint32_t type = 0; type < TRIGGER_TYPES; type++)
        set_count(object, trigger_type_names[type], triggers->of_type[type]);
    for (size_t i = 0; i < TPCD_MIN(triggers->count, FIRST_TRIGGERS); i++) {
        uint32_t entry = triggers->first[i].entry;
        json_t *row = json_pack("{sosi}", "orbit", json_of_count(triggers->first[i].orbit), "bc",
                                entry & TRIGGER_CROSSING_MASK);
        for (uint32_t type = 0; type < TRIGGER_TYPES; type++)
            json_object_set_new(row, trigger_type_names[type],
                                json_boolean(trigger_entry_is_of(entry, type)));
        json_append(&first, row);
    }
    json_object_set_new(object, "first", first);
    return object;
}

static json_t *noisy_pads_to_json(const inventory *self)
{
    json_t *list = json_array();
    noisy_pad pad;
    for (uint32_t position = 0; inventory_next_noisy_pad(self, &position, &pad);)
        json_append(&list, json_pack("{sisisisisisiso}", "sector", pad.sector, "row", pad.row, "pad", pad.pad,
                                     "cru", pad.cru, "fec", pad.fec, "channel", pad.channel, "frames",
                                     json_of_count(pad.frames)));
    return list;
}

static json_t *compressed_to_json(const inventory *self)
{
    const tpcd_flat_header *header = &self->first_compressed;
    return json_pack("{sososisosi}", "tracks", json_of_count(self->tracks), "attached",
                     json_of_count(self->attached), "mode", header->mode, "bz",
                     isfinite(header->bz) ? json_real(header->bz) : json_null(), "max_time_bin",
                     header->max_time_bin);
}

json_t *inventory_to_json(const inventory *self)
{
    json_t *root = summary_to_json(&self->totals);
    json_object_set_new(root, "frame_list", frames_to_json(self));
    json_object_set_new(root, "sectors", sectors_to_json(self));
    json_object_set_new(root, "triggers", triggers_to_json(&self->triggers));
    if (self->holds & TPCD_HOLDS_PAGES)
        add_pages(self, root);
    if (self->holds & TPCD_HOLDS_SAMPLES)
        json_object_set_new(root, "noisy_pad_list", noisy_pads_to_json(self));
    if (self->holds & TPCD_HOLDS_ANY_SOURCE)
        json_object_update_new(root, odd_pads_to_json(&self->odd, SIZE_MAX));
    if (self->holds & TPCD_HOLDS_DIGITS)
        json_object_set_new(root, "digit_values",
                            record_spread_to_json(&self->digits.values, &digit_records));
    if (self->holds & (TPCD_HOLDS_CLUSTERS | TPCD_HOLDS_ANY_COMPRESSED))
        json_object_set_new(root, "cluster_values", record_spread_to_json(&self->clusters, &cluster_records));
    if (self->holds & TPCD_HOLDS_ANY_COMPRESSED)
        json_object_set_new(root, "compression", compressed_to_json(self));
    if (self->holds & TPCD_HOLDS_CTF)
        json_object_set_new(root, "ctf", ctf_sizes_to_json(&self->ctf));
    return root;
}
