/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layout of the Java objects that make up virtual threads. The JVM's
 * VMStructs tables (layout.h) do not describe Java objects, so the offsets are
 * read from the JDK's loaded classes. The names of the classes, fields and
 * states, which a new release could change, are in tables in virtual_layout.c.
 */
#ifndef KC_RUNTIME_HOTSPOT_VIRTUAL_LAYOUT_H
#define KC_RUNTIME_HOTSPOT_VIRTUAL_LAYOUT_H

#include "runtime/hotspot/object.h"

/*
 * A field of a Java class, or the start of the elements of an array or a
 * StackChunk. rows[] in virtual_layout.c has the Java names.
 */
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
	 * The remaining fields are used to find the threads that are not
	 * mounted. Their classes are loaded on demand, so they may be absent.
	 */
	JAVA_CARRIER, /* CarrierThread, loaded for the first virtual thread */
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
	/* In the next two states, the thread is mounted. */
	KC_VIRTUAL_PINNED,
	KC_VIRTUAL_PREEMPTED, /* the JVM is unmounting the blocked thread */
	/* In the remaining states, the thread is not mounted. */
	KC_VIRTUAL_STARTED,
	KC_VIRTUAL_RUNNABLE,
	KC_VIRTUAL_PARKED,
	KC_VIRTUAL_BLOCKED,
	KC_VIRTUAL_WAITING,
	KC_VIRTUAL_STATES
};

/* The layout in one JVM. Zero it, and set @objects. */
struct kc_jvm_virtual_layout {
	const struct kc_jvm_objects *objects;
	/* Each field's Klass and offset; 0 until the class has been found. */
	u64 classes[JAVA_FIELD_COUNT];
	u32 offsets[JAVA_FIELD_COUNT];
	/* The enum kc_virtual_state for each value of VirtualThread.state. */
	u8 states[32];
	/* Everything that is needed to read a mounted thread has been found. */
	bool is_ready;
	/* A compressed reference r is the address @base + (r << @shift). */
	u64 base;
	u32 shift;
	/*
	 * The head of the boot loader's list of classes at the last scan ([0])
	 * and at the scan before it ([1]). The next scan stops at [1], so each
	 * class is examined twice: the JVM lists a class before it has filled
	 * the class in.
	 */
	u64 newest[2];
};

/*
 * Fills in @layout from the classes that the JVM has loaded since the last
 * call. Returns @layout->is_ready.
 */
bool kc_jvm_virtual_layout_update(struct kc_jvm_virtual_layout *layout);
/*
 * Returns the reason why this JVM's virtual threads can never be read, or NULL
 * if there is none. The text is a clause, to follow "since" in a message.
 */
const char *kc_jvm_virtual_obstacle(const struct kc_jvm_objects *objects);

/*
 * Returns the address of the java.lang.Class object (the mirror) that holds the
 * static field @field, or 0. A GC may move the mirror like any other object.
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
