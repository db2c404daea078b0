/* What to tell someone who gave a compressed file or an archive. */
#pragma once

#include "files/input_file.h"
#include "wire/packed_file.h"

/* Ends with a shell command that works as it stands, writes into the working folder and replaces nothing. */
void advise_unpacking(const input_file *file, const tpcd_packer *packer, tpcd_error *advice);
