/* The border with the C core.  No GCC pointer, C++ type or exception crosses it. */
#ifndef SP_PLUGIN_CORE_H
#define SP_PLUGIN_CORE_H

#include <cstdint>

/* In C, a function may have the name of the structure that it returns. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
extern "C" {
#include "apply/advice.h"
#include "apply/apply.h"
#include "apply/contexts.h"
#include "base/count.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "base/version.h"
#include "infer/flow.h"
#include "io/file.h"
#include "probemap/chunks.h"
#include "probemap/counters.h"
#include "profile/weight.h"
#include "symbol/names.h"
}
#pragma GCC diagnostic pop

using applied_function = struct sp_apply_function;

#endif
