/* What a command has read, found and written, in words and as JSON. */
#pragma once

#include "files/output/frame_writer.h"
#include "files/source/summary_words.h"

#include <jansson.h>

/* Logs what was wrong, and returns whether anything was. */
bool summary_warn(const summary *self);

json_t *summary_to_json(const summary *self);

/* An entry of a report's "inputs". */
json_t *source_to_json(const source *self);

/* Logs what the written pages could not hold, and returns whether that was more than rounding. */
bool frame_writer_warn(const frame_writer *self);

/* Adds the counts of clipped and of rounded digits to a command's JSON object. */
void frame_writer_report(const frame_writer *self, json_t *report);
