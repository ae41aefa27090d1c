SUBDIRS = libraries
bin_PROGRAMS = app idle
app_SOURCES = main.c
app_CFLAGS = -DOWN_FLAGS
app_LDADD = libraries/libdigits.a libraries/libsteps.la
idle_SOURCES = idle.cc
pkgdata_DATA = app.pc
