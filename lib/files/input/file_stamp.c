#include "files/input/file_stamp.h"

#include <math.h>
#include <time.h>

/* The kernel stamps a write with the time of its last tick, so two writes within a tick look like one. */
#define LONGEST_TICK_SECONDS 0.01

static bool are_equal(struct timespec first, struct timespec second)
{
    return first.tv_sec == second.tv_sec && first.tv_nsec == second.tv_nsec;
}

bool file_stamp_take(int descriptor, struct stat *stamp)
{
    struct timespec now;
    if (fstat(descriptor, stamp) != 0 || clock_gettime(CLOCK_REALTIME_COARSE, &now) != 0)
        return false;
    double age =
        difftime(now.tv_sec, stamp->st_ctim.tv_sec) + 1e-9 * (double)(now.tv_nsec - stamp->st_ctim.tv_nsec);
    if (!S_ISREG(stamp->st_mode) || fabs(age) >= LONGEST_TICK_SECONDS)
        return true;
    nanosleep(&(struct timespec){.tv_nsec = (long)(LONGEST_TICK_SECONDS * 1e9)}, NULL);
    return fstat(descriptor, stamp) == 0;
}

bool file_stamp_is_outdated(const struct stat *stamp, const struct stat *now)
{
    if (!S_ISREG(stamp->st_mode))
        return false;
    /* A writer can put the time of modification back, but not the time of the last change of any sort. */
    bool has_other_change = now->st_mode != stamp->st_mode || now->st_nlink != stamp->st_nlink ||
                            now->st_uid != stamp->st_uid || now->st_gid != stamp->st_gid;
    return now->st_size != stamp->st_size || !are_equal(now->st_mtim, stamp->st_mtim) ||
           (!are_equal(now->st_ctim, stamp->st_ctim) && !has_other_change);
}
