# Formats and arithmetic.
tpcd_add_module(base LINKS Threads::Threads m)
tpcd_add_module(simd USES base)
tpcd_add_module(geometry USES base)
tpcd_add_module(pages USES geometry)
tpcd_add_module(clustering USES pages)
tpcd_add_module(frame USES clustering)
tpcd_add_module(seeding USES clustering)
set(compression_kernels compression/follower.c compression/kernels.c compression/track_coder.c
                        compression/track_finder.c)
tpcd_add_module(compression USES seeding simd EXCEPT ${compression_kernels})
tpcd_add_kernels(compression compression_kernels X86 avx2 SOURCES ${compression_kernels})
tpcd_add_module(ctf USES compression)
tpcd_add_module(simulation USES pages)

# The engines' interface, the two on the host, and what leads a frame through one.
tpcd_add_module(engine USES frame ctf)
tpcd_add_module(reference USES engine)

file(GLOB clustering_kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cpu/kernels/*.c)
set(decompression_kernels cpu/decompression/tracks.c cpu/decompression/records.c)
set(sorting_kernels cpu/decompression/slab_sort.c)
set(seeding_kernels cpu/seeding/bin.c cpu/seeding/cell_search.c cpu/seeding/links.c cpu/seeding/measure.c
                    cpu/seeding/run_search.c cpu/seeding/seeding_kernels.c)
set(rans_kernels cpu/rans/coder.c cpu/rans/decode.c cpu/rans/encode.c)
set(digit_kernels cpu/digits/writer.c)
tpcd_add_module(cpu USES engine EXCEPT ${clustering_kernels} ${decompression_kernels} ${sorting_kernels}
                ${seeding_kernels} ${rans_kernels} ${digit_kernels})
tpcd_add_kernels(cpu kernels X86 avx2 avx512 SOURCES ${clustering_kernels})
tpcd_add_kernels(cpu decompression_kernels X86 avx2 avx512 SOURCES ${decompression_kernels})
tpcd_add_kernels(cpu sorting_kernels X86 avx2 SOURCES ${sorting_kernels})
tpcd_add_kernels(cpu seeding_kernels X86 avx2 SOURCES ${seeding_kernels})
tpcd_add_kernels(cpu rans_kernels X86 avx2 SOURCES ${rans_kernels})
tpcd_add_kernels(cpu digit_kernels X86 avx2 SOURCES ${digit_kernels})
# Seeding's plain loops over a batch are left to the compiler. Neither option changes how anything rounds.
set_source_files_properties(${seeding_kernels} PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math")
# Gives each loop of the sort a copy for each word of the key.
set_source_files_properties(cpu/decompression/sort.c PROPERTIES COMPILE_OPTIONS -O3)
# Turns the loops over a chunk of a column into vectors.
set_source_files_properties(ctf/census.c ctf/column.c ctf/encoder.c cpu/rans/decode.c PROPERTIES COMPILE_OPTIONS -O3)

tpcd_add_module(processor USES reference cpu)

# Messages, files and settings.
tpcd_add_module(wire USES engine)
tpcd_add_module(files USES wire processor simulation LINKS ZLIB::ZLIB)
if(LibArchive_FOUND)
  target_link_libraries(tpcd_files PUBLIC LibArchive::LibArchive)
else()
  target_compile_definitions(tpcd_files PRIVATE TPCD_WITHOUT_LIBARCHIVE)
endif()
tpcd_add_module(settings USES files)

add_subdirectory(api)
if(SKBUILD)
  return()
endif()

# Messages in FairMQ's shared memory. Only the module that is loaded at run time needs FairMQ.
tpcd_add_module(shmem USES settings LINKS ${CMAKE_DL_LIBS})
include(shmem/fairmq/find.cmake)
if(FairMQ_FOUND)
  add_subdirectory(shmem/fairmq)
else()
  message(STATUS "Building without FairMQ 1.9.2 or later, and so without the module for shared memory")
endif()
