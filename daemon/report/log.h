/* Messages on standard error, a line each. Safe from any thread. */
#pragma once

#include <stdbool.h>

typedef enum { LOG_INFO, LOG_WARNING, LOG_ERROR } log_level;

void log_set_least_level(log_level level);

/* Control characters are replaced, so text from a file or a peer cannot forge a line. */
void log_line(log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define log_info(...) log_line(LOG_INFO, __VA_ARGS__)
#define log_warning(...) log_line(LOG_WARNING, __VA_ARGS__)
#define log_error(...) log_line(LOG_ERROR, __VA_ARGS__)
