/* One job's way through the stages of its slot. The dispatcher says when each step may be taken. */
#pragma once

#include "dispatcher.cuh"

/* Starts packing the job that the slot has been given, or leaves it waiting for room, or refuses it. */
void tpcd_slot_plan(dispatcher_slot *slot);

/* From SLOT_NEEDS_ROOM, while no stream is busy. */
void tpcd_slot_grow(dispatcher_slot *slot);

/* From SLOT_PACKED onto its stream. */
void tpcd_slot_launch(dispatcher_slot *slot);

/* Takes a slot to its next stage if what it waits for has happened. */
void tpcd_slot_follow_up(dispatcher_slot *slot);

/* The job's owner says where the records go. Safe from any thread. */
void tpcd_slot_emit(tpcd_job *job, tpcd_cluster *records);

/* Once the device has failed: ends the job as soon as no packer and no owner is busy with it. */
void tpcd_slot_turn_away(dispatcher_slot *slot);

/* The error may be NULL with TPCD_DONE. */
void tpcd_slot_end_job(dispatcher_slot *slot, tpcd_outcome outcome, const tpcd_error *error);

bool tpcd_slot_is_on_stream(const dispatcher_slot *slot);
