/* libtpcd's public interface. The other headers are internal and may change. */
#ifndef TPCD_H
#define TPCD_H

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "1.2.3". */
const char *tpcd_version(void);

#ifdef __cplusplus
}
#endif

#endif
