// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/hotspot/locks.h"

#include "runtime/hotspot/names.h"

#define LOCKS "java/util/concurrent/locks/"
#define MAX_BLOCKER_CLASSES 4096
#define MAX_LOCK_STACK_BYTES 512
/* The owner of a monitor that another thread has inflated, since 21. */
#define ANONYMOUS_OWNER 1
/* A monitor refers to its object through a handle from this release on. */
#define FIRST_WITH_HANDLE 16

struct blocker {
	bool is_lock;
	u32 owner_offset; /* 0 if it keeps no owner */
};

/* A side read, or else what is there now if the wait may still last. */
static bool read_at_sample(const struct kc_jvm *vm,
			   const struct kc_sample_view *sample, u64 address,
			   u64 *word)
{
	if (kc_sample_read(sample, address, word, sizeof(*word)))
		return true;
	if (!kc_wait_is_ongoing(sample->wait))
		return false;
	*word = kc_jvm_pointer(vm, address);
	return true;
}

static u32 tid_of(const struct kc_jvm *vm, u64 thread)
{
	return kc_jvm_get(vm, kc_jvm_get(vm, thread, JVM_THREAD_OS),
			  JVM_OS_THREAD_ID);
}

static const char *name_class(struct kc_jvm_locks *locks, u64 class)
{
	const struct kc_jvm *vm = locks->threads->objects.vm;
	KC_BUFFER(symbol);

	if (!kc_jvm_symbol(vm, kc_jvm_get(vm, class, JVM_CLASS_NAME), &symbol))
		return NULL;
	locks->class_name.size = 0;
	kc_jvm_add_class_name(&locks->class_name, kc_buffer_text(&symbol));
	return kc_buffer_text(&locks->class_name);
}

static u64 object_of_monitor(const struct kc_jvm_objects *objects, u64 monitor)
{
	const struct kc_jvm *vm = objects->vm;
	u64 object = kc_jvm_get(vm, monitor, JVM_MONITOR_OBJECT);

	if (kc_jvm_release(vm) < FIRST_WITH_HANDLE)
		return object;
	return kc_jvm_root(objects, object & ~7ULL);
}

static bool has_on_lock_stack(const struct kc_jvm *vm, u64 thread, u64 object)
{
	u64 stack = thread + kc_jvm_at(vm, JVM_THREAD_LOCK_STACK);
	u64 slot = stack + kc_jvm_at(vm, JVM_LOCK_STACK_BASE);
	u64 top = thread + kc_jvm_get(vm, stack, JVM_LOCK_STACK_TOP);

	for (top = min(top, slot + MAX_LOCK_STACK_BYTES); slot < top;
	     slot += sizeof(u64)) {
		if (kc_jvm_pointer(vm, slot) == object)
			return true;
	}
	return false;
}

/* An owner is a thread, a place in its stack, its number, or anonymous. */
static bool owns(const struct kc_jvm *vm, const struct kc_jvm_stack *candidate,
		 u64 owner, u64 object)
{
	if (owner == ANONYMOUS_OWNER)
		return kc_jvm_has(vm, JVM_THREAD_LOCK_STACK) &&
		       has_on_lock_stack(vm, candidate->thread, object);
	if (kc_jvm_has(vm, JVM_THREAD_OWNER_ID))
		return kc_jvm_get(vm, candidate->thread, JVM_THREAD_OWNER_ID) ==
		       owner;
	return owner == candidate->thread ||
	       kc_span_has(candidate->span, owner);
}

static u32 holder_of_monitor(struct kc_jvm_threads *threads, u64 monitor,
			     u64 object, u64 now)
{
	const struct kc_jvm *vm = threads->objects.vm;
	u64 owner = kc_jvm_get(vm, monitor, JVM_MONITOR_OWNER);

	if (!owner)
		return 0;
	kc_jvm_threads_scan(threads, now);
	kc_vec_for_each(candidate, &threads->stacks) {
		if (owns(vm, candidate, owner, object))
			return tid_of(vm, candidate->thread);
	}
	return 0;
}

static bool find_monitor(struct kc_jvm_locks *locks,
			 const struct kc_jvm_thread *thread,
			 const struct kc_sample_view *sample,
			 struct kc_runtime_lock *lock)
{
	const struct kc_jvm_objects *objects = &locks->threads->objects;
	const struct kc_jvm *vm = objects->vm;
	u64 field = thread->address + kc_jvm_at(vm, JVM_THREAD_MONITOR);
	u64 monitor, object;
	u32 holder;

	if (!read_at_sample(vm, sample, field, &monitor) || !monitor)
		return false;
	object = object_of_monitor(objects, monitor);
	lock->is_monitor = true;
	lock->address = monitor;
	lock->class = name_class(locks, kc_jvm_class_of(objects, object));
	if (!kc_wait_is_ongoing(sample->wait))
		return true;

	holder = holder_of_monitor(locks->threads, monitor, object,
				   sample->head->header.time);
	/*
	 * The owner counts only if the thread was still waiting when it was
	 * read.
	 */
	if (kc_jvm_pointer(vm, field) == monitor &&
	    holder != tid_of(vm, thread->address))
		lock->holder_tid = holder;
	return true;
}

static const struct blocker *blocker_of(struct kc_jvm_locks *locks, u64 class)
{
	const struct kc_jvm *vm = locks->threads->objects.vm;
	struct blocker *blocker = kc_map_get(&locks->blockers, class);
	u64 ownable;

	if (blocker)
		return blocker;
	if (locks->blockers.count == MAX_BLOCKER_CLASSES)
		kc_map_free(&locks->blockers, free);

	blocker = kc_new(struct blocker);
	ownable =
		kc_jvm_ancestor(vm, class, LOCKS "AbstractOwnableSynchronizer");
	blocker->is_lock = ownable ||
			   kc_jvm_ancestor(vm, class, LOCKS "StampedLock");
	if (ownable)
		blocker->owner_offset = kc_jvm_field_offset(
			vm, ownable, "exclusiveOwnerThread");
	kc_map_put(&locks->blockers, class, blocker);
	return blocker;
}

static u32 holder_of_blocker(const struct kc_jvm_threads *threads,
			     u64 owner_field)
{
	const struct kc_jvm *vm = threads->objects.vm;
	u64 owner = kc_jvm_reference(&threads->objects, owner_field);

	return owner ? tid_of(vm, kc_jvm_pointer(
					  vm, owner + threads->self_offset)) :
		       0;
}

static bool find_blocker(struct kc_jvm_locks *locks,
			 const struct kc_jvm_thread *thread,
			 const struct kc_sample_view *sample,
			 struct kc_runtime_lock *lock)
{
	const struct kc_jvm_objects *objects = &locks->threads->objects;
	u64 field = thread->object + locks->blocker_offset;
	const struct blocker *blocker;
	u64 word, object, class;
	u32 holder;

	/* If the Thread had moved by then, the field is of its old copy. */
	if (!locks->blocker_offset ||
	    !read_at_sample(objects->vm, sample, thread->object_slot, &word) ||
	    kc_jvm_decode_root(objects, word) != thread->object ||
	    !read_at_sample(objects->vm, sample, field, &word))
		return false;
	object = kc_jvm_decode_reference(objects, word);
	class = object ? kc_jvm_class_of(objects, object) : 0;
	blocker = class ? blocker_of(locks, class) : NULL;
	if (!blocker || !blocker->is_lock)
		return false;

	lock->address = object;
	lock->class = name_class(locks, class);
	if (!blocker->owner_offset || !kc_wait_is_ongoing(sample->wait))
		return true;
	holder = holder_of_blocker(locks->threads,
				   object + blocker->owner_offset);
	if (kc_jvm_reference(objects, field) == object &&
	    holder != tid_of(objects->vm, thread->address))
		lock->holder_tid = holder;
	return true;
}

static void ask_for_fields(struct kc_jvm_locks *locks,
			   struct kc_jvm_thread *thread, u32 tid)
{
	const struct kc_jvm_objects *objects = &locks->threads->objects;
	const struct kc_jvm *vm = objects->vm;
	struct kc_thread_spec spec = {
		.tid = tid,
		.flags = KC_THREAD_SIDE_READS,
		.side = { { thread->anchor, kc_jvm_at(vm, JVM_ANCHOR_SIZE) },
			  { thread->address + kc_jvm_at(vm, JVM_THREAD_MONITOR),
			    sizeof(u64) } },
	};

	if (thread->object && !locks->blocker_offset)
		locks->blocker_offset = kc_jvm_field_offset(
			vm,
			kc_jvm_ancestor(
				vm, kc_jvm_class_of(objects, thread->object),
				"java/lang/Thread"),
			"parkBlocker");
	if (thread->object && locks->blocker_offset) {
		spec.side[2] = (struct kc_user_range){ thread->object_slot,
						       sizeof(u64) };
		spec.side[3] = (struct kc_user_range){
			thread->object + locks->blocker_offset, sizeof(u64)
		};
	}
	locks->threads->host->set_thread(locks->threads->host, &spec);
	thread->asked_for_locks = true;
}

bool kc_jvm_lock_of(struct kc_jvm_locks *locks,
		    const struct kc_sample_view *sample,
		    struct kc_runtime_lock *lock)
{
	struct kc_jvm_thread *thread = kc_jvm_thread_of(locks->threads, sample);

	if (!thread->address ||
	    locks->threads->objects.vm->layout.missing[KC_JVM_FOR_LOCKS])
		return false;
	if (!thread->asked_for_locks)
		ask_for_fields(locks, thread, sample->head->tid);
	return find_monitor(locks, thread, sample, lock) ||
	       find_blocker(locks, thread, sample, lock);
}

void kc_jvm_locks_free(struct kc_jvm_locks *locks)
{
	kc_map_free(&locks->blockers, free);
	kc_buffer_free(&locks->class_name);
}
