/* Programs with one defect each. */
#pragma once

#include <stddef.h>

struct DefectiveProgram {
    const char *name;
    void (*run)();
    const char *defect; /* as the emulator must name it */
    bool needs_protection_keys;
};

extern const DefectiveProgram defective_programs[];
extern const size_t defective_program_count;
