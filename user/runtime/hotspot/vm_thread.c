// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a JVM's safepoints from the samples of its VM thread. The performance
 * counters that jstat shows are enough to count and time them. They need no
 * symbols, and are read from memory, so -XX:+PerfDisableSharedMem does not
 * matter. From JDK 13 on, the latest safepoint's operation and timestamps are
 * read too, if libjvm has symbols.
 */
#include "runtime/hotspot/vm_thread.h"

#include "base/clock.h"
#include "process/procfs.h"

#define VM_THREAD_NAME "VM Thread"
#define NO_CAUSE "No GC"
/* A JVM that is starting has no VM thread yet, so the search is repeated. */
#define MAX_SEARCHES 32
#define SEARCH_STEP_NS (10 * NSEC_PER_MSEC)

/* HotSpot's JavaThreadState. Odd numbers are transitions between states. */
enum {
	THREAD_IN_VM = 6,
	THREAD_IN_JAVA = 8,
	THREAD_BLOCKED = 10,
};

static const struct {
	u8 size;
	const char *counter, *symbol;
} variables[KC_JVM_VARIABLES] = {
	[KC_JVM_BEGUN] = { 8, "sun.rt.safepoints" },
	[KC_JVM_SYNC_TICKS] = { 8, "sun.rt.safepointSyncTime" },
	[KC_JVM_TOTAL_TICKS] = { 8, "sun.rt.safepointTime" },
	[KC_JVM_CAUSE] = { KC_JVM_CAUSE_BYTES, "sun.gc.cause" },
	[KC_JVM_LAST_CAUSE] = { KC_JVM_CAUSE_BYTES, "sun.gc.lastCause" },
	[KC_JVM_COLLECTIONS] = { 4 },
	[KC_JVM_IN_GC] = { 1 },
	[KC_JVM_BEGAN_AT] = { 8, .symbol = KC_JVM_SAFEPOINT_BEGIN_SYMBOL },
	[KC_JVM_SYNCED_AT] = { 8, .symbol = KC_JVM_SAFEPOINT_SYNC_SYMBOL },
	[KC_JVM_ENDED_AT] = { 8, .symbol = KC_JVM_SAFEPOINT_END_SYMBOL },
	[KC_JVM_OPERATION] = { 4, .symbol = KC_JVM_SAFEPOINT_TYPE_SYMBOL },
	/*
	 * A sample can copy only a few ranges of memory. If libjvm has the
	 * symbols above, their variables leave no room for this counter. It is
	 * not needed then, since KC_JVM_OPERATION identifies the pause.
	 */
	[KC_JVM_GC_PHASES] = { 4, "sun.gc.collector.2.invocations" },
};

/*
 * Reads the names of all VM operations, from the array at @names. They are read
 * in advance, since the JVM may exit before one of them is needed.
 */
static void read_operations(struct kc_jvm_vm_thread *vm_thread, u64 names)
{
	const struct kc_jvm *vm = vm_thread->threads->objects.vm;

	for (size_t i = 0; names && i < KC_JVM_MAX_OPERATIONS; i++) {
		KC_BUFFER(name);

		if (!kc_jvm_c_string(
			    vm, kc_jvm_pointer(vm, names + i * sizeof(u64)),
			    &name))
			return;
		vm_thread->operations[i] = kc_strdup(kc_buffer_text(&name));
	}
}

static void locate_collections(const struct kc_jvm_objects *objects, u64 *at)
{
	const struct kc_jvm *vm = objects->vm;
	u64 heap = kc_jvm_static(vm, JVM_JAVA_HEAP);

	/*
	 * @objects->shifted_pointers (object.h) is true only for generational
	 * ZGC. That GC counts the pauses of minor collections in the counter
	 * below, and its other pauses in sun.gc.collector.2.invocations
	 * (KC_JVM_GC_PHASES).
	 */
	if (objects->shifted_pointers) {
		at[KC_JVM_COLLECTIONS] = kc_jvm_perf_counter(
			vm, "sun.gc.collector.0.invocations");
		return;
	}
	at[KC_JVM_COLLECTIONS] = heap + kc_jvm_at(vm, JVM_COLLECTIONS);
	if (kc_jvm_has(vm, JVM_IN_PAUSE))
		at[KC_JVM_IN_GC] = heap + kc_jvm_at(vm, JVM_IN_PAUSE);
}

/*
 * Finds the addresses of variables[], once. Call this only when the VM thread
 * exists, since the JVM has created its counters by then.
 */
static void locate(struct kc_jvm_vm_thread *vm_thread)
{
	const struct kc_jvm *vm = vm_thread->threads->objects.vm;
	struct kc_mapping *libjvm =
		kc_process_mapping(vm->process, vm_thread->libjvm);
	u64 *at = vm_thread->addresses, hertz;

	if (vm_thread->is_located || !libjvm)
		return;
	vm_thread->is_located = true;
	for (size_t i = 0; i < KC_JVM_VARIABLES; i++) {
		if (variables[i].counter)
			at[i] = kc_jvm_perf_counter(vm, variables[i].counter);
		else if (variables[i].symbol)
			at[i] = kc_process_symbol(vm->process, libjvm,
						  variables[i].symbol);
	}
	locate_collections(&vm_thread->threads->objects, at);
	hertz = kc_jvm_pointer(vm,
			       kc_jvm_perf_counter(vm, "sun.os.hrt.frequency"));
	vm_thread->tick_ns = hertz ? NSEC_PER_SEC / hertz : 1;
	vm_thread->includes_sync = kc_jvm_release(vm) < 13;
	if (at[KC_JVM_OPERATION])
		read_operations(vm_thread,
				kc_process_symbol(vm->process, libjvm,
						  KC_JVM_OPERATIONS_SYMBOL));
}

void kc_jvm_vm_thread_side_reads(const struct kc_jvm_vm_thread *vm_thread,
				 u32 tid, struct kc_thread_spec *spec)
{
	for (size_t i = 0; tid == vm_thread->tid && i < KC_JVM_VARIABLES; i++)
		if (vm_thread->addresses[i])
			kc_add_side_read(spec, vm_thread->addresses[i],
					 variables[i].size);
}

static void ask(const struct kc_jvm_vm_thread *vm_thread, u32 flag)
{
	struct kc_runtime_host *host =
		vm_thread->threads->runtime->set->env.host;

	host->set_thread(host, &(struct kc_thread_spec){ .tid = vm_thread->tid,
							 .flags = flag });
}

void kc_jvm_vm_thread_search(struct kc_jvm_vm_thread *vm_thread, u64 now)
{
	struct kc_process *process = vm_thread->threads->objects.vm->process;

	if (process->host->replay_log || vm_thread->searches == MAX_SEARCHES)
		return;
	vm_thread->next_search = now + ++vm_thread->searches * SEARCH_STEP_NS;
	vm_thread->tid = kc_proc_thread_named(process->pid, VM_THREAD_NAME);
	if (!vm_thread->tid)
		return;
	locate(vm_thread);
	if (!vm_thread->addresses[KC_JVM_BEGUN])
		return;
	kc_runtime_update_side_reads(vm_thread->threads->runtime,
				     vm_thread->tid);
	/*
	 * Ask kcollect's kernel module for a sample at the end of each of the
	 * VM thread's waits. An older module refuses. Without those samples,
	 * two pauses that are less than a sampling period apart often cannot be
	 * timed separately.
	 */
	ask(vm_thread, KC_THREAD_EVERY_WAIT);
	/*
	 * Ask for one sample now, to get the counters' values from before the
	 * next pause.
	 */
	ask(vm_thread, KC_THREAD_LOOK);
}

/* The variable's value in @sample, or 0 if it was not copied. */
static u64 number_in(const struct kc_jvm_vm_thread *vm_thread,
		     const struct kc_sample_view *sample,
		     enum kc_jvm_variable variable)
{
	u64 value = 0;

	kc_sample_read(sample, vm_thread->addresses[variable], &value,
		       variables[variable].size);
	return value;
}

static const char *cause_in(struct kc_jvm_vm_thread *vm_thread,
			    const struct kc_sample_view *sample,
			    enum kc_jvm_variable variable)
{
	char *text = vm_thread->causes[variable - KC_JVM_CAUSE];

	if (!kc_sample_read(sample, vm_thread->addresses[variable], text,
			    KC_JVM_CAUSE_BYTES))
		return NULL;
	return *text && strcmp(text, NO_CAUSE) != 0 ? text : NULL;
}

static bool has_counters(const struct kc_jvm_vm_thread *vm_thread,
			 const struct kc_sample_view *sample)
{
	for (size_t i = KC_JVM_BEGUN; i <= KC_JVM_TOTAL_TICKS; i++)
		if (!vm_thread->addresses[i] ||
		    !kc_sample_find(sample, vm_thread->addresses[i],
				    variables[i].size))
			return false;
	return true;
}

static void read_counters(struct kc_jvm_vm_thread *vm_thread,
			  const struct kc_sample_view *sample,
			  struct kc_safepoints *out)
{
	u64 type = number_in(vm_thread, sample, KC_JVM_OPERATION);

	*out = (struct kc_safepoints){
		.role = KC_SAFEPOINT_VM_THREAD,
		.in_gc = number_in(vm_thread, sample, KC_JVM_IN_GC),
		.includes_sync = vm_thread->includes_sync,
		.exec_time = vm_thread->threads->objects.vm->process->exec_time,
		.begun = number_in(vm_thread, sample, KC_JVM_BEGUN),
		.sync_ns = number_in(vm_thread, sample, KC_JVM_SYNC_TICKS) *
			   vm_thread->tick_ns,
		.total_ns = number_in(vm_thread, sample, KC_JVM_TOTAL_TICKS) *
			    vm_thread->tick_ns,
		.collections = number_in(vm_thread, sample, KC_JVM_COLLECTIONS),
		.gc_phases = number_in(vm_thread, sample, KC_JVM_GC_PHASES),
		.cause = cause_in(vm_thread, sample, KC_JVM_CAUSE),
		.last_cause = cause_in(vm_thread, sample, KC_JVM_LAST_CAUSE),
		.began_at = number_in(vm_thread, sample, KC_JVM_BEGAN_AT),
		.synced_at = number_in(vm_thread, sample, KC_JVM_SYNCED_AT),
		.ended_at = number_in(vm_thread, sample, KC_JVM_ENDED_AT),
	};
	if (out->began_at && type < KC_JVM_MAX_OPERATIONS)
		out->operation = vm_thread->operations[type];
}

static bool is_asleep(const struct kc_wait *wait)
{
	return wait && wait->woken > wait->start &&
	       !(wait->header.flags & KC_WAIT_UNINTERRUPTIBLE);
}

/*
 * Says how @thread relates to a safepoint at the time of @sample. A thread in
 * native code keeps running during a safepoint, so its role is
 * KC_SAFEPOINT_UNRELATED.
 */
static enum kc_safepoint_role role_of(const struct kc_jvm *vm,
				      const struct kc_jvm_thread *thread,
				      const struct kc_sample_view *sample)
{
	u64 java_sp = 0;
	u32 state = 0;

	if (!thread->address || !kc_jvm_has(vm, JVM_THREAD_STATE))
		return KC_SAFEPOINT_UNRELATED;
	kc_sample_read(sample,
		       thread->address + kc_jvm_at(vm, JVM_THREAD_STATE),
		       &state, sizeof(state));
	if (state == THREAD_IN_JAVA)
		return KC_SAFEPOINT_IN_JAVA;
	/*
	 * Before JDK 13, a thread that has reached the safepoint is still "in
	 * the VM" while it sleeps on the safepoint's lock.
	 */
	if (state == THREAD_IN_VM && !is_asleep(sample->wait))
		return KC_SAFEPOINT_IN_VM;
	kc_sample_read(sample, thread->anchor + kc_jvm_at(vm, JVM_ANCHOR_SP),
		       &java_sp, sizeof(java_sp));
	return (state == THREAD_IN_VM || state == THREAD_BLOCKED) && java_sp ?
		       KC_SAFEPOINT_STOPPED :
		       KC_SAFEPOINT_UNRELATED;
}

void kc_jvm_safepoints_of(struct kc_jvm_vm_thread *vm_thread,
			  const struct kc_sample_view *sample,
			  struct kc_safepoints *out)
{
	struct kc_jvm_threads *threads = vm_thread->threads;
	bool has_name = !memcmp(sample->head->comm, VM_THREAD_NAME,
				sizeof(VM_THREAD_NAME));
	u64 now = sample->head->header.time;

	if (!vm_thread->tid && (has_name || now >= vm_thread->next_search))
		kc_jvm_vm_thread_search(vm_thread, now);
	if (has_name)
		locate(vm_thread);
	if (has_name && has_counters(vm_thread, sample))
		read_counters(vm_thread, sample, out);
	else
		out->role = role_of(threads->objects.vm,
				    kc_jvm_thread_of(threads, sample), sample);
}

void kc_jvm_vm_thread_free(struct kc_jvm_vm_thread *vm_thread)
{
	for (size_t i = 0; i < KC_JVM_MAX_OPERATIONS; i++)
		free(vm_thread->operations[i]);
}
