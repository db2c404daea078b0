/* cmocka with the headers that it needs, and access to the reference vectors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Reads a file of the reference vectors, such as "wire/plain.raw", into memory that the caller frees.
 * Skips the running test if the vectors are not on this machine. */
uint8_t *read_vector(const char *name, size_t *size);
