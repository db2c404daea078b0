target_sources(libtpcd PRIVATE capture.c census.c dpl.c file_kind.c frame_length.c group.c heartbeat.c incoming.c
                               outgoing.c packed_file.c raw_file.c readout.c stack.c tf_file.c)
