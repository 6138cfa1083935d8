// SPDX-License-Identifier: GPL-2.0-only
/* Serves the fake JVM's memory as a replay would, and takes samples of it. */
#include "fake_jvm.h"

#include "records.h"

#define PAGE_BYTES 4096
#define JUNK 0xdead0008

static struct kc_walk walk;

static u32 native_frame(struct kc_frame_sink *sink,
			const struct kc_mapping *mapping, u64 address)
{
	return 0;
}

/* A frame is the position of its text. */
static u32 named_frame(struct kc_frame_sink *sink,
		       const struct kc_named_frame *frame)
{
	struct fake_jvm *jvm = container_of(sink, struct fake_jvm, sink);
	u32 position = jvm->names.size;

	kc_buffer_printf(&jvm->names, "%s:%u%c", frame->name, frame->line, 0);
	return position;
}

static void take_note(struct kc_runtime_host *host, const char *text,
		      const char *remedy)
{
	struct fake_jvm *jvm =
		container_of(host, struct fake_jvm, runtime_host);

	kc_buffer_printf(&jvm->notes, "%s\n", text);
}

static bool refuse_thread(struct kc_runtime_host *host,
			  const struct kc_thread_spec *spec)
{
	container_of(host, struct fake_jvm, runtime_host)->requests +=
		!!(spec->flags & KC_THREAD_LOOK);
	return false;
}

static void drop_log(struct fake_jvm *jvm)
{
	kc_vec_for_each(entry, &jvm->replay_log.sorted)
		free((struct kc_replay_entry *)*entry);
	kc_replay_log_free(&jvm->replay_log);
}

static u8 *add_log_entry(struct fake_jvm *jvm, enum kc_replay_kind kind, u64 id,
			 size_t length)
{
	struct kc_replay_entry *entry = kc_calloc(1, sizeof(*entry) + length);

	entry->key = (struct kc_replay_key){ kind, jvm->process.pid, id };
	entry->length = length;
	*kc_vec_add(&jvm->replay_log.sorted) = entry;
	return entry->bytes;
}

static void publish_log(struct fake_jvm *jvm)
{
	size_t used = jvm->traits & FAKE_VIRTUAL ?
			      sizeof(jvm->memory) :
			      offsetof(struct fake_memory, virtual);
	size_t size = jvm->has_exited ? 0 : used;
	u64 present = jvm->process.time + jvm->lag;

	drop_log(jvm);
	memcpy(add_log_entry(jvm, KC_REPLAY_CLOCK, 0, sizeof(present)),
	       &present, sizeof(present));
	for (size_t at = 0; at < size; at += PAGE_BYTES)
		memcpy(add_log_entry(jvm, KC_REPLAY_PAGE, FAKE_BASE + at,
				     PAGE_BYTES),
		       (const u8 *)&jvm->memory + at,
		       min(size - at, (size_t)PAGE_BYTES));
}

struct fake_jvm *fake_jvm_create(enum kc_regs_abi abi)
{
	return fake_jvm_create_with(abi, 0);
}

struct fake_jvm *fake_jvm_create_with(enum kc_regs_abi abi, u32 traits)
{
	struct fake_jvm *jvm = kc_new(struct fake_jvm);

	jvm->abi = abi;
	jvm->traits = traits;
	fake_jvm_build(jvm);
	jvm->host.replay_log = &jvm->replay_log;
	jvm->libjvm = (struct kc_mapping){ .start = FAKE_LIBJVM,
					   .end = FAKE_LIBJVM + PAGE_BYTES,
					   .inode = 1,
					   .path = kc_strdup("/jdk/libjvm.so"),
					   .binary = fake_libjvm(),
					   .binary_sought = true };
	jvm->process = (struct kc_process){
		.host = &jvm->host, .pid = 1, .mappings = { &jvm->libjvm, 1, 1 }
	};
	jvm->sink = (struct kc_frame_sink){ .native = native_frame,
					    .named = named_frame };
	jvm->runtime_host.from_module = traits & FAKE_VIRTUAL;
	jvm->runtime_host.note = take_note;
	jvm->runtime_host.set_thread = refuse_thread;
	kc_buffer_add(&jvm->names, "native", sizeof("native"));
	kc_rule_cache_init(&jvm->rules, &jvm->process, &jvm->sink);
	jvm->runtimes.env = (struct kc_runtime_env){ &jvm->process, &jvm->sink,
						     &jvm->runtime_host };
	return jvm;
}

const char *fake_jvm_notes(struct fake_jvm *jvm)
{
	kc_runtimes_detach(&jvm->runtimes);
	return kc_buffer_text(&jvm->notes);
}

void fake_jvm_destroy(struct fake_jvm *jvm)
{
	fake_jvm_notes(jvm);
	drop_log(jvm);
	kc_rule_cache_free(&jvm->rules);
	kc_binary_free(jvm->libjvm.binary);
	free(jvm->libjvm.path);
	kc_buffer_free(&jvm->names);
	kc_buffer_free(&jvm->stack);
	kc_buffer_free(&jvm->notes);
	kc_buffer_free(&jvm->labels);
	free(jvm->thread_name);
	free(jvm);
}

static void make_sample(const struct fake_jvm *jvm,
			const struct fake_state *state, struct kc_buffer *out)
{
	const u64 fp = FAKE_ADDRESS(stack[FAKE_MAIN_FP]);
	const u64 link = jvm->traits & FAKE_VIRTUAL ?
				 FAKE_ADDRESS(barrier.code[16]) :
				 FAKE_ADDRESS(interpreter.code[16]);
	size_t top = FAKE_CALLER_SP - state->used / sizeof(u64);
	u64 sp = FAKE_ADDRESS(stack) + top * sizeof(u64);
	u64 regs[KC_MAX_REGS] = {}, stack[ARRAY_SIZE(jvm->memory.stack)];
	bool arm64 = jvm->abi == KC_REGS_ARM64;

	memcpy(stack, jvm->memory.stack, sizeof(stack));
	stack[FAKE_CALLER_SP - 1] = state->saved || !arm64 ? link : JUNK;
	stack[FAKE_CALLER_SP - 2] = state->saved ? fp : JUNK;
	regs[arm64 ? 31 : 7] = sp;
	regs[arm64 ? 29 : 6] = state->clobbered ? JUNK : fp;
	regs[30] = state->clobbered ? JUNK : link;
	sample_begin(out, 0);
	sample_add_regs(out, jvm->abi,
			FAKE_ADDRESS(compiled.code) + state->offset, regs);
	sample_add_memory(out, sp, stack + top,
			  sizeof(stack) - top * sizeof(u64));
}

static void add_extras(const struct fake_jvm *jvm, struct kc_buffer *out)
{
	struct kc_wait wait = {
		.header = { sizeof(wait), KC_SECTION_WAIT,
			    jvm->extras & FAKE_ONGOING ? KC_WAIT_ONGOING : 0 },
		.first_try = jvm->first_try,
		.start = jvm->wait_start,
		.woken = jvm->process.time,
		.end = jvm->process.time,
	};
	const struct fake_memory *then = jvm->at_sample ?: &jvm->memory;

	if (jvm->extras & FAKE_WAIT)
		kc_buffer_add(out, &wait, sizeof(wait));
	if (!(jvm->extras & FAKE_SIDE_READS))
		return;
	sample_add_memory(out, FAKE_ADDRESS(thread), &then->thread,
			  sizeof(then->thread));
	sample_add_memory(out, FAKE_ADDRESS(thread_object),
			  &then->thread_object, sizeof(then->thread_object));
	sample_add_memory(out, FAKE_ADDRESS(collections), &then->collections,
			  sizeof(then->collections));
	if (!(jvm->traits & FAKE_VIRTUAL))
		return;
	sample_add_memory(out, FAKE_ADDRESS(virtual), &then->virtual,
			  sizeof(then->virtual));
	sample_add_memory(out, FAKE_ADDRESS(string), &then->string,
			  2 * sizeof(then->string));
}

static void keep_labels(struct fake_jvm *jvm, const struct kc_buffer *labels)
{
	jvm->labels.size = 0;
	for (size_t i = 0; i < labels->size; i++)
		kc_buffer_add_byte(&jvm->labels, labels->bytes[i] ?: ' ');
}

static void add_frames(struct fake_jvm *jvm)
{
	while (walk.at.depth)
		kc_buffer_printf(&jvm->stack, " %s",
				 jvm->names.bytes +
					 walk.frames[--walk.at.depth]);
}

static void take_parked(struct kc_parked_sink *sink,
			const struct kc_parked_task *task)
{
	struct fake_jvm *jvm = container_of(sink, struct fake_jvm, parked_sink);

	kc_buffer_printf(&jvm->stack, "[%u %s]", task->count, task->reason);
	add_frames(jvm);
	keep_labels(jvm, task->labels);
}

const char *fake_jvm_poll(struct fake_jvm *jvm)
{
	jvm->parked_sink =
		(struct kc_parked_sink){ take_parked, &walk, &jvm->rules };
	jvm->stack.size = 0;
	publish_log(jvm);
	kc_runtimes_poll_parked(&jvm->runtimes, &jvm->parked_sink);
	return kc_buffer_text(&jvm->stack);
}

const char *fake_jvm_sample(struct fake_jvm *jvm, size_t state, u64 time)
{
	struct kc_sample_view view __cleanup(kc_sample_view_free) = {};
	struct kc_runtimes *runtimes = &jvm->runtimes;
	enum kc_step end;
	KC_BUFFER(record);
	KC_BUFFER(labels);

	jvm->process.time = time;
	publish_log(jvm);
	make_sample(jvm, &jvm->states[state], &record);
	add_extras(jvm, &record);
	((struct kc_record *)record.bytes)->time = time;
	if (!kc_sample_parse(&view, kc_record_seal(&record)) ||
	    !kc_walk_start(&walk, &jvm->rules, &view))
		abort();
	end = kc_runtimes_walk(runtimes, &walk);
	if (end != KC_STEP_ROOT && end != KC_STEP_BROKEN &&
	    end != KC_STEP_TRUNCATED)
		abort();
	free(jvm->thread_name);
	jvm->thread_name =
		kc_strdup(kc_runtimes_thread_name(runtimes, &view) ?: "");
	kc_runtimes_labels(runtimes, &view, &labels);
	keep_labels(jvm, &labels);
	jvm->lock = (struct kc_runtime_lock){};
	if (view.wait)
		kc_runtimes_lock(runtimes, &view, state, &jvm->lock);

	jvm->stack.size = 0;
	kc_buffer_add_text(&jvm->stack,
			   end == KC_STEP_ROOT ? "[root]" : "[broken]");
	add_frames(jvm);
	return kc_buffer_text(&jvm->stack);
}
