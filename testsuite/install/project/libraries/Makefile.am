noinst_LIBRARIES = libdigits.a
libdigits_a_SOURCES = digits.c
lib_LTLIBRARIES = libsteps.la
libsteps_la_SOURCES = steps.c
