// Go cannot call a function pointer, so each slot gets a wrapper named bn_NAME.
#pragma once

#include <stdlib.h>

#include "api.h"

extern void *bn_slots[BN_SLOTS];

#define BN_WRAP(slot, result, name, parameters, arguments) \
	static inline result bn_##name parameters { return ((result(*) parameters)bn_slots[slot])arguments; }
BN_API(BN_WRAP)

// bn_drop_NAME destroys a handle that is passed by value, so that it need not escape to Go's heap.
#define BN_DROP(name) static inline void bn_drop_##name(ref handle) { bn_destroy_##name(&handle); }
BN_DROP(value)
BN_DROP(logical_type)
BN_DROP(scalar_function)
BN_DROP(scalar_function_set)
BN_DROP(table_function)
BN_DROP(client_context)
BN_DROP(error_data)
BN_DROP(file_system)
BN_DROP(file_open_options)

// Exported from Go.
void bnRelease(uintptr_t handle);
void bnKeepClock(ref info);
void bnScalarStart(ref info);
void bnScalarRun(ref info, ref input, ref output);
void bnTableBind(ref info);
void bnTableStart(ref info);
void bnTableFill(ref info, ref output);
