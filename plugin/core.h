/* The border with the C core.  No GCC pointer, C++ type or exception crosses it. */
#ifndef SP_PLUGIN_CORE_H
#define SP_PLUGIN_CORE_H

#include <cstdint>

/* In C, a function may have the name of the structure that it returns. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
extern "C" {
#include "base/count.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "base/version.h"
#include "binary/counters.h"
#include "binary/map_chunks.h"
#include "binary/witness.h"
#include "fit/fit.h"
#include "fit/inlining.h"
#include "flow/flow.h"
#include "match/symbol.h"
#include "profile/work.h"
}
#pragma GCC diagnostic pop

using fitted_function = struct sp_fit_function;

#endif
