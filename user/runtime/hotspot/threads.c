// SPDX-License-Identifier: GPL-2.0-only
/*
 * Matches samples to JavaThreads. A thread is found by its stack, since in a
 * container the JVM knows it by another id than kcollect does.
 */
#include "runtime/hotspot/threads.h"

#include "base/clock.h"

#define MAX_THREADS 65536
/* A thread is read again, in case it was renamed, at growing intervals. */
#define MIN_TIMEOUT_NS (10 * NSEC_PER_MSEC)
#define MAX_TIMEOUT_NS NSEC_PER_SEC
/*
 * A scan reads the JVM's entire list of threads. The minimum pause before the
 * next scan is this time multiplied by the number of threads. Reading one
 * thread takes about 1/50 of this time, so scans take about 2% of a CPU at
 * most.
 */
#define SCAN_PAUSE_NS (150 * NSEC_PER_USEC)
#define SWEEP_NS (30 * NSEC_PER_SEC)

static struct kc_jvm_span stack_of(const struct kc_jvm *vm, u64 thread)
{
	u64 top = kc_jvm_get(vm, thread, JVM_THREAD_STACK_TOP);

	return (struct kc_jvm_span){
		top - kc_jvm_get(vm, thread, JVM_THREAD_STACK_LENGTH), top
	};
}

static void add_stack(struct kc_jvm_threads *threads, u64 thread)
{
	*kc_vec_add(&threads->stacks) =
		(struct kc_jvm_stack){ stack_of(threads->objects.vm, thread),
				       thread };
}

static void scan_array(struct kc_jvm_threads *threads, u64 list)
{
	const struct kc_jvm *vm = threads->objects.vm;
	u64 count = kc_jvm_get(vm, list, JVM_THREADS_LENGTH);
	struct kc_reader pointers;
	KC_BUFFER(bytes);

	kc_jvm_bytes(vm, kc_jvm_get(vm, list, JVM_THREADS_DATA),
		     min(count, (u64)MAX_THREADS) * sizeof(u64), SIZE_MAX,
		     &bytes);
	for (pointers = kc_reader_over(bytes.bytes, bytes.size); pointers.left;)
		add_stack(threads, kc_read_u64(&pointers));
}

static void scan(struct kc_jvm_threads *threads, u64 now)
{
	const struct kc_jvm *vm = threads->objects.vm;
	u64 list = kc_jvm_static(vm, JVM_THREADS);

	threads->stacks.count = 0;
	if (kc_jvm_has(vm, JVM_THREADS_DATA))
		scan_array(threads, list);
	else
		for (; list && threads->stacks.count < MAX_THREADS;
		     list = kc_jvm_get(vm, list, JVM_THREAD_NEXT))
			add_stack(threads, list);
	kc_vec_sort(&threads->stacks, kc_compare_keys);
	threads->next_scan = now + (threads->stacks.count + 1) * SCAN_PAUSE_NS;
}

void kc_jvm_threads_scan(struct kc_jvm_threads *threads, u64 now)
{
	if (now >= threads->next_scan)
		scan(threads, now);
}

static u64 sp_of(const struct kc_jvm *vm, const struct kc_sample_view *sample)
{
	const struct kc_user_regs *regs = sample->regs;

	return vm->isa->sp < regs->count ? regs->reg[vm->isa->sp] : 0;
}

/*
 * Whether the JavaThread at @thread is the sampled thread. A new thread often
 * gets the stack of one that has just ended, so thread ids are compared. If the
 * JVM is in another PID namespace, only the stacks can be compared.
 */
static bool is_sampled(const struct kc_jvm *vm, u64 thread,
		       const struct kc_sample_view *sample)
{
	const struct kc_process *process = vm->process;

	if (process->access.status.inner_pid == process->pid)
		return kc_jvm_tid_of(vm, thread) == sample->head->tid;
	return kc_span_has(stack_of(vm, thread), sp_of(vm, sample));
}

static u64 find_scanned(const struct kc_jvm_threads *threads,
			const struct kc_sample_view *sample)
{
	const struct kc_jvm_stack *all = threads->stacks.items;
	const struct kc_jvm *vm = threads->objects.vm;
	u64 sp = sp_of(vm, sample);
	size_t begun =
		kc_count_up_to(all, threads->stacks.count, sizeof(*all), sp);

	if (!begun || sp >= all[begun - 1].span.end ||
	    !is_sampled(vm, all[begun - 1].thread, sample))
		return 0;
	return all[begun - 1].thread;
}

/*
 * Whether @object is the java.lang.Thread of @thread: its field eetop must
 * point back to @thread.
 */
static bool is_object_of(struct kc_jvm_threads *threads, u64 object, u64 thread)
{
	const struct kc_jvm *vm = threads->objects.vm;

	if (!threads->self_offset) {
		u64 class = kc_jvm_ancestor(
			vm, kc_jvm_class_of(&threads->objects, object),
			"java/lang/Thread");

		threads->name_offset = kc_jvm_field_offset(vm, class, "name");
		threads->self_offset = kc_jvm_field_offset(vm, class, "eetop");
		threads->blocker_offset =
			kc_jvm_field_offset(vm, class, "parkBlocker");
	}
	return threads->self_offset &&
	       kc_jvm_pointer(vm, object + threads->self_offset) == thread;
}

/*
 * The java.lang.Thread of @thread, or 0. @slot is set to the address of the GC
 * root that refers to that object.
 */
static u64 object_of(struct kc_jvm_threads *threads, u64 thread, u64 *slot)
{
	const struct kc_jvm_objects *objects = &threads->objects;
	u64 object = kc_jvm_get(objects->vm, thread, JVM_THREAD_OBJECT);

	*slot = thread + kc_jvm_at(objects->vm, JVM_THREAD_OBJECT);
	if (is_object_of(threads, object, thread))
		return object;
	/*
	 * From JDK 15 on, JavaThread::_threadObj is a handle: it points to a
	 * slot that refers to the object.
	 */
	*slot = object;
	object = kc_jvm_root(objects, *slot);
	return is_object_of(threads, object, thread) ? object : 0;
}

bool kc_jvm_thread_is_alive(struct kc_jvm_threads *threads, u64 address)
{
	u64 slot;

	return object_of(threads, address, &slot);
}

static bool is_carrier(const struct kc_jvm_objects *objects, u64 object)
{
	return object && kc_jvm_has(objects->vm, JVM_THREAD_CURRENT) &&
	       kc_jvm_ancestor(objects->vm, kc_jvm_class_of(objects, object),
			       KC_JVM_CARRIER_CLASS);
}

bool kc_jvm_thread_is_carrier(struct kc_jvm_threads *threads, u64 address)
{
	u64 slot;

	return is_carrier(&threads->objects,
			  object_of(threads, address, &slot));
}

/*
 * Lists the memory that samples of thread @tid should copy. A sample can copy
 * only four ranges (KC_MAX_SIDE_READS), and up to six are added here. They fit
 * because _anchor, _current_pending_monitor and _thread_state lie close
 * together in the JavaThread, so kc_add_side_read() merges them.
 */
void kc_jvm_thread_side_reads(struct kc_jvm_threads *threads, u32 tid,
			      struct kc_thread_spec *spec)
{
	const struct kc_jvm_thread *thread = kc_map_get(&threads->by_id, tid);
	const struct kc_jvm *vm = threads->objects.vm;

	if (!thread || !thread->anchor)
		return;
	kc_add_side_read(spec, thread->anchor, kc_jvm_at(vm, JVM_ANCHOR_SIZE));
	if (thread->has_waited)
		kc_add_side_read(spec,
				 thread->address +
					 kc_jvm_at(vm, JVM_THREAD_MONITOR),
				 sizeof(u64));
	if (thread->has_waited && thread->object && threads->blocker_offset) {
		kc_add_side_read(spec, thread->object_slot, sizeof(u64));
		kc_add_side_read(spec, thread->object + threads->blocker_offset,
				 sizeof(u64));
	}
	if (threads->objects.gc_counter)
		kc_add_side_read(spec, threads->objects.gc_counter,
				 sizeof(u32));
	if (threads->runtime->set->env.host->records_waits &&
	    kc_jvm_has(vm, JVM_THREAD_STATE))
		kc_add_side_read(
			spec, thread->address + kc_jvm_at(vm, JVM_THREAD_STATE),
			sizeof(u32));
}

/*
 * Updates the address of the thread's java.lang.Thread. False if that object
 * cannot be found at present.
 */
static bool update_object(struct kc_jvm_threads *threads,
			  struct kc_jvm_thread *thread, u32 tid)
{
	u64 slot, object = object_of(threads, thread->address, &slot);

	if (!object || object == thread->object)
		return object;
	if (!thread->object)
		thread->is_carrier |= is_carrier(&threads->objects, object);
	thread->object = object;
	thread->object_slot = slot;
	if (thread->has_waited)
		kc_runtime_update_side_reads(threads->runtime, tid);
	return true;
}

void kc_jvm_thread_capture_locks(struct kc_jvm_threads *threads,
				 struct kc_jvm_thread *thread, u32 tid)
{
	update_object(threads, thread, tid);
	if (thread->has_waited)
		return;
	thread->has_waited = true;
	kc_runtime_update_side_reads(threads->runtime, tid);
}

static void read_name(struct kc_jvm_threads *threads,
		      struct kc_jvm_thread *thread)
{
	struct kc_jvm_objects *objects = &threads->objects;
	u64 field = thread->object + threads->name_offset;
	KC_BUFFER(name);

	if (!kc_jvm_string(objects, kc_jvm_reference(objects, field), &name) ||
	    !name.size)
		return;
	free(thread->name);
	thread->name = kc_strdup(kc_buffer_text(&name));
}

static noinline void refresh_thread(struct kc_jvm_threads *threads,
				    struct kc_jvm_thread *thread,
				    const struct kc_sample_view *sample)
{
	u64 now = sample->head->header.time, found;

	if (!thread->address ||
	    !is_sampled(threads->objects.vm, thread->address, sample)) {
		found = find_scanned(threads, sample);
		if (!found && now < threads->next_scan)
			return;
		if (!found) {
			scan(threads, now);
			found = find_scanned(threads, sample);
		}
		/*
		 * Samples may be processed after their thread has exited, so
		 * keep its name for a while.
		 */
		if (thread->address &&
		    (found ||
		     now > thread->last_refresh + 2 * MAX_TIMEOUT_NS)) {
			free(thread->name);
			thread->name = NULL;
		}
		thread->address = found;
		thread->anchor = found ? found + kc_jvm_at(threads->objects.vm,
							   JVM_THREAD_ANCHOR) :
					 0;
		thread->object = 0;
		thread->has_waited = false;
		thread->is_carrier = false;
		thread->has_chain = false;
		if (found)
			kc_runtime_update_side_reads(threads->runtime,
						     sample->head->tid);
	}
	if (thread->address &&
	    update_object(threads, thread, sample->head->tid))
		read_name(threads, thread);
	thread->last_refresh = now;
	thread->timeout =
		min(2 * thread->timeout + MIN_TIMEOUT_NS, MAX_TIMEOUT_NS);
}

static void free_thread(void *value)
{
	struct kc_jvm_thread *thread = value;

	free(thread->name);
	free(thread->lock_read.class_name);
	free(thread);
}

/*
 * Drops threads that have had no samples for a while. This code is not notified
 * when a thread exits, and the thread's id may be reused.
 */
static noinline void sweep(struct kc_jvm_threads *threads, u64 now)
{
	struct kc_map old = threads->by_id;

	threads->by_id = (struct kc_map){};
	threads->next_sweep = now + SWEEP_NS;
	for (size_t i = 0; old.slots && i <= old.mask; i++) {
		struct kc_jvm_thread *thread = old.slots[i].value;

		if (thread && thread->last_refresh + SWEEP_NS > now)
			kc_map_put(&threads->by_id, old.slots[i].key, thread);
		else if (thread)
			free_thread(thread);
	}
	kc_map_free(&old, NULL);
}

struct kc_jvm_thread *kc_jvm_thread_of(struct kc_jvm_threads *threads,
				       const struct kc_sample_view *sample)
{
	u64 now = sample->head->header.time;
	struct kc_jvm_thread *thread;

	if (now >= threads->next_sweep)
		sweep(threads, now);
	thread = kc_map_get_or_add(&threads->by_id, sample->head->tid,
				   sizeof(*thread));
	if (now >= thread->last_refresh + thread->timeout &&
	    !threads->objects.vm->layout.missing[KC_JVM_FOR_THREADS])
		refresh_thread(threads, thread, sample);
	return thread;
}

void kc_jvm_threads_free(struct kc_jvm_threads *threads)
{
	kc_map_free(&threads->by_id, free_thread);
	kc_vec_free(&threads->stacks);
}
