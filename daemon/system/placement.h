/* Keeps the process on the part of the machine that its GPU is attached to. */
#pragma once

#include "settings/settings.h"

/* Call it before any thread is started: they inherit where the caller takes memory from. It only ever narrows
 * the cores allowed, and says in the log what it did. Without a GPU it does nothing; a failure costs only
 * speed.
 */
void place_near_gpu(const settings *configured);
