target_sources(libtpcd PRIVATE gain.c labels.c line_layout.c settings.c survey.c)
