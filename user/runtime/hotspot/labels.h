/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Labels samples with the name and id of their virtual thread. A label is a key
 * and a value that the profile keeps with a sample. A server may start a
 * virtual thread for each request, and each distinct label stays in the
 * profile's memory. So only the first KC_JVM_MAX_LABELS distinct names, and as
 * many ids, become labels.
 */
#ifndef KC_RUNTIME_HOTSPOT_LABELS_H
#define KC_RUNTIME_HOTSPOT_LABELS_H

#include "base/map.h"
#include "runtime/hotspot/heap.h"

#define KC_JVM_MAX_LABELS 10000

struct kc_jvm_labels {
	/* The ids, and the hashes of the names, that have become labels. */
	struct kc_map ids, names;
	bool is_full; /* the limit has kept out some id or name */
};

/* Appends a label to @out: @key and then @value, each ended by a NUL. */
void kc_jvm_label(struct kc_buffer *out, const char *key, const char *value);
/*
 * Appends to @out labels for the id and the name of the VirtualThread at
 * @thread, as far as the limit allows.
 */
void kc_jvm_label_thread(struct kc_jvm_labels *labels, struct kc_jvm_heap *heap,
			 u64 thread, struct kc_buffer *out);
/* Forgets the names and ids seen so far, which makes room for new ones. */
void kc_jvm_labels_clear(struct kc_jvm_labels *labels);

#endif
