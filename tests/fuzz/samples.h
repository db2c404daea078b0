/* Small, sound data for the seeds, from the project's own encoders. The caller frees what is returned. */
#pragma once

#include "base/random.h"
#include "fuzz/input.h"
#include "wire/group.h"

enum { SAMPLE_ORBIT = 0x01020300, SAMPLE_ORBITS = 2, ZS_FORMATS = 5 };

/* So many patches of 3 x 3 samples, near each other in one region. */
tpcd_digits sample_digits(tpcd_random *random, uint32_t patches);

/* End to end, and only those that have samples or begin a frame. */
tpcd_bytes sample_pages(const tpcd_digits *digits, uint32_t format, uint32_t first_orbit);

/* The payload of a small frame of any kind. */
tpcd_bytes sample_payload(tpcd_random *random, tpcd_data_kind kind, uint32_t first_orbit);

tpcd_frame_identity sample_identity(uint32_t id);

/* The messages in which tpcd sends a frame, with their parts copied. */
typedef enum { AS_SEQUENCES, AS_PAIRS, AS_READOUT, AS_GROUPS, AS_END_OF_RUN } message_form;
input_parts sample_message(const tpcd_frame *frame, message_form form);

/* The names in O2's headers. */
void add_o2_words(corpus *seeds);
