/* Messages that do not fit the run, held until it is known whether their sender has left it. */
#pragma once

#include "builder/judge.h"

/* Holds a message, and sees whether it is a second witness. An end of stream keeps its place among them. */
void doubt_hold(builder *self, builder_message *message, judgement found);

/* Ends a sender's doubt in favour of the run: its messages are judged next, once more and for good. */
void doubt_refute(builder *self, uint32_t sender);

/* Whether the sender has left the run without ending it, while another has ended it and not joined it. */
bool doubt_has_left_alone(const builder *self, const sender_state *sender);

/* Makes all held messages the next to be judged, as if they had just come. Those of a sender that has left
 * alone are dropped, if others begin the next run. */
void doubt_release_all(builder *self);

/* Whether this message shows the sender's one message in doubt to be only damaged: it is of that frame and
 * fits, or it starts something else. */
bool doubt_is_explained(const builder *self, uint32_t sender, const tpcd_incoming *content, judgement found);

/* Notes which endpoints or sectors a message came from. The doubt ends when all are back in the run. */
void doubt_note_sources(builder *self, const tpcd_incoming *content, bool is_in_doubt);

/* Whether the sender's next end of stream is that of a new run, of which its messages in doubt are. */
bool doubt_takes_end(const builder *self, uint32_t sender);

/* If not: whether that end of stream refutes them. */
bool doubt_ends_with_run(const builder *self, uint32_t sender);

/* Call after an end of stream of the run has been counted. */
void doubt_note_end(builder *self);

/* Applies the timeout and the limit on bytes. A doubt with a witness is then given up message by message. */
void doubt_expire(builder *self);

/* Whether every sender has ended the run, or every sender that still sends has left it. */
bool doubt_all_have_left(const builder *self);
