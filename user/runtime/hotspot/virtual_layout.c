// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the JDK's classes for virtual threads in the boot loader's list of
 * classes. Reads the offsets of their fields, and the values of VirtualThread's
 * constants for a thread's state.
 */
#include "runtime/hotspot/virtual_layout.h"

#define MAX_CLASSES 65536
#define VM "jdk/internal/vm/"
#define MAP "java/util/concurrent/ConcurrentHashMap"

/*
 * The class and name of each enum kc_java_field. A row without a field name
 * stands for the end of the object's fixed part, where its elements begin.
 */
static const struct {
	const char *class, *field;
} rows[JAVA_FIELD_COUNT] = {
	[JAVA_THREAD_ID] = { "java/lang/Thread", "tid" },
	[JAVA_THREAD_NAME] = { "java/lang/Thread", "name" },
	[JAVA_CARRIER_CONTINUATION] = { "java/lang/Thread", "cont" },
	[JAVA_VIRTUAL_CONTINUATION] = { "java/lang/VirtualThread", "cont" },
	[JAVA_VIRTUAL_STATE] = { "java/lang/VirtualThread", "state" },
	[JAVA_CONTINUATION_PARENT] = { VM "Continuation", "parent" },
	[JAVA_CONTINUATION_TAIL] = { VM "Continuation", "tail" },
	[JAVA_CHUNK_PARENT] = { VM "StackChunk", "parent" },
	[JAVA_CHUNK_SP] = { VM "StackChunk", "sp" },
	[JAVA_CHUNK_BOTTOM] = { VM "StackChunk", "bottom" },
	[JAVA_CHUNK_STACK] = { VM "StackChunk" },
	[JAVA_STRING_VALUE] = { "java/lang/String", "value" },
	[JAVA_STRING_CODER] = { "java/lang/String", "coder" },
	[JAVA_BYTES] = { "[B" },
	[JAVA_CARRIER] = { KC_JVM_CARRIER_CLASS },
	[JAVA_ROOT_THREADS] = { VM
				"ThreadContainers$RootContainer$TrackingRootContainer",
				"VTHREADS" },
	[JAVA_CONTAINERS] = { VM "ThreadContainers", "CONTAINER_REGISTRY" },
	[JAVA_EXECUTOR_THREADS] = { "java/util/concurrent/ThreadPerTaskExecutor",
				    "threads" },
	[JAVA_SHARED_THREADS] = { VM "SharedThreadContainer",
				  "virtualThreads" },
	[JAVA_REFERENT] = { "java/lang/ref/Reference", "referent" },
	[JAVA_SET_MAP] = { MAP "$CollectionView", "map" },
	[JAVA_MAP_TABLE] = { MAP, "table" },
	[JAVA_REFERENCES] = { "[Ljava/lang/Object;" },
	[JAVA_NODE_KEY] = { MAP "$Node", "key" },
	[JAVA_NODE_NEXT] = { MAP "$Node", "next" },
};

/*
 * The constants of java.lang.VirtualThread. No release has them all, and their
 * values have changed even between updates of JDK 21.
 */
static const struct {
	const char *name;
	enum kc_virtual_state state;
} constants[] = {
	{ "PINNED", KC_VIRTUAL_PINNED },
	{ "TIMED_PINNED", KC_VIRTUAL_PINNED },
	{ "BLOCKING", KC_VIRTUAL_PREEMPTED },
	{ "WAITING", KC_VIRTUAL_PREEMPTED },
	{ "TIMED_WAITING", KC_VIRTUAL_PREEMPTED },
	{ "STARTED", KC_VIRTUAL_STARTED },
	{ "RUNNABLE", KC_VIRTUAL_RUNNABLE },
	{ "UNPARKED", KC_VIRTUAL_RUNNABLE },
	{ "UNBLOCKED", KC_VIRTUAL_RUNNABLE },
	{ "YIELDED", KC_VIRTUAL_RUNNABLE },
	{ "PARKED", KC_VIRTUAL_PARKED },
	{ "TIMED_PARKED", KC_VIRTUAL_PARKED },
	{ "BLOCKED", KC_VIRTUAL_BLOCKED },
	{ "WAIT", KC_VIRTUAL_WAITING },
	{ "TIMED_WAIT", KC_VIRTUAL_WAITING },
};

const char *kc_jvm_virtual_obstacle(const struct kc_jvm_objects *objects)
{
	const struct kc_jvm *vm = objects->vm;

	if (vm->layout.missing[KC_JVM_FOR_FLAGS] ||
	    vm->layout.missing[KC_JVM_FOR_THREADS] ||
	    vm->layout.missing[KC_JVM_FOR_VIRTUAL] ||
	    !kc_jvm_has(vm, JVM_IN_PAUSE))
		return "its tables lack a field";
	/*
	 * With a GC that moves objects concurrently, a reference may lead to an
	 * old copy of a StackChunk, whose stack looks valid but is stale.
	 */
	if (objects->moves_concurrently)
		return "ZGC and Shenandoah move objects while threads run";
	return NULL;
}

static u32 header_bytes(const struct kc_jvm *vm, u64 class)
{
	s32 shape = kc_jvm_get(vm, class, JVM_CLASS_SHAPE);

	/*
	 * For an array class, Klass::_layout_helper is negative, and has the
	 * header's size in its third byte. For any other class, it is the size
	 * of an instance, with a flag in bit 0.
	 */
	return shape < 0 ? (u32)shape >> 16 & 0xff : shape & 0xff8;
}

static void match_class(struct kc_jvm_virtual_layout *layout, u64 class,
			const char *name)
{
	const struct kc_jvm *vm = layout->objects->vm;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (layout->offsets[i] || strcmp(rows[i].class, name) != 0)
			continue;
		layout->classes[i] = class;
		layout->offsets[i] =
			rows[i].field ?
				kc_jvm_field_offset(vm, class, rows[i].field) :
				header_bytes(vm, class);
	}
}

/*
 * Looks for the classes of rows[] among the boot loader's new classes. The
 * loader's list has the newest class first, and a boot class is never unloaded,
 * so a scan can stop at a class that it has seen. But the JVM lists a class
 * before it has filled the class in, so each class is examined in two scans.
 */
static void scan_classes(struct kc_jvm_virtual_layout *layout)
{
	const struct kc_jvm *vm = layout->objects->vm;
	u64 boot = kc_jvm_get(vm, kc_jvm_static(vm, JVM_OBJECT_CLASS),
			      JVM_CLASS_LOADER_DATA);
	u64 class = kc_jvm_get(vm, boot, JVM_DATA_CLASSES);
	u64 seen = layout->newest[1];
	KC_BUFFER(name);

	layout->newest[1] = layout->newest[0];
	layout->newest[0] = class;
	for (size_t i = 0; class && class != seen && i < MAX_CLASSES; i++) {
		name.size = 0;
		if (kc_jvm_symbol(vm, kc_jvm_get(vm, class, JVM_CLASS_NAME),
				  &name))
			match_class(layout, class, kc_buffer_text(&name));
		class = kc_jvm_get(vm, class, JVM_CLASS_NEXT);
	}
}

u64 kc_jvm_mirror_of(const struct kc_jvm_virtual_layout *layout,
		     enum kc_java_field field)
{
	const struct kc_jvm_objects *objects = layout->objects;

	return kc_jvm_root(objects,
			   kc_jvm_get(objects->vm, layout->classes[field],
				      JVM_CLASS_MIRROR));
}

/*
 * Fills in @layout->states from VirtualThread's constants. Returns false if a
 * GC may have moved the constants while they were read.
 */
static bool read_states(struct kc_jvm_virtual_layout *layout)
{
	const struct kc_jvm_objects *objects = layout->objects;
	u64 class = layout->classes[JAVA_VIRTUAL_STATE], mirror;
	u32 offsets[ARRAY_SIZE(constants)], collections;

	if (kc_jvm_in_gc_pause(objects))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		offsets[i] = kc_jvm_field_offset(objects->vm, class,
						 constants[i].name);
	memset(layout->states, 0, sizeof(layout->states));
	collections = kc_jvm_gc_count(objects);
	if (kc_jvm_in_gc_pause(objects))
		return false;
	mirror = kc_jvm_mirror_of(layout, JAVA_VIRTUAL_STATE);
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		u64 value = offsets[i] ? kc_jvm_number(objects->vm,
						       mirror + offsets[i],
						       sizeof(u32)) :
					 0;

		if (value && value < ARRAY_SIZE(layout->states))
			layout->states[value] = constants[i].state;
	}
	return !kc_jvm_in_gc_pause(objects) &&
	       kc_jvm_gc_count(objects) == collections;
}

bool kc_jvm_virtual_layout_update(struct kc_jvm_virtual_layout *layout)
{
	const struct kc_jvm *vm = layout->objects->vm;

	if (kc_jvm_virtual_obstacle(layout->objects))
		return false;
	scan_classes(layout);
	if (layout->is_ready)
		return true;
	for (size_t i = 0; i < JAVA_CARRIER; i++)
		if (!layout->offsets[i])
			return false;
	layout->base = kc_jvm_static(vm, JVM_OOP_BASE);
	layout->shift = kc_jvm_static(vm, JVM_OOP_SHIFT) & 31;
	layout->is_ready = read_states(layout);
	return layout->is_ready;
}
