/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A goroutine's pprof labels. A set of labels never changes, but its memory is
 * reused once no goroutine has it, so each sample copies its own.
 */
#ifndef KC_RUNTIME_GO_LABELS_H
#define KC_RUNTIME_GO_LABELS_H

#include "runtime/chain.h"
#include "runtime/go/layout.h"

/*
 * Appends the last steps of @chain, which copy the set whose address is in the
 * slot @set. They overwrite the three slots that follow @set.
 */
void kc_go_chain_labels(const struct kc_go_layout *layout,
			struct kc_chain_spec *chain, u8 set);

/*
 * Appends the labels of the set at @set, sorted by key, in the form of labels()
 * in struct kc_runtime_ops. One that cannot be read is left out.
 */
void kc_go_read_labels(const struct kc_go_layout *layout,
		       struct kc_go_memory *memory, u64 set,
		       struct kc_buffer *out);

#endif
