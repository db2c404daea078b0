#include "invocation/file_command.h"

#include "files/input/input_file.h"
#include "inspect/inventory.h"
#include "inspect/page_search.h"
#include "terminal/listing.h"
#include "terminal/progress_bar.h"
#include "util/json.h"
#include "util/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    char offset[PATH_CHARS]; /* as typed, since 0 is an offset too */
    optional_number page;
    bool all, samples, strict;
} inspect_options;

static const field option_table[] = {
    {"all", offsetof(inspect_options, all), FIELD_SWITCH,
     .help = "List every fault, frame, link and noisy, hot or dead pad, not only the first."},
    {"offset", offsetof(inspect_options, offset), FIELD_PATH,
     .help = "Print the page at this byte of the file, field by field."},
    {"page", offsetof(inspect_options, page), FIELD_OPTIONAL, .most = UINT32_MAX,
     .help = "Print the page with this number, counted frame after frame."},
    {"samples", offsetof(inspect_options, samples), FIELD_SWITCH,
     .help = "With --offset or --page, print every sample too."},
    STRICT_OPTION(inspect_options),
    {0},
};

static bool add_frames(invocation *call, source *input, const tpcd_request *request, inventory *found)
{
    runner *frames =
        runner_start(&(runner_plan){input, call->setup.processor, request, NULL}, &found->totals);
    bool done = true;
    for (processed_frame next; done && runner_next(frames, &next);)
        done = inventory_add(found, next.frame, next.result) || TPCD_FAIL(&call->error, "out of memory");
    return runner_finish(&frames, done, &call->error);
}

static bool gather(invocation *call, source *files, inventory *found)
{
    tpcd_request request = call->setup.request;
    request.products = TPCD_WANT_CLUSTERS | TPCD_WANT_TRIGGERS;
    request.per_sector = false;
    /* Counting each pad's samples would take half as long again, so pads are judged by their clusters. */
    request.survey = TPCD_SURVEY_NOISY_PADS;
    found->pool = tpcd_pool_new(threads_wanted(call), &call->error);
    bool done = found->pool && command_start_processor(call) && add_frames(call, files, &request, found);
    tpcd_pool_destroy(&found->pool);
    bool is_finished = inventory_finish(found);
    return done && (is_finished || TPCD_FAIL(&call->error, "out of memory"));
}

/* The list of faults has begun the JSON object, so it is ended here and not by the command line. */
static void end_json(invocation *call, const inventory *found, bool done)
{
    json_t *members =
        done ? inventory_to_json(found) : json_pack("{so}", "error", json_of_text(call->error.message));
    json_object_set(members, "inputs", call->opened);
    fault_list_end_json(&found->faults, members);
    call->wants_json = false;
}

/* Returns whether anything was wrong. */
static bool print_inventory(const inventory *found, bool wants_all)
{
    if (wants_all && found->faults.entries > 0)
        putchar('\n');
    inventory_print(found, wants_all);
    fflush(stdout);
    bool is_faulty = found->faults.entries > 0 || summary_has_faults(&found->totals);
    bool has_faulty_pages =
        found->holds & TPCD_HOLDS_PAGES && tpcd_tally_all_faults(&found->totals.tally) > 0;
    if (is_faulty)
        log_warning("the input has faults%s",
                    has_faulty_pages ? "; --offset shows the field of a page that fails" : "");
    return is_faulty;
}

static exit_status print_contents(invocation *call, source *files)
{
    const inspect_options *options = call->options;
    bool prints = !call->wants_json && !call->is_quiet;
    fault_listing listing = call->wants_json         ? FAULTS_PRINT_JSON
                            : prints && options->all ? FAULTS_PRINT_ALL
                                                     : FAULTS_KEEP_FIRST;
    inventory *found = inventory_new(files, &call->selection, &call->settings, listing);
    if (!found)
        return COMMAND_FAIL(call, EXIT_FAILED, "out of memory");
    if (listing != FAULTS_KEEP_FIRST && isatty(STDOUT_FILENO))
        progress_allow(false); /* the faults would break into the bar */
    bool done = gather(call, files, found);
    if (call->wants_json)
        end_json(call, found, done);
    bool is_faulty = done && (prints ? print_inventory(found, options->all) : summary_warn(&found->totals));
    inventory_destroy(&found);
    return !done ? EXIT_FAILED : is_faulty && options->strict ? EXIT_FAULTS : EXIT_DONE;
}

static exit_status print_page(invocation *call, const page_search *search, page_fields *page)
{
    const inspect_options *options = call->options;
    page->wants_samples = options->samples;
    bool done = page_fields_read(page);
    if (search->is_among_lost_bytes)
        log_warning("%s: offset %zu comes after a damaged header, so no other command reads a page here",
                    search->place.path, search->place.offset);
    if (done && call->wants_json) {
        call->report = json_pack("{sosososososi}", "file", json_of_text(search->place.path), "offset",
                                 json_of_count(search->place.offset), "page", json_of_count(search->number),
                                 "frame", json_of_count(page->frame.id), "first_orbit",
                                 json_of_count(page->frame.first_orbit), "orbits", page->frame.orbits);
        json_object_update_new(call->report, page_fields_to_json(page));
    } else if (done && !call->is_quiet) {
        listing_print("Page", "%" PRIu64 ", at offset %zu of %s", search->number, search->place.offset,
                      search->place.path);
        if (page->frame.id || page->class == PAGE_OF_SAMPLES)
            listing_print("Frame", "%" PRIu64 ", of %u orbit%s from %u", page->frame.id, page->frame.orbits,
                          plural(page->frame.orbits), page->frame.first_orbit);
        page_fields_print(page);
    }
    free(page->lines.at);
    if (!done)
        return COMMAND_FAIL(call, EXIT_FAILED, "out of memory");
    return options->strict && page_fields_faults(page) ? EXIT_FAULTS : EXIT_DONE;
}

/* A file in which no frame is found still has a header to show, and that may say why. */
static exit_status print_page_of_no_frame(invocation *call, page_search *search)
{
    input_file file;
    tpcd_error unused;
    exit_status status = EXIT_FAILED;
    if (input_file_open(&file, call->inputs[0], call->watches, &terminal_listener, &unused) &&
        search->wanted < file.content.size) {
        tpcd_payload rest = {{file.content.bytes + search->wanted, file.content.size - search->wanted}, true};
        const tpcd_frame frame = {.pages = {&rest, 1, 1}};
        page_walk walk = page_walk_of(&frame);
        page_walk_next(&walk);
        page_fields page = {.bytes = rest.span, .class = walk.class, .next = page_walk_find_successor(walk)};
        page.frame.orbits = call->settings.orbits;
        page.frame.first_orbit = walk.class == PAGE_UNREADABLE ? 0 : tpcd_rdh_orbit(rest.span.bytes);
        log_warning("%s", call->error.message);
        search->place = (source_place){file.path, search->wanted};
        status = print_page(call, search, &page);
    }
    input_file_close(&file);
    return status;
}

static exit_status show_page(invocation *call)
{
    static const field offset_field = {.type = FIELD_BYTES, .most = 0x1p53};
    const inspect_options *options = call->options;
    page_search search = {.is_by_offset = options->offset[0], .wanted = options->page.value};
    if (search.is_by_offset && options->page.is_set)
        return COMMAND_FAIL(call, EXIT_USAGE, "--offset and --page each name a page; give one of them");
    if (search.is_by_offset && !field_parse(&offset_field, &search.wanted, options->offset, &call->error))
        return COMMAND_FAIL(call, EXIT_USAGE, "--offset: %s", call->error.message);
    if (refuse_idle_settings(call, 0, NULL) != EXIT_DONE)
        return EXIT_USAGE;

    source *files = NULL;
    exit_status status = open_inputs(call, TPCD_HOLDS_ANY_SOURCE, &files);
    if (status == EXIT_FAILED && search.is_by_offset && call->input_count == 1)
        return print_page_of_no_frame(call, &search);
    if (status == EXIT_DONE && search.is_by_offset && source_files(files) > 1)
        status = COMMAND_FAIL(call, EXIT_USAGE, "--offset counts within a file; name only that one");
    page_fields page = {0};
    if (status == EXIT_DONE)
        status = page_search_run(&search, files, &page, &call->error) ? print_page(call, &search, &page)
                                                                      : EXIT_FAILED;
    source_close(&files);
    return status;
}

static exit_status run(invocation *call)
{
    call->only_describes = true;
    const inspect_options *options = call->options;
    listing_end_with_reader();
    if (options->offset[0] || options->page.is_set)
        return show_page(call);
    if (options->samples)
        return COMMAND_FAIL(call, EXIT_USAGE, "--samples is for one page; name it with --offset or --page");
    source *files = NULL;
    exit_status status = open_inputs(call, TPCD_HOLDS_ANY_SOURCE | TPCD_HOLDS_STARTS, &files);
    if (status == EXIT_DONE)
        status = refuse_idle_settings(call, steps_for(call, files, TPCD_WANT_CLUSTERS), files);
    if (status == EXIT_DONE)
        status = print_contents(call, files);
    source_close(&files);
    return status;
}

const command inspect_command = {
    .name = "inspect",
    .operands = "IN...",
    .summary = "Say what files hold and what is wrong with them, or print one page",
    .example = "tpcd inspect run.tf",
    .takes_inputs = true,
    .selects = true,
    .options = option_table,
    .options_size = sizeof(inspect_options),
    .run = run,
};
