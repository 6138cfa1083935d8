/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layout of the Java objects that make up virtual threads. The JVM's tables
 * (layout.h) do not describe those, so it is read from the JDK's own classes.
 * Everything that a new release could rename is a row in virtual_layout.c.
 */
#ifndef KC_RUNTIME_HOTSPOT_VIRTUAL_LAYOUT_H
#define KC_RUNTIME_HOTSPOT_VIRTUAL_LAYOUT_H

#include "runtime/hotspot/object.h"

/* A field, or the place where an array's or a StackChunk's elements begin. */
enum kc_java_field {
	JAVA_THREAD_ID,
	JAVA_THREAD_NAME,
	JAVA_CARRIER_CONTINUATION,
	JAVA_VIRTUAL_CONTINUATION,
	JAVA_VIRTUAL_STATE,
	JAVA_CONTINUATION_PARENT,
	JAVA_CONTINUATION_TAIL,
	JAVA_CHUNK_PARENT,
	JAVA_CHUNK_SP,
	JAVA_CHUNK_BOTTOM,
	JAVA_CHUNK_STACK,
	JAVA_STRING_VALUE,
	JAVA_STRING_CODER,
	JAVA_BYTES,
	/*
	 * The rest lead to the threads that are not mounted. Their classes are
	 * loaded on demand, so they may be absent.
	 */
	JAVA_CARRIER, /* its class is loaded for the first virtual thread */
	JAVA_ROOT_THREADS,
	JAVA_CONTAINERS,
	JAVA_EXECUTOR_THREADS,
	JAVA_SHARED_THREADS,
	JAVA_REFERENT,
	JAVA_SET_MAP,
	JAVA_MAP_TABLE,
	JAVA_REFERENCES,
	JAVA_NODE_KEY,
	JAVA_NODE_NEXT,
	JAVA_FIELD_COUNT
};

/* What a value of VirtualThread.state means. */
enum kc_virtual_state {
	KC_VIRTUAL_OTHER,
	/* The thread is mounted. */
	KC_VIRTUAL_PINNED,
	KC_VIRTUAL_PREEMPTED, /* the JVM has frozen it, and will unmount it */
	/* The thread is not mounted. */
	KC_VIRTUAL_STARTED,
	KC_VIRTUAL_RUNNABLE,
	KC_VIRTUAL_PARKED,
	KC_VIRTUAL_BLOCKED,
	KC_VIRTUAL_WAITING,
	KC_VIRTUAL_STATES
};

/* Zero it, and set @objects. */
struct kc_jvm_virtual_layout {
	const struct kc_jvm_objects *objects;
	/* Each field's Klass and offset; 0 until the class has been found. */
	u64 classes[JAVA_FIELD_COUNT];
	u32 offsets[JAVA_FIELD_COUNT];
	u8 states[32]; /* an enum kc_virtual_state for each value */
	bool is_ready; /* all that a mounted thread needs has been found */
	/* A compressed reference r is the address @base + (r << @shift). */
	u64 base;
	u32 shift;
	/* The boot loader's newest class at the last two updates. */
	u64 newest[2];
};

/*
 * Looks through the classes that have been loaded since the last call, and
 * returns @layout->is_ready.
 */
bool kc_jvm_virtual_layout_update(struct kc_jvm_virtual_layout *layout);
/*
 * Why this JVM's virtual threads can never be read, as a clause that follows
 * "since", or NULL.
 */
const char *kc_jvm_virtual_obstacle(const struct kc_jvm_objects *objects);

/*
 * The java.lang.Class that holds the static field @field, or 0. A GC may move
 * it like any other object.
 */
u64 kc_jvm_mirror_of(const struct kc_jvm_virtual_layout *layout,
		     enum kc_java_field field);

static inline enum kc_virtual_state
kc_jvm_virtual_state(const struct kc_jvm_virtual_layout *layout, u64 value)
{
	return value < ARRAY_SIZE(layout->states) ? layout->states[value] :
						    KC_VIRTUAL_OTHER;
}

#endif
