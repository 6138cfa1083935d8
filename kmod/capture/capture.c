// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes samples into a CPU's ring buffer. Counts the samples that are written
 * and those that are lost (dropped), and reports the lost ones in the ring. The
 * static functions run with interrupts off, and are safe in any context, NMI
 * and the scheduler's included.
 *
 * A session is one open file of /dev/kcollect. It has a ring buffer for each
 * CPU. A stackless sample is one that is written without its stacks, for lack
 * of room or of CPU time.
 */
#include <linux/hardirq.h>
#include <linux/percpu.h>
#include <linux/ktime.h>

#include "capture/arch.h"
#include "capture/capture.h"
#include "capture/user.h"

/*
 * A CPU takes one sample at a time, whatever the session. With interrupts off,
 * this flag can be found set only by an NMI, or by a probe that the sampling
 * itself hits. That second sample is dropped, since it would show nothing but
 * the module's own frames.
 */
static DEFINE_PER_CPU(bool, kc_capturing);
static DEFINE_PER_CPU(struct kc_stack_trace, kc_kernel_frames);

/*
 * The thread that a sample shows, and where to find its stacks. Any pointer but
 * @thread may be NULL.
 */
struct kc_subject {
	struct task_struct *task;
	const struct kc_thread_info *thread;
	enum kc_context context;
	struct pt_regs *kernel_regs; /* where to start the kernel unwind */
	/* An already unwound kernel stack, used if @kernel_regs is NULL. */
	const struct kc_stack_trace *frames;
	bool at_entry; /* @kernel_regs are at the entry of a function */
	struct pt_regs *user_regs;
	/* The saved state of @task if it is off its CPU, or else NULL. */
	const struct kc_snapshot *snapshot;
};

/* What became of a sample. */
enum kc_outcome {
	KC_DELIVERED,
	KC_STACKLESS,
	KC_NO_ROOM,
	/*
	 * This CPU was already taking a sample, or an off-CPU thread resumed
	 * while its stacks were being copied.
	 */
	KC_RACED,
};

bool kc_is_capturing(void)
{
	return __this_cpu_read(kc_capturing);
}

static enum kc_context kc_context_of(const struct kc_trigger *trigger)
{
	/*
	 * Do not count the interrupt that takes this sample. It adds one level
	 * of hardirq, even if it is an NMI.
	 */
	unsigned int own = !trigger->synchronous;

	if (user_mode(trigger->regs))
		return KC_CONTEXT_USER;
	if ((preempt_count() & NMI_MASK) > own * NMI_OFFSET)
		return KC_CONTEXT_NMI;
	if (hardirq_count() > own * HARDIRQ_OFFSET)
		return KC_CONTEXT_HARDIRQ;
	return in_serving_softirq() ? KC_CONTEXT_SOFTIRQ : KC_CONTEXT_KERNEL;
}

static u16 kc_write_kernel_stack(struct kc_writer *writer,
				 const struct kc_subject *subject)
{
	const struct kc_stack_trace *frames = subject->frames;
	struct kc_kernel_stack *stack;

	if (subject->kernel_regs) {
		kc_arch_unwind(subject->kernel_regs, subject->at_entry,
			       this_cpu_ptr(&kc_kernel_frames));
		frames = this_cpu_ptr(&kc_kernel_frames);
	}
	if (!frames)
		return 0;

	stack = kc_writer_section(writer, KC_SECTION_KERNEL_STACK,
				  struct_size(stack, pc, frames->count));
	if (stack)
		memcpy(stack->pc, frames->pc, frames->count * sizeof(u64));
	return frames->complete ? 0 : KC_SAMPLE_KERNEL_CUT;
}

static void kc_write_times(struct kc_writer *writer,
			   const struct kc_subject *subject, u64 now)
{
	struct kc_times *times = kc_writer_take(writer, sizeof(*times));
	const struct kc_account_view *view = subject->thread->view;

	if (!times)
		return;
	*times = (struct kc_times){
		.header = { sizeof(*times), KC_SECTION_TIMES },
		.running = kc_view_running(view, subject->snapshot ? 0 : now),
		.blocked = kc_view_blocked(view),
	};
#ifdef CONFIG_TASK_XACCT
	times->header.flags = KC_TIMES_IO_COUNTS;
	times->reads = READ_ONCE(subject->task->ioac.syscr);
	times->writes = READ_ONCE(subject->task->ioac.syscw);
#endif
}

static void kc_write_callers(struct kc_writer *writer,
			     const struct kc_calls *calls)
{
	u32 count = READ_ONCE(calls->count), i;
	struct kc_callers *callers;

	if (!count)
		return;

	callers = kc_writer_section(writer, KC_SECTION_CALLERS,
				    struct_size(callers, caller, count));
	for (i = 0; callers && i < count; i++)
		callers->caller[i] = calls->open[i].caller;
}

/*
 * Writes the sections that a stackless sample lacks: the thread's calls to
 * malloc() and the like that are not known to have returned, its kernel stack,
 * the file that it was using, and its user registers and memory. Returns
 * KC_SAMPLE_* flags.
 */
static u16 kc_write_stacks(struct kc_writer *writer,
			   const struct kc_scope *scope,
			   const struct kc_trigger *trigger,
			   const struct kc_subject *subject)
{
	const struct kc_thread_info *thread = subject->thread;
	u16 flags = 0;

	if (thread->calls)
		kc_write_callers(writer, thread->calls);
	if (!scope->hide_kernel)
		flags = kc_write_kernel_stack(writer, subject);
	if (!subject->user_regs)
		return flags | KC_SAMPLE_NO_USER;
	if (trigger->file.call && !kc_arch_is_compat(subject->user_regs))
		kc_capture_file(writer, subject->task, &trigger->file);
	return flags | kc_capture_user(writer, subject->task,
				       subject->user_regs, thread,
				       scope->stack_bytes, &trigger->extra);
}

/*
 * Copies the task's name to @to, which must be zeroed. The copy stops at the
 * NUL, since older kernels leave the end of a longer, earlier name after the
 * NUL.
 */
static void kc_copy_comm(char *to, const struct task_struct *task)
{
	unsigned int i;

	for (i = 0; i < KC_NAME_LEN - 1 && task->comm[i]; i++)
		to[i] = task->comm[i];
}

/*
 * Writes the parts of a sample that even a stackless one has, and leaves the
 * header's flags and size to the caller. Returns NULL if the struct kc_sample
 * does not fit.
 */
static struct kc_sample *kc_write_sample(struct kc_writer *writer,
					 const struct kc_stream *stream,
					 const struct kc_trigger *trigger,
					 const struct kc_subject *subject)
{
	struct kc_sample *sample = kc_writer_take(writer, sizeof(*sample));
	const struct kc_thread_info *thread = subject->thread;

	if (!sample)
		return NULL;

	*sample = (struct kc_sample){
		.header.type = KC_RECORD_SAMPLE,
		.header.time = stream->last_time,
		.pid = thread->pid,
		.tid = thread->tid,
		.cpu = stream->cpu,
		.fixed_size = sizeof(*sample),
		.event = trigger->event,
		.context = subject->context,
		.weight = trigger->weight,
		.detail = trigger->detail,
	};
	if (subject->task) {
		kc_copy_comm(sample->comm, subject->task);
		sample->cgroup = kc_cgroup_id(subject->task);
	}

	if (trigger->section)
		kc_writer_copy(writer, trigger->section,
			       trigger->section->size);
	if (thread->view)
		kc_write_times(writer, subject, trigger->time);
	return sample;
}

/*
 * Writes a struct kc_lost for the samples of @event that were lost since the
 * last such record, if there are any. Returns the record either way.
 */
static struct kc_lost kc_write_loss(struct kc_writer *writer,
				    struct kc_stream *stream, u8 event)
{
	struct kc_counters *counters = &stream->counters[event];
	struct kc_lost lost = {
		.header = { sizeof(lost), KC_RECORD_LOST, 0,
			    stream->last_time },
		.cpu = stream->cpu,
		.event = event,
		.samples =
			local64_read(&counters->lost) - counters->reported_lost,
	};

	if (unlikely(lost.samples)) {
		lost.weight = local64_read(&counters->lost_weight) -
			      counters->reported_weight;
		kc_writer_copy(writer, &lost, sizeof(lost));
	}
	return lost;
}

static bool kc_stream_commit(struct kc_stream *stream, struct kc_writer *writer,
			     const struct kc_lost *lost)
{
	if (!kc_ring_commit(&stream->ring, writer))
		return false;

	stream->counters[lost->event].reported_lost += lost->samples;
	stream->counters[lost->event].reported_weight += lost->weight;
	return true;
}

/*
 * Tries to write one sample, with its stacks unless it is to be @stackless.
 *
 * A loss is reported together with the next sample that fits. Otherwise the
 * ring's last free bytes would fill up with one report for each dropped sample.
 */
static enum kc_outcome kc_try_deliver(const struct kc_scope *scope,
				      struct kc_stream *stream,
				      const struct kc_trigger *trigger,
				      const struct kc_subject *subject,
				      bool stackless)
{
	u16 flags = KC_SAMPLE_STACKLESS;
	struct kc_sample *sample;
	struct kc_writer writer;
	struct kc_lost lost;

	kc_ring_begin(&stream->ring, &writer);
	/*
	 * Leave an eighth of the ring free for stackless samples. The samples
	 * of off-CPU waits leave another eighth, so that they cannot crowd out
	 * those of the running thread.
	 */
	if (!stackless && scope->allows_stackless)
		kc_writer_reserve(&writer, stream->ring.size /
						   (trigger->of_wait ? 4 : 8));
	lost = kc_write_loss(&writer, stream, trigger->event);
	sample = kc_write_sample(&writer, stream, trigger, subject);
	if (sample) {
		if (!stackless)
			flags = kc_write_stacks(&writer, scope, trigger,
						subject);
		sample->header.flags = flags;
		sample->header.size = kc_writer_since(&writer, sample);
	}
	if (subject->snapshot && !kc_snapshot_is_valid(subject->snapshot))
		return KC_RACED;
	if (!kc_stream_commit(stream, &writer, &lost))
		return KC_NO_ROOM;
	return stackless ? KC_STACKLESS : KC_DELIVERED;
}

static enum kc_outcome kc_deliver(const struct kc_scope *scope,
				  struct kc_stream *stream,
				  const struct kc_trigger *trigger,
				  const struct kc_subject *subject)
{
	enum kc_outcome outcome = KC_NO_ROOM;

	if (kc_is_capturing())
		return KC_RACED;
	__this_cpu_write(kc_capturing, true);
	barrier();

	/*
	 * Times in a ring never decrease, but an NMI may have written a later
	 * record since trigger->time was read.
	 */
	stream->last_time = max(stream->last_time, trigger->time);
	if (likely(!trigger->stackless))
		outcome =
			kc_try_deliver(scope, stream, trigger, subject, false);
	if (outcome == KC_NO_ROOM && scope->allows_stackless &&
	    !trigger->needs_stacks)
		outcome = kc_try_deliver(scope, stream, trigger, subject, true);

	barrier();
	__this_cpu_write(kc_capturing, false);
	return outcome;
}

bool kc_stream_emit(struct kc_stream *stream, struct kc_record *record)
{
	struct kc_writer writer;
	bool written;

	__this_cpu_write(kc_capturing, true);
	barrier();

	stream->last_time = max(stream->last_time, ktime_get_mono_fast_ns());
	record->time = stream->last_time;
	kc_ring_begin(&stream->ring, &writer);
	kc_writer_copy(&writer, record, record->size);
	written = kc_ring_commit(&stream->ring, &writer);

	barrier();
	__this_cpu_write(kc_capturing, false);
	return written;
}

static void kc_stream_count(struct kc_stream *stream,
			    const struct kc_trigger *trigger,
			    enum kc_outcome outcome)
{
	struct kc_counters *counters = &stream->counters[trigger->event];

	local64_inc(&counters->taken);
	local64_add(trigger->weight, &counters->weight);
	if (trigger->throttled)
		local64_inc(&counters->throttled);
	if (outcome == KC_STACKLESS) {
		local64_add(trigger->weight, &counters->stackless_weight);
		local64_inc(&counters->stackless);
	}
	if (outcome == KC_DELIVERED || outcome == KC_STACKLESS) {
		local64_inc(&counters->delivered);
	} else {
		local64_add(trigger->weight, &counters->lost_weight);
		local64_inc(&counters->lost);
	}
}

void kc_stream_lose(struct kc_stream *stream, const struct kc_trigger *trigger)
{
	kc_stream_count(stream, trigger, KC_NO_ROOM);
}

/*
 * Describes current in @subject, which will point to @thread. Returns false if
 * current is not to be sampled. Interrupts must be off.
 */
static bool kc_subject_of_current(struct kc_subject *subject,
				  struct kc_thread_info *thread,
				  const struct kc_scope *scope,
				  const struct kc_trigger *trigger)
{
	bool is_target = kc_threads_current_info(&scope->threads, thread);
	struct pt_regs *regs = trigger->regs;

	if (!is_target && !trigger->any_task)
		return false;
	if (!is_target)
		*thread = (struct kc_thread_info){
			.pid = task_tgid_nr_ns(current, scope->threads.ns),
			.tid = task_pid_nr_ns(current, scope->threads.ns),
		};
	*subject = (struct kc_subject){
		.task = current,
		.thread = thread,
		.context = kc_context_of(trigger),
		.kernel_regs = user_mode(regs) ? NULL : regs,
		.at_entry = trigger->at_entry,
		.user_regs = is_target ? kc_current_user_regs(regs) : NULL,
	};
	return !trigger->skips_idle || current->pid ||
	       subject->context != KC_CONTEXT_KERNEL;
}

void kc_capture(const struct kc_scope *scope, struct kc_stream *stream,
		const struct kc_trigger *trigger)
{
	struct kc_thread_info thread;
	struct kc_subject subject;
	unsigned long irq;

	local_irq_save(irq);
	if (kc_subject_of_current(&subject, &thread, scope, trigger))
		kc_stream_count(stream, trigger,
				kc_deliver(scope, stream, trigger, &subject));
	local_irq_restore(irq);
}

void kc_capture_interrupt(const struct kc_scope *scope,
			  struct kc_stream *stream,
			  const struct kc_trigger *trigger,
			  enum kc_context context,
			  const struct kc_stack_trace *frames)
{
	static const struct kc_thread_info nobody;
	struct kc_subject subject = {
		.thread = &nobody,
		.context = context,
		.frames = frames,
	};
	unsigned long irq;

	local_irq_save(irq);
	kc_stream_count(stream, trigger,
			kc_deliver(scope, stream, trigger, &subject));
	local_irq_restore(irq);
}

int kc_capture_snapshot(const struct kc_scope *scope, struct kc_stream *stream,
			const struct kc_trigger *trigger,
			const struct kc_thread_info *thread,
			struct kc_snapshot *snapshot)
{
	struct kc_subject subject = {
		.task = snapshot->task,
		.thread = thread,
		.context = KC_CONTEXT_KERNEL,
		.frames = &snapshot->frames,
		.user_regs = snapshot->has_user && current->mm ?
				     &snapshot->regs :
				     NULL,
		.snapshot = snapshot,
	};
	enum kc_outcome outcome;
	unsigned long irq;

	local_irq_save(irq);
	outcome = kc_deliver(scope, stream, trigger, &subject);
	if (outcome == KC_DELIVERED || outcome == KC_STACKLESS)
		kc_stream_count(stream, trigger, outcome);
	local_irq_restore(irq);
	if (outcome == KC_NO_ROOM)
		return -ENOSPC;
	return outcome == KC_RACED ? -EAGAIN : 0;
}

void kc_stream_flush(struct kc_stream *stream)
{
	struct kc_writer writer;
	struct kc_lost lost;
	u8 event;

	stream->last_time = max(stream->last_time, ktime_get_mono_fast_ns());
	for (event = 0; event < KC_MAX_EVENTS; event++) {
		kc_ring_begin(&stream->ring, &writer);
		lost = kc_write_loss(&writer, stream, event);
		if (lost.samples)
			kc_stream_commit(stream, &writer, &lost);
	}
}

void kc_stream_add_stats(struct kc_stream *stream, struct kc_totals *totals)
{
	struct kc_event_stats *sum = totals->stats.events;
	struct kc_counters *from = stream->counters;
	struct kc_event_loss *loss = totals->loss;

	if (READ_ONCE(stream->yielded))
		totals->stats.flags |= KC_STATS_YIELDED;
	totals->stats.busy_ns += local64_read(&stream->busy_ns);
	for (; loss < totals->loss + KC_MAX_EVENTS; sum++, from++, loss++) {
		loss->stackless += local64_read(&from->stackless);
		loss->stackless_weight += local64_read(&from->stackless_weight);
		sum->delivered += local64_read(&from->delivered);
		sum->lost += local64_read(&from->lost);
		sum->lost_weight += local64_read(&from->lost_weight);
		sum->throttled += local64_read(&from->throttled);
		sum->taken += local64_read(&from->taken);
		loss->weight += local64_read(&from->weight);
		sum->enabled_ns += from->enabled_ns;
		sum->counted_ns += from->counted_ns;
	}
}
