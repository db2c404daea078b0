target_sources(libtpcd PRIVATE decompressor.c long_rows.c parts.c sort.c)
tpcd_add_kernels(track_kernels X86 avx2 avx512 SOURCES tracks.c)

# Gives each loop of the sort a copy for each word of the key.
set_source_files_properties(sort.c TARGET_DIRECTORY libtpcd PROPERTIES COMPILE_OPTIONS -O3)
