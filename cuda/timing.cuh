/* Where a frame's time goes on the device, beside what the bus alone takes for the same bytes. */
#pragma once

#include "dispatcher.cuh"

/* The engine's time_device. The dispatcher must be idle, and have run this frame before. */
bool tpcd_time_device(dispatcher *driver, const tpcd_timing_order *order, tpcd_device_times *times,
                      tpcd_error *error);
