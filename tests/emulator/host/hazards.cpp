#include "emulator/host/hazards.h"

#include "emulator/defect.h"

#include <algorithm>
#include <functional>

namespace cuda_emulator
{

void Clock::advance_to(const Clock &other)
{
    for (unsigned stream = 0; stream < MAX_STREAMS; stream++)
        counts[stream] = std::max(counts[stream], other.counts[stream]);
}

void Clock::retreat_to(const Clock &other)
{
    for (unsigned stream = 0; stream < MAX_STREAMS; stream++)
        counts[stream] = std::min(counts[stream], other.counts[stream]);
}

bool Clock::includes(const Clock &other) const
{
    return std::equal(counts.begin(), counts.end(), other.counts.begin(), std::greater_equal<>());
}

void check_waited_for(const Footprint &operation, const char *accessor, Access access, const Clock &clock)
{
    if (operation.precedes(clock))
        return;
    for (const Access &other : operation.accesses)
        if (uses_conflict(access.use, other.use) && access.range.overlaps(other.range))
            defect("missing stream wait",
                   "nothing orders the %s by %s and the %s by %s in stream %u, at %#zx",
                   use_names[access.use], accessor, use_names[other.use], operation.name, operation.stream,
                   std::max(access.range.begin, other.range.begin));
}

} // namespace cuda_emulator
