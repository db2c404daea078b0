target_sources(libtpcd PRIVATE links.c ranks.c seeder.c)

set(seeding_kernels bin.c kernels.c propose.c)
tpcd_add_kernels(seeding_kernels X86 avx2 SOURCES ${seeding_kernels})
# Their plain loops over a batch are left to the compiler. Neither option changes how anything rounds.
set_source_files_properties(${seeding_kernels} PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math")
