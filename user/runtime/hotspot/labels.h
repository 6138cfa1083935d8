/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Labels samples with the name and id of their virtual thread. A server may
 * start a virtual thread for each request, and each distinct label stays in the
 * profile, so only the first names and ids are given.
 */
#ifndef KC_RUNTIME_HOTSPOT_LABELS_H
#define KC_RUNTIME_HOTSPOT_LABELS_H

#include "base/map.h"
#include "runtime/hotspot/heap.h"

#define KC_JVM_MAX_LABELS 10000 /* names, and as many ids */

struct kc_jvm_labels {
	struct kc_map ids, names; /* the sets of those given, names by hash */
	bool is_full;		  /* some were left out */
};

/*
 * These append to @out as labels() of struct kc_runtime_ops does. @thread is
 * the address of a VirtualThread.
 */
void kc_jvm_label(struct kc_buffer *out, const char *key, const char *value);
void kc_jvm_label_thread(struct kc_jvm_labels *labels, struct kc_jvm_heap *heap,
			 u64 thread, struct kc_buffer *out);
/* Makes room for new names and ids. */
void kc_jvm_labels_clear(struct kc_jvm_labels *labels);

#endif
