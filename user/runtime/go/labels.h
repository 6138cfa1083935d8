/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a goroutine's pprof labels. A set of labels never changes, but Go
 * reuses the set's memory once no goroutine refers to it. So the labels are
 * copied into each sample by a pointer chain: a short list of loads and copies
 * that the kernel module runs while it takes the sample (runtime/chain.h).
 */
#ifndef KC_RUNTIME_GO_LABELS_H
#define KC_RUNTIME_GO_LABELS_H

#include "runtime/chain.h"
#include "runtime/go/layout.h"

/*
 * Appends steps to @chain that copy the set of labels whose address is in slot
 * @set; a slot is one of the chain's variables. These must be the chain's last
 * steps, since the chain ends there if the goroutine has no labels. They
 * overwrite @set and the three slots that follow it.
 */
void kc_go_chain_labels(const struct kc_go_layout *layout,
			struct kc_chain_spec *chain, u8 set);

/*
 * Appends to @out the labels of the set at the address @set, sorted by key.
 * Each is a key and a value, both ended by a NUL. A label that cannot be read
 * is left out.
 */
void kc_go_read_labels(const struct kc_go_layout *layout,
		       struct kc_go_memory *memory, u64 set,
		       struct kc_buffer *out);

#endif
