/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs an unwind program on the registers and stack of a sample. The program is
 * a short list of register operations that leads from an instruction in the
 * JVM's generated code towards its caller (see prologue.h). The program's
 * stores are kept in struct kc_machine, so the sample does not change.
 */
#ifndef KC_RUNTIME_HOTSPOT_MACHINE_H
#define KC_RUNTIME_HOTSPOT_MACHINE_H

#include "runtime/hotspot/pc_cache.h"
#include "unwind/walk.h"

struct kc_machine {
	struct kc_walk *walk;
	u64 known; /* a bit for each register that has a value */
	u64 regs[KC_ISA_REGS];
	u64 unreadable; /* A stack address that could not be read, or 0. */
	u32 store_count;
	struct {
		u64 address, value;
	} stores[KC_PROGRAM_MAX_OPS];
};

/*
 * Runs the unwind program in @rule (pc_cache.h), starting from the registers of
 * the frame that @walk has reached.
 */
void kc_machine_run(struct kc_machine *machine, struct kc_walk *walk,
		    const struct kc_isa *isa, const struct kc_jvm_rule *rule);

/*
 * Reads a word of the stack. If the unwind program has stored to @address, the
 * stored value is read instead of the sample's.
 */
bool kc_machine_load(struct kc_machine *machine, u64 address, u64 *value);

static inline bool kc_machine_knows(const struct kc_machine *machine, u8 reg)
{
	return machine->known & BIT(reg);
}

#endif
