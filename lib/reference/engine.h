#pragma once

#include "engine/engine.h"

/* The plain decoder and finder as an engine: one thread to a sector. */
tpcd_engine_factory tpcd_reference_engine_new;
