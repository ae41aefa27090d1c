/* The one place that holds the version; the Makefile reads it from here. */
#ifndef SP_BASE_VERSION_H
#define SP_BASE_VERSION_H

#define SP_VERSION "0.1.0"

#endif
