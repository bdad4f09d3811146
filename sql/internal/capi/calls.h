// Go cannot call a function pointer, so each slot gets a wrapper named bn_NAME.
#pragma once

#include <stdlib.h>

#include "api.h"

extern void *bn_slots[BN_SLOTS];

#define BN_WRAP(slot, result, name, parameters, arguments) \
	static inline result bn_##name parameters { return ((result(*) parameters)bn_slots[slot])arguments; }
BN_API(BN_WRAP)
BN_STATE_API(BN_WRAP)

// Exported from Go.
void bnRelease(uintptr_t handle);
void bnScalarStart(ref info);
void bnScalarRun(ref info, ref input, ref output);
void bnTableBind(ref info);
void bnTableStart(ref info);
void bnTableFill(ref info, ref output);
