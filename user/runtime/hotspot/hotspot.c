// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect's support for a HotSpot JVM, as a struct kc_runtime (runtime.h).
 * This file decides when to start reading the JVM, connects the Java unwinder
 * to the native one, and reports problems in the profile's quality summary.
 */
#include <elf.h>
#include <errno.h>

#include "base/clock.h"
#include "base/java_names.h"
#include "base/machine.h"
#include "base/note_phrases.h"
#include "base/text.h"
#include "runtime/hotspot/freshness.h"
#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/mounted.h"
#include "runtime/hotspot/precision.h"
#include "runtime/hotspot/unmounted.h"
#include "runtime/hotspot/vm_thread.h"
#include "runtime/hotspot/walker.h"

#define TABLES_SYMBOL "gHotSpotVMStructs"
/*
 * A JVM that is still starting cannot be read yet, so kcollect tries again, and
 * waits this much longer after each try.
 */
#define RETRY_STEP_NS (5 * NSEC_PER_MSEC)
#define MAX_EAGER_TRIES 16
#define MANY_FALLBACKS_PERCENT 2
#define MANY_FALLBACKS 20
#define MAX_KEPT_CLASSES 16384
#define MAX_KEPT_NAME 1024
#define TOO_NEW                                         \
	"kcollect understands HotSpot " KC_JVM_RELEASES \
	"; a newer JVM may need a newer kcollect"
#define USE_PERF_MAP \
	"run it with -XX:+PreserveFramePointer, and write a perf map with `jcmd PID Compiler.perfmap`"

struct hotspot {
	struct kc_runtime runtime;
	struct kc_runtime_env env;
	u64 libjvm; /* an address in libjvm.so's code */
	u64 tables; /* the address of TABLES_SYMBOL */

	bool started;
	u32 tries, eager_tries;
	u64 next_try;
	int read_error;
	bool has_tables;
	bool missed_java; /* a sample had JIT code before @started was set */
	/*
	 * A perf map or jitdump was used for JIT code before @started was set.
	 */
	bool used_perf_map;

	struct kc_jvm vm;
	struct kc_jvm_cache cache;
	struct kc_jvm_freshness freshness;
	struct kc_jvm_threads threads;
	struct kc_jvm_locks locks;
	struct kc_jvm_vm_thread vm_thread;
	struct kc_jvm_precision precision;
	struct kc_jvm_virtual_layout virtual_layout;
	struct kc_jvm_mounted mounted;
	struct kc_jvm_unmounted unmounted;
	struct kc_jvm_labels labels;

	/*
	 * The initial state for unwinding the current sample. pending.walk is
	 * NULL once that sample has been unwound.
	 */
	struct kc_jvm_walker pending;

	/*
	 * Class names by Klass address, for samples that are processed after
	 * the JVM exits.
	 */
	struct kc_map class_names;
	u64 walks, fallbacks;
	/*
	 * Counts of the stacks with unknown methods or frames, by cause.
	 * @read_late: the JVM may have freed the classes or code before
	 * kcollect read them. @read_after_exit: the JVM had exited by then.
	 */
	u64 read_late, read_after_exit;
	bool saw_compiled_top, saw_waits, saw_frozen;
};

#define hotspot_of(base) container_of(base, struct hotspot, runtime)
#define unwinder_to_hotspot(base) \
	container_of(base, struct hotspot, runtime.unwinder)

static bool is_libjvm(const char *path)
{
	return kc_starts_with(kc_base_name(path), "libjvm.so");
}

static void connect_virtual_threads(struct hotspot *jvm)
{
	jvm->virtual_layout.objects = &jvm->threads.objects;
	jvm->mounted = (struct kc_jvm_mounted){ &jvm->threads,
						&jvm->virtual_layout,
						.labels = &jvm->labels };
	jvm->unmounted =
		(struct kc_jvm_unmounted){ &jvm->virtual_layout, &jvm->labels,
					   &jvm->cache,
					   .freshness = &jvm->freshness };
}

static struct kc_runtime *attach(const struct kc_runtime_env *env)
{
	struct hotspot *jvm;
	u64 tables;

	kc_vec_for_each(mapping, &env->process->mappings) {
		if (!is_libjvm(mapping->path))
			continue;
		tables =
			kc_process_symbol(env->process, mapping, TABLES_SYMBOL);
		if (!tables)
			continue;
		jvm = kc_new(struct hotspot);
		jvm->env = *env;
		jvm->libjvm = mapping->start;
		jvm->tables = tables;
		jvm->vm.process = env->process;
		jvm->cache.vm = &jvm->vm;
		jvm->cache.sink = env->frames;
		jvm->cache.methods.loaders.objects = &jvm->threads.objects;
		jvm->threads.runtime = &jvm->runtime;
		jvm->vm_thread.threads = &jvm->threads;
		jvm->vm_thread.libjvm = jvm->libjvm;
		connect_virtual_threads(jvm);
		return &jvm->runtime;
	}
	return NULL;
}

/*
 * True if the JVM's tables are understood, and it has initialized far enough to
 * call Java code.
 */
static bool read_layout(struct hotspot *jvm, struct kc_mapping *libjvm)
{
	struct kc_jvm_tables tables = {};
	struct kc_jvm *vm = &jvm->vm;
	u64 word;

	jvm->read_error =
		kc_process_read(vm->process, jvm->tables, &word, sizeof(word));
	if (jvm->read_error)
		return false;
	kc_jvm_tables_read(&tables, vm->process, libjvm);
	kc_jvm_layout_choose(&vm->layout, &tables);
	jvm->has_tables = tables.entries.count;
	kc_jvm_tables_free(&tables);
	jvm->cache.call_stub_return = kc_jvm_static(vm, JVM_CALL_STUB_RETURN);
	return !vm->layout.missing[KC_JVM_FOR_STACKS] &&
	       jvm->cache.call_stub_return;
}

static void check_perf_data(const struct hotspot *jvm,
			    const struct kc_jvm_flag *flag)
{
	if (jvm->env.host->records_waits && flag->address && !flag->value)
		kc_runtime_note(
			&jvm->runtime,
			"use -XX:+PerfDisableSharedMem instead, which writes no file either",
			"the pauses of the JVM in process %u are missing, since it runs with -XX:-UsePerfData",
			jvm->env.process->pid);
}

static void try_to_start(struct hotspot *jvm, u64 now, bool is_arm64)
{
	struct kc_process *process = jvm->env.process;
	struct kc_mapping *libjvm = kc_process_mapping(process, jvm->libjvm);
	struct kc_jvm_flag flags[KC_FLAG_COUNT];
	struct kc_jvm *vm = &jvm->vm;

	jvm->next_try = now + ++jvm->tries * RETRY_STEP_NS;
	/*
	 * Read twice, since the JVM may still have been filling in its tables
	 * during the first read.
	 */
	for (int reading = 0; reading < 2; reading++)
		if (!libjvm || !read_layout(jvm, libjvm))
			return;
	if (!kc_jvm_code_open(&jvm->cache.code, vm))
		return;
	vm->isa = is_arm64 ? &kc_isa_arm64 : &kc_isa_x86_64;
	vm->abi = vm->isa == &kc_isa_arm64 ? &kc_jvm_arm64 : &kc_jvm_x86_64;
	vm->quirks = kc_jvm_quirks_of(kc_jvm_release(vm), vm->isa);
	jvm->cache.stubs.list =
		kc_process_symbol(process, libjvm, KC_JVM_STUB_LIST_SYMBOL);
	kc_jvm_flags_read(vm, flags);
	kc_jvm_objects_init(&jvm->threads.objects, vm, libjvm, flags);
	kc_jvm_freshness_init(&jvm->freshness, &jvm->cache, libjvm, now);
	kc_jvm_locks_init(&jvm->locks, &jvm->threads, libjvm);
	kc_jvm_precision_begin(&jvm->precision, &jvm->env, libjvm,
			       &flags[KC_FLAG_DEBUG_NON_SAFEPOINTS]);
	check_perf_data(jvm, &flags[KC_FLAG_PERF_DATA]);
	jvm->started = true;
}

static void start_by_sample(struct hotspot *jvm,
			    const struct kc_sample_view *sample)
{
	try_to_start(jvm, sample->head->header.time,
		     sample->regs->abi == KC_REGS_ARM64);
}

static void start_by_binary(struct hotspot *jvm)
{
	struct kc_process *process = jvm->env.process;
	struct kc_mapping *libjvm = kc_process_mapping(process, jvm->libjvm);
	Elf64_Ehdr header;

	if (libjvm && libjvm->binary &&
	    kc_binary_read(libjvm->binary, 0, &header, sizeof(header)))
		try_to_start(jvm, process->time,
			     header.e_machine == EM_AARCH64);
}

static bool has_frame(const struct kc_walk *walk, u32 frame)
{
	for (u32 i = 0; i < walk->at.depth; i++)
		if (walk->frames[i] == frame)
			return true;
	return false;
}

static void count_unknown(struct hotspot *jvm,
			  const struct kc_jvm_walker *walker)
{
	u32 unknown = jvm->cache.unknown_frame;

	if (!walker->met_lost_code &&
	    !(unknown && has_frame(walker->walk, unknown)))
		return;
	if (jvm->cache.methods.unloads.gone)
		jvm->read_after_exit++;
	else
		jvm->read_late++;
}

/*
 * Whether the code at @address is for this file to unwind. @leftover says that
 * it is JIT code that no other unwinder has claimed. Until the JVM can be read,
 * claim all such code, since it may be the JVM's.
 */
static bool claims(struct kc_unwinder *self, u64 address, bool leftover)
{
	const struct hotspot *jvm = unwinder_to_hotspot(self);

	return jvm->started ? kc_span_has(jvm->cache.code.span, address) :
			      leftover;
}

static void begin(struct kc_unwinder *self, struct kc_walk *walk)
{
	struct hotspot *jvm = unwinder_to_hotspot(self);
	struct kc_jvm_thread *thread;

	walk->may_skip = true;
	if (!jvm->started && walk->sample->head->header.time >= jvm->next_try)
		start_by_sample(jvm, walk->sample);
	if (!jvm->started)
		return;
	thread = kc_jvm_thread_of(&jvm->threads, walk->sample);
	jvm->pending = (struct kc_jvm_walker){ &jvm->cache,
					       walk,
					       self,
					       walk->at.pc,
					       walk->at.sp,
					       thread->anchor,
					       .mounted = &jvm->mounted };
	jvm->mounted.carrier = 0;
	if (unlikely(thread->is_carrier))
		kc_jvm_mounted_begin(&jvm->mounted, thread, walk->sample);
	kc_jvm_refresh(&jvm->freshness, &jvm->cache, walk->sample);
}

/*
 * Marks the sample's thread as a carrier of virtual threads, since its stack
 * has shown a virtual thread's frames. The JDK's own carriers are recognized by
 * their class, but those of a custom scheduler can be recognized only in this
 * way.
 */
static void notice_carrier(struct hotspot *jvm,
			   const struct kc_sample_view *sample)
{
	struct kc_jvm_thread *thread = kc_jvm_thread_of(&jvm->threads, sample);

	jvm->saw_frozen = true;
	thread->is_carrier = thread->address;
}

/*
 * Unwinds the rest of the stack, once for each sample. @step says how the
 * unwinding of native frames has ended. This is also the end() operation of
 * struct kc_unwinder_ops, since the thread's JavaFrameAnchor may lead to Java
 * frames that native unwinding did not reach.
 */
static enum kc_step walk_java(struct kc_unwinder *self, struct kc_walk *walk,
			      enum kc_step step)
{
	struct hotspot *jvm = unwinder_to_hotspot(self);
	struct kc_jvm_walker walker = jvm->pending;
	u64 now = walk->sample->head->header.time;

	if (!walker.walk)
		return step;
	step = kc_jvm_walk(&walker, step);
	if (step == KC_STEP_BROKEN &&
	    kc_jvm_recheck(&jvm->freshness, &jvm->cache, now)) {
		kc_walk_start(walk, walk->rules, walk->sample);
		walker = jvm->pending;
		step = kc_jvm_walk(&walker, kc_unwind_others(walk, self));
	}
	jvm->pending.walk = NULL;
	jvm->walks++;
	if (walker.saw_compiled_top && !jvm->saw_compiled_top &&
	    jvm->precision.caveat)
		kc_runtime_note(&jvm->runtime, jvm->precision.remedy, "%s",
				jvm->precision.caveat);
	jvm->saw_compiled_top |= walker.saw_compiled_top;
	if (unlikely(walker.met_frozen && !jvm->mounted.carrier))
		notice_carrier(jvm, walk->sample);
	if (kc_jvm_is_late(&jvm->cache))
		count_unknown(jvm, &walker);
	jvm->fallbacks += walker.fell_back && step != KC_STEP_BROKEN;
	return step;
}

/* Unwinds a frame of JIT code in a JVM that cannot be read. */
static enum kc_step step_unread(struct hotspot *jvm, struct kc_walk *walk)
{
	struct kc_unwinder *other = kc_runtimes_with_jit_file(
		jvm->runtime.set, kc_walk_address(walk));

	jvm->missed_java = true;
	if (other) {
		jvm->used_perf_map = true;
		return other->ops->step(other, walk);
	}
	/*
	 * Stop here, since following frame pointers would silently skip Java
	 * frames.
	 */
	kc_walk_unnamed(walk);
	return KC_STEP_BROKEN;
}

static enum kc_step step(struct kc_unwinder *self, struct kc_walk *walk)
{
	struct hotspot *jvm = unwinder_to_hotspot(self);

	if (jvm->started)
		return walk_java(self, walk, KC_STEP_CLAIMED);
	/*
	 * JIT code is a sign that the JVM has finished starting, so try to read
	 * the JVM now, without waiting for @jvm->next_try.
	 */
	if (jvm->eager_tries < MAX_EAGER_TRIES) {
		jvm->eager_tries++;
		start_by_sample(jvm, walk->sample);
	}
	if (!jvm->started)
		return step_unread(jvm, walk);
	kc_walk_start(walk, walk->rules, walk->sample);
	begin(self, walk);
	return KC_STEP_MORE;
}

static void side_reads(struct kc_runtime *runtime, u32 tid,
		       struct kc_thread_spec *spec)
{
	kc_jvm_thread_side_reads(&hotspot_of(runtime)->threads, tid, spec);
	kc_jvm_vm_thread_side_reads(&hotspot_of(runtime)->vm_thread, tid, spec);
}

static const char *thread_name(struct kc_runtime *runtime,
			       const struct kc_sample_view *sample)
{
	struct hotspot *jvm = hotspot_of(runtime);

	if (!jvm->started || !sample->regs)
		return NULL;
	return kc_jvm_thread_of(&jvm->threads, sample)->name;
}

static bool find_lock(struct kc_runtime *runtime,
		      const struct kc_sample_view *sample, u32 stack,
		      struct kc_runtime_lock *lock)
{
	struct hotspot *jvm = hotspot_of(runtime);

	jvm->saw_waits = true;
	return jvm->started && kc_jvm_lock_of(&jvm->locks, sample, stack, lock);
}

static void labels(struct kc_runtime *runtime,
		   const struct kc_sample_view *sample, struct kc_buffer *out)
{
	struct hotspot *jvm = hotspot_of(runtime);

	if (jvm->mounted.carrier)
		kc_jvm_mounted_labels(&jvm->mounted, sample, out);
}

static u32 poll_parked(struct kc_runtime *runtime, struct kc_parked_sink *sink)
{
	struct hotspot *jvm = hotspot_of(runtime);

	/*
	 * Each of kcollect's worker threads has its own struct hotspot, which
	 * normally starts reading the JVM at a sample. But the worker that
	 * calls this function, to find the unmounted virtual threads, may get
	 * none of this JVM's samples.
	 */
	if (!jvm->started && jvm->env.process->time >= jvm->next_try)
		start_by_binary(jvm);
	return jvm->started ? kc_jvm_poll_unmounted(&jvm->unmounted, sink) : 0;
}

static void safepoints(struct kc_runtime *runtime,
		       const struct kc_sample_view *sample,
		       struct kc_safepoints *out)
{
	struct hotspot *jvm = hotspot_of(runtime);

	if (jvm->started && jvm->env.host->records_waits)
		kc_jvm_safepoints_of(&jvm->vm_thread, sample, out);
}

/*
 * Asks for prepare() to be called for a JVM before sampling starts. The kernel
 * module can copy chosen JVM memory into a thread's samples, but must first be
 * told where that memory is. Safepoint pauses are seen only through the
 * counters copied into the VM thread's samples, and the first pause may come
 * before any sample has led kcollect to read libjvm.so. Likewise, a carrier
 * thread's samples show its mounted virtual thread only through such copies
 * (see mounted.h).
 */
static bool prepares_for(const struct kc_runtime_host *host, const char *path)
{
	return host->from_module && is_libjvm(path);
}

static void prepare(struct kc_runtime *runtime)
{
	struct hotspot *jvm = hotspot_of(runtime);
	struct kc_mapping *libjvm =
		kc_process_mapping(jvm->env.process, jvm->libjvm);
	struct kc_jvm_flag flags[KC_FLAG_COUNT];

	if (!libjvm || !read_layout(jvm, libjvm))
		return;
	/*
	 * Pass NULL for the architecture: it is not known before the first
	 * sample, and is not needed here.
	 */
	jvm->vm.quirks = kc_jvm_quirks_of(kc_jvm_release(&jvm->vm), NULL);
	kc_jvm_flags_read(&jvm->vm, flags);
	kc_jvm_objects_init(&jvm->threads.objects, &jvm->vm, libjvm, flags);
	if (jvm->env.host->records_waits)
		kc_jvm_vm_thread_search(&jvm->vm_thread, 0);
	kc_jvm_mounted_prepare(&jvm->mounted);
}

static bool class_name(struct kc_runtime *runtime, u64 address,
		       struct kc_buffer *out)
{
	struct hotspot *jvm = hotspot_of(runtime);
	const char *known;
	KC_BUFFER(symbol);

	if (jvm->started &&
	    kc_jvm_symbol(&jvm->vm,
			  kc_jvm_get(&jvm->vm, address, JVM_CLASS_NAME),
			  &symbol) &&
	    symbol.size) {
		kc_jvm_add_type_name(out, kc_buffer_text(&symbol));
		if (jvm->class_names.count < MAX_KEPT_CLASSES)
			free(kc_map_put(&jvm->class_names, address,
					kc_strndup(kc_buffer_text(out),
						   MAX_KEPT_NAME)));
		return true;
	}
	known = kc_map_get(&jvm->class_names, address);
	if (known)
		kc_buffer_add_text(out, known);
	return known;
}

static void note_missing(const struct hotspot *jvm, enum kc_jvm_need need,
			 const char *loss)
{
	const char *remedy = need == KC_JVM_FOR_STACKS && !jvm->used_perf_map ?
				     TOO_NEW "; or " USE_PERF_MAP :
				     TOO_NEW;
	const char *name = jvm->vm.layout.missing[need];

	if (name)
		kc_runtime_note(
			&jvm->runtime, remedy,
			"%s, since the tables of the JVM in process %u lack %.*s",
			loss, jvm->env.process->pid, (int)strcspn(name, " "),
			name);
}

static void note_unstarted(const struct hotspot *jvm)
{
	const struct kc_runtime *runtime = &jvm->runtime;
	const char *loss =
		jvm->used_perf_map ?
			"Java frames come from a perf map, without inlined or interpreted methods" :
			"Java frames are missing";

	if (jvm->read_error == -EACCES || jvm->read_error == -EPERM)
		kc_runtime_note(runtime,
				"run kcollect as root, or with CAP_SYS_PTRACE",
				"%s, since the JVM's memory may not be read",
				loss);
	else if (jvm->has_tables && jvm->vm.layout.missing[KC_JVM_FOR_STACKS])
		note_missing(jvm, KC_JVM_FOR_STACKS, loss);
	else if (jvm->read_error)
		kc_runtime_note(
			runtime, "profile a longer run",
			"%s, since the JVM exited before it could be read",
			loss);
	else
		kc_runtime_note(
			runtime,
			"check that it is a HotSpot JVM of release " KC_JVM_RELEASES,
			"%s, since the JVM's tables make no sense", loss);
}

/* Says in the quality summary that @count stacks have the problem @what. */
static void note_count(const struct hotspot *jvm, u64 count, const char *what,
		       const char *remedy)
{
	if (count)
		kc_runtime_note(
			&jvm->runtime, remedy,
			"%llu of %llu stacks of the JVM in process %u %s",
			count, jvm->walks, jvm->env.process->pid, what);
}

static void note_frozen(const struct hotspot *jvm)
{
	const char *cause = kc_jvm_virtual_obstacle(&jvm->threads.objects);
	const char *remedy = TOO_NEW;

	if (!jvm->env.host->from_module) {
		cause = "perf samples only the stack";
		remedy = kc_module_remedy(
			"load the module",
			"that takes the module, which this host cannot load");
	} else if (jvm->threads.objects.moves_concurrently) {
		remedy = "use G1, Parallel or Serial to see them";
	} else if (!cause && !jvm->virtual_layout.is_ready) {
		cause = "its classes for them could not be read";
	}
	if (cause)
		kc_runtime_note(
			&jvm->runtime, remedy,
			"the virtual threads of the JVM in process %u lack their names, frozen frames and waits, since %s",
			jvm->env.process->pid, cause);
}

static void note_quality(const struct hotspot *jvm)
{
	if (jvm->saw_frozen)
		note_frozen(jvm);
	if (jvm->labels.is_full)
		kc_runtime_note(
			&jvm->runtime,
			"profile a shorter time if you need them all",
			"only the first %u virtual threads of the JVM in process %u have their id, and as many names are kept",
			KC_JVM_MAX_LABELS, jvm->env.process->pid);
	note_missing(jvm, KC_JVM_FOR_FLAGS,
		     KC_PHRASE_JVM_THREAD_NAMES " may be cut short");
	note_missing(jvm, KC_JVM_FOR_THREADS,
		     KC_PHRASE_JVM_THREAD_NAMES " are cut short");
	if (jvm->saw_waits)
		note_missing(jvm, KC_JVM_FOR_LOCKS,
			     "Java locks have no address or class");
	note_count(
		jvm, jvm->read_late,
		"have unknown methods or frames, since it may have freed classes or code before they were read",
		"if they are many, give the collector more CPU time");
	note_count(
		jvm, jvm->read_after_exit,
		"have unknown methods or frames, since it exited before they were read",
		"if they are many, profile a longer run");
	if (jvm->fallbacks >= MANY_FALLBACKS &&
	    100 * jvm->fallbacks >= MANY_FALLBACKS_PERCENT * jvm->walks)
		note_count(
			jvm, jvm->fallbacks,
			KC_PHRASE_JVM_FALLBACK ", which may skip a frame",
			"where they show [unknown frames], build that native library with unwind tables");
}

static void forget_frames(struct kc_runtime *runtime)
{
	kc_jvm_cache_forget_frames(&hotspot_of(runtime)->cache);
	kc_map_free(&hotspot_of(runtime)->locks.moves, free);
	kc_jvm_labels_clear(&hotspot_of(runtime)->labels);
	hotspot_of(runtime)->mounted.entry_frame = 0;
}

static void detach(struct kc_runtime *runtime)
{
	struct hotspot *jvm = hotspot_of(runtime);

	if (jvm->started)
		note_quality(jvm);
	else if (jvm->missed_java)
		note_unstarted(jvm);
	kc_jvm_precision_end(&jvm->precision, &jvm->env);
	kc_jvm_cache_clear(&jvm->cache);
	kc_vec_free(&jvm->cache.stubs.known);
	kc_map_free(&jvm->class_names, free);
	kc_jvm_locks_free(&jvm->locks);
	kc_jvm_labels_clear(&jvm->labels);
	kc_jvm_vm_thread_free(&jvm->vm_thread);
	kc_jvm_threads_free(&jvm->threads);
	free(jvm);
}

const struct kc_runtime_ops kc_hotspot_runtime = {
	.unwinder = { claims, begin, step, walk_java },
	.attach = attach,
	.side_reads = side_reads,
	.thread_name = thread_name,
	.lock = find_lock,
	.safepoints = safepoints,
	.labels = labels,
	.poll_parked = poll_parked,
	.prepares_for = prepares_for,
	.prepare = prepare,
	.class_name = class_name,
	.forget_frames = forget_frames,
	.detach = detach,
};
