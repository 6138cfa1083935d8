// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the address, class and holder of the Java lock that a thread waits for.
 * The data comes from side reads, which are fields of the JVM that were copied
 * with the sample, or from a later read of the live JVM. locks.h explains when
 * such a later read can be trusted.
 */
#include "runtime/hotspot/locks.h"

#include "base/java_names.h"

#define LOCKS "java/util/concurrent/locks/"
#define MAX_BLOCKER_CLASSES 4096
#define MAX_LOCK_STACK_BYTES 512
/*
 * From JDK 21 on, the value of ObjectMonitor::_owner if a thread other than the
 * holder has inflated the lock.
 */
#define ANONYMOUS_OWNER 1
/* A monitor refers to its object through a handle from this release on. */
#define FIRST_WITH_HANDLE 16
#define FIRST_ASYNC_DEFLATION 15
#define DEFLATION_COUNTER "sun.rt._sync_Deflations"

struct blocker {
	bool is_lock;
	/* The offset of exclusiveOwnerThread, or 0 if the class lacks it. */
	u32 owner_offset;
};

/* What a thread waits for: an ObjectMonitor, or a parkBlocker. */
struct target {
	/* The address of the monitor or parkBlocker, or 0 if there is none. */
	u64 address;
	bool is_monitor;
};

void kc_jvm_locks_init(struct kc_jvm_locks *locks,
		       struct kc_jvm_threads *threads,
		       struct kc_mapping *libjvm)
{
	const struct kc_jvm *vm = threads->objects.vm;
	u64 counter =
		kc_process_symbol(vm->process, libjvm, KC_JVM_DEFLATION_SYMBOL);

	*locks = (struct kc_jvm_locks){
		.threads = threads,
		.deflations.counter =
			counter ?: kc_jvm_perf_counter(vm, DEFLATION_COUNTER),
		.recycles_monitors = kc_jvm_release(vm) < FIRST_ASYNC_DEFLATION,
	};
	kc_jvm_epoch_start(&locks->deflations, vm->process);
}

/*
 * Replaces the text in @out by the name of @class, and returns that text. NULL
 * if the name cannot be read.
 */
static const char *name_class(const struct kc_jvm *vm, u64 class,
			      struct kc_buffer *out)
{
	KC_BUFFER(symbol);

	if (!kc_jvm_symbol(vm, kc_jvm_get(vm, class, JVM_CLASS_NAME), &symbol))
		return NULL;
	out->size = 0;
	kc_jvm_add_class_name(out, kc_buffer_text(&symbol));
	return kc_buffer_text(out);
}

/*
 * Returns the monitor's object if the object's header points back to the
 * monitor, or else 0. That check can fail while a GC is moving the object.
 */
static u64 object_of_monitor(const struct kc_jvm_objects *objects, u64 monitor)
{
	const struct kc_jvm *vm = objects->vm;
	u64 object = kc_jvm_get(vm, monitor, JVM_MONITOR_OBJECT);

	if (kc_jvm_release(vm) >= FIRST_WITH_HANDLE)
		object = kc_jvm_root(objects, object & ~7ULL);
	return kc_jvm_has_monitor(objects, object, monitor) ? object : 0;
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

/*
 * Whether the thread @candidate holds the monitor of @object. @owner is that
 * monitor's _owner. Depending on the release and the locking mode, it is a
 * JavaThread, an address in the thread's stack, the thread's id, or
 * ANONYMOUS_OWNER.
 */
static bool owns(struct kc_jvm_threads *threads,
		 const struct kc_jvm_stack *candidate, u64 owner, u64 object)
{
	const struct kc_jvm *vm = threads->objects.vm;

	if (owner == ANONYMOUS_OWNER)
		return object && kc_jvm_has(vm, JVM_THREAD_LOCK_STACK) &&
		       has_on_lock_stack(vm, candidate->thread, object);
	if (kc_jvm_has(vm, JVM_THREAD_OWNER_ID))
		return kc_jvm_get(vm, candidate->thread, JVM_THREAD_OWNER_ID) ==
		       owner;
	/*
	 * The candidate may have exited since the list of threads was read, and
	 * a new thread may have its stack.
	 */
	return owner == candidate->thread ||
	       (kc_span_has(candidate->span, owner) &&
		kc_jvm_thread_is_alive(threads, candidate->thread));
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
		if (owns(threads, candidate, owner, object))
			return kc_jvm_tid_of(vm, candidate->thread);
	}
	return 0;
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

/* The class of @object if that is a lock, or else 0. */
static u64 lock_class_of(struct kc_jvm_locks *locks, u64 object)
{
	const struct kc_jvm_objects *objects = &locks->threads->objects;
	u64 class = kc_jvm_class_of(objects, object);

	return class && blocker_of(locks, class)->is_lock &&
			       !kc_jvm_is_forwarded(objects, object) ?
		       class :
		       0;
}

static u32 holder_of_blocker(struct kc_jvm_locks *locks, u64 object, u64 class)
{
	const struct kc_jvm_threads *threads = locks->threads;
	const struct kc_jvm *vm = threads->objects.vm;
	u32 offset = blocker_of(locks, class)->owner_offset;
	u64 owner =
		offset ? kc_jvm_reference(&threads->objects, object + offset) :
			 0;

	return owner ? kc_jvm_tid_of(
			       vm, kc_jvm_pointer(
					   vm, owner + threads->self_offset)) :
		       0;
}

/* Gets the lock from the sample's side reads. False if some are missing. */
static bool captured_target(const struct kc_jvm_threads *threads,
			    const struct kc_jvm_thread *thread,
			    const struct kc_sample_view *sample,
			    struct target *target)
{
	const struct kc_jvm_objects *objects = &threads->objects;
	u64 field =
		thread->address + kc_jvm_at(objects->vm, JVM_THREAD_MONITOR);
	u64 word;

	*target = (struct target){};
	if (!kc_sample_read(sample, field, &word, sizeof(word)))
		return false;
	*target = (struct target){ word, word != 0 };
	if (word || !threads->blocker_offset)
		return true;
	/*
	 * The sample copied parkBlocker from the last known address of the
	 * java.lang.Thread, while @thread->object_slot gives the object's true
	 * address at the sample. If a GC had moved the object, the two differ.
	 * The second read below then fails, instead of returning a stale value.
	 */
	if (!kc_sample_read(sample, thread->object_slot, &word, sizeof(word)))
		return false;
	field = kc_jvm_decode_root(objects, word) + threads->blocker_offset;
	if (!kc_sample_read(sample, field, &word, sizeof(word)))
		return false;
	target->address = kc_jvm_decode_reference(objects, word);
	return true;
}

static struct target live_target(const struct kc_jvm_threads *threads,
				 const struct kc_jvm_thread *thread)
{
	const struct kc_jvm_objects *objects = &threads->objects;
	u64 monitor =
		kc_jvm_get(objects->vm, thread->address, JVM_THREAD_MONITOR);
	u64 object;

	if (monitor || !thread->object || !threads->blocker_offset)
		return (struct target){ monitor, monitor != 0 };
	object = kc_jvm_root(objects, thread->object_slot);
	return (struct target){ .address = kc_jvm_reference(
					objects,
					object + threads->blocker_offset) };
}

static void read_class_and_holder(struct kc_jvm_locks *locks,
				  struct kc_jvm_lock_read *read, u64 now)
{
	const struct kc_jvm_objects *objects = &locks->threads->objects;

	if (read->is_monitor) {
		read->object = object_of_monitor(objects, read->target);
		if (read->object)
			read->class = kc_jvm_class_of(objects, read->object);
		read->holder_tid = holder_of_monitor(
			locks->threads, read->target, read->object, now);
	} else {
		read->object = read->target;
		read->class = lock_class_of(locks, read->object);
		if (read->class)
			read->holder_tid = holder_of_blocker(
				locks, read->object, read->class);
	}
}

/*
 * Fills in @thread->lock_read from the live JVM. False if the thread waits for
 * no lock at present.
 */
static bool read_live_lock(struct kc_jvm_locks *locks,
			   struct kc_jvm_thread *thread, u64 now)
{
	const struct kc_jvm_objects *objects = &locks->threads->objects;
	struct kc_jvm_lock_read *read = &thread->lock_read;
	struct kc_process *process = objects->vm->process;
	u64 began = kc_process_now(process);
	u32 count = kc_jvm_gc_count(objects);
	bool in_pause = kc_jvm_in_gc_pause(objects);
	struct target target = live_target(locks->threads, thread);
	const char *name;
	KC_BUFFER(text);

	free(read->class_name);
	*read = (struct kc_jvm_lock_read){ .target = target.address,
					   .is_monitor = target.is_monitor };
	if (target.address)
		read_class_and_holder(locks, read, now);
	name = read->class ? name_class(objects->vm, read->class, &text) : NULL;
	read->met_gc_pause = in_pause || kc_jvm_in_gc_pause(objects) ||
			     kc_jvm_gc_count(objects) != count;
	if (!name && !target.is_monitor && !read->met_gc_pause)
		return false;
	if (read->holder_tid == kc_jvm_tid_of(objects->vm, thread->address))
		read->holder_tid = 0;
	read->class_name = name ? kc_strdup(name) : NULL;
	read->began = began;
	read->ended = kc_process_now(process);
	return true;
}

/*
 * Whether @read, a read of the live JVM, shows the lock of @wait. It does if
 * the read began and ended during @wait, since the thread did not run in
 * between. A thread may also time out and wait again. So a read made since the
 * first of those waits (@wait->first_try) is accepted too, if it found the same
 * lock as the sample did, which is @captured.
 */
static bool is_within_wait(const struct kc_jvm_lock_read *read,
			   const struct kc_wait *wait, struct target captured)
{
	if (!read->began || read->met_gc_pause || read->ended > wait->woken)
		return false;
	return read->began >= wait->start || (read->began >= wait->first_try &&
					      captured.address == read->target);
}

/*
 * A monitor is reported by its own address, as JFR does, since that is stable
 * while GCs move its object. But releases before JDK 15 give a lock a new
 * monitor after most safepoints, so for those releases the object's address is
 * reported.
 */
static void report(struct kc_jvm_locks *locks, struct target target, u32 stack,
		   struct kc_jvm_lock_id id, struct kc_runtime_lock *lock)
{
	lock->is_monitor = target.is_monitor;
	lock->address = target.is_monitor && locks->recycles_monitors ?
				id.object :
				target.address;
	id.address = lock->address;
	if (id.class)
		lock->former_address = kc_jvm_moves_note(
			&locks->moves, &locks->threads->objects, stack, id);
}

static void report_read(struct kc_jvm_locks *locks,
			const struct kc_jvm_lock_read *read, u32 stack,
			struct kc_runtime_lock *lock)
{
	struct kc_jvm_lock_id id = { .object = read->object,
				     .class = read->class };

	report(locks, (struct target){ read->target, read->is_monitor }, stack,
	       id, lock);
	locks->class_name.size = 0;
	if (read->class_name) {
		kc_buffer_add_text(&locks->class_name, read->class_name);
		lock->class = kc_buffer_text(&locks->class_name);
	}
	lock->holder_tid = read->holder_tid;
	lock->holder_time = read->holder_tid ? read->began : 0;
}

static void poll_deflations(struct kc_jvm_locks *locks)
{
	struct kc_process *process = locks->threads->objects.vm->process;

	locks->next_poll = kc_process_now(process);
	kc_jvm_epoch_poll(&locks->deflations, process);
}

/*
 * The object and class of @target at the time of the sample, or zeros if the
 * address may have been reused since.
 */
static struct kc_jvm_lock_id proven_id(struct kc_jvm_locks *locks,
				       struct target target,
				       const struct kc_sample_view *sample)
{
	const struct kc_jvm_objects *objects = &locks->threads->objects;
	struct kc_jvm_lock_id id = { .object = target.address };
	bool proven;

	if (target.is_monitor) {
		id.object = object_of_monitor(objects, target.address);
		if (id.object)
			id.class = kc_jvm_class_of(objects, id.object);
		poll_deflations(locks);
		proven = locks->deflations.counter &&
			 sample->head->header.time >= locks->deflations.since;
	} else {
		id.class = lock_class_of(locks, id.object);
		proven = id.class && !kc_jvm_in_gc_pause(objects) &&
			 kc_jvm_no_gc_since(objects, sample);
	}
	return proven ? id : (struct kc_jvm_lock_id){};
}

static void report_captured(struct kc_jvm_locks *locks, struct target target,
			    const struct kc_sample_view *sample, u32 stack,
			    struct kc_runtime_lock *lock)
{
	struct kc_jvm_lock_id id = proven_id(locks, target, sample);

	report(locks, target, stack, id, lock);
	if (id.class)
		lock->class = name_class(locks->threads->objects.vm, id.class,
					 &locks->class_name);
}

/*
 * Reads the lock from the live JVM, and requests another sample of the thread.
 * That sample may prove that the thread was still in the same wait during the
 * read. @is_proof says whether @sample is such a proof for the previous read.
 * Returns the time of the request, or 0 if none is pending.
 */
static u64 request_proof(struct kc_jvm_locks *locks,
			 struct kc_jvm_thread *thread,
			 const struct kc_sample_view *sample, bool is_proof)
{
	struct kc_thread_spec spec = { .tid = sample->head->tid,
				       .flags = KC_THREAD_LOOK };
	struct kc_jvm_lock_read *read = &thread->lock_read;
	struct kc_runtime_host *host = locks->threads->runtime->set->env.host;
	u64 now = sample->head->header.time;

	/*
	 * This sample was taken before the last read ended, so the requested
	 * sample is still to come.
	 */
	if (now < read->ended)
		return read->ended;
	if (is_proof && !read->was_answered) {
		read->was_answered = true;
		return 0;
	}
	if (!read_live_lock(locks, thread, now))
		return 0;
	host->set_thread(host, &spec);
	return read->ended;
}

bool kc_jvm_lock_of(struct kc_jvm_locks *locks,
		    const struct kc_sample_view *sample, u32 stack,
		    struct kc_runtime_lock *lock)
{
	struct kc_jvm_threads *threads = locks->threads;
	struct kc_jvm_thread *thread = kc_jvm_thread_of(threads, sample);
	const struct kc_wait *wait = sample->wait;
	bool is_captured, is_proof;
	struct target target;

	if (!thread->address ||
	    threads->objects.vm->layout.missing[KC_JVM_FOR_LOCKS])
		return false;
	if (sample->head->header.time >= locks->next_poll)
		poll_deflations(locks);
	is_captured = captured_target(threads, thread, sample, &target);
	if (!is_captured || !thread->has_waited)
		kc_jvm_thread_capture_locks(threads, thread, sample->head->tid);

	is_proof = is_within_wait(&thread->lock_read, wait, target);
	if (is_proof)
		report_read(locks, &thread->lock_read, stack, lock);
	else if (target.address)
		report_captured(locks, target, sample, stack, lock);

	if (kc_wait_is_ongoing(wait) && wait->woken == wait->end &&
	    (!is_captured || target.address))
		lock->requested_at =
			request_proof(locks, thread, sample, is_proof);
	return lock->is_monitor || lock->address || lock->requested_at;
}

void kc_jvm_locks_free(struct kc_jvm_locks *locks)
{
	kc_map_free(&locks->blockers, free);
	kc_map_free(&locks->moves, free);
	kc_buffer_free(&locks->class_name);
}
