// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns a virtual thread's name and id into labels: key-value pairs that are
 * stored with a sample. Each distinct label stays in memory, so their number is
 * limited.
 */
#include "runtime/hotspot/labels.h"

#include "base/virtual_threads.h"

/* Adds @key to @set unless @set is full. Returns whether @set has @key. */
static bool admit(struct kc_jvm_labels *labels, struct kc_map *set, u64 key)
{
	if (kc_map_get(set, key))
		return true;
	if (set->count == KC_JVM_MAX_LABELS) {
		labels->is_full = true;
		return false;
	}
	kc_map_put(set, key, set);
	return true;
}

void kc_jvm_label(struct kc_buffer *out, const char *key, const char *value)
{
	kc_buffer_add(out, key, strlen(key) + 1);
	kc_buffer_add(out, value, strlen(value) + 1);
}

void kc_jvm_label_thread(struct kc_jvm_labels *labels, struct kc_jvm_heap *heap,
			 u64 thread, struct kc_buffer *out)
{
	u64 id = kc_jvm_heap_field(heap, thread, JAVA_THREAD_ID, sizeof(u64));
	KC_BUFFER(name);

	if (!id)
		return;
	if (admit(labels, &labels->ids, id))
		kc_buffer_printf(out, KC_VIRTUAL_THREAD_ID "%c%llu%c", 0, id,
				 0);
	kc_jvm_heap_thread_name(heap, thread, &name);
	if (name.size &&
	    admit(labels, &labels->names, kc_hash_bytes(name.bytes, name.size)))
		kc_jvm_label(out, KC_VIRTUAL_THREAD, kc_buffer_text(&name));
}

void kc_jvm_labels_clear(struct kc_jvm_labels *labels)
{
	kc_map_free(&labels->ids, NULL);
	kc_map_free(&labels->names, NULL);
}
