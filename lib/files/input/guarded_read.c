#include "files/input/guarded_read.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

bool guarded_read(void *to, tpcd_span from)
{
    for (size_t done = 0; done < from.size;) {
        const struct iovec target = {(uint8_t *)to + done, from.size - done},
                           origin = {(void *)(from.bytes + done), from.size - done};
        ssize_t size = process_vm_readv((pid_t)syscall(SYS_gettid), &target, 1, &origin, 1, 0);
        if (size < 0 && (errno == EPERM || errno == ENOSYS)) { /* some containers forbid the call */
            memcpy(target.iov_base, origin.iov_base, origin.iov_len);
            return true;
        }
        if (size <= 0)
            return false;
        done += (size_t)size;
    }
    return true;
}
