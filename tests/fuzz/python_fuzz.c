// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input chooses a release of CPython, whose one thread waits for a lock in
 * Thread._bootstrap(). The rest is a list of changes to its memory, and of
 * samples, each of which is read only after the changes that follow it.
 */
#include "pages.h"
#include "runtime/python/layout.h"
#include "runtime/runtime.h"
#include "walk.h"

#define BASE 0x100000
#define TEXT 0x1000
#define TID 7
#define MAX_SAMPLES 4
#define NAME "_bootstrap"
#define FRAME_NAME NAME " (threading.py)"

/* Each part has 512 bytes of the memory. */
enum part {
	RUNTIME = BASE,
	INTERPRETER = RUNTIME + 512,
	STATE = INTERPRETER + 512,
	PTHREAD = STATE + 512,
	BLOCK = PTHREAD + 512,
	FRAME = BLOCK + 512,
	CODE = FRAME + 512,
	TYPES = CODE + 512,
	THREAD = TYPES + 512,
	KEYS = THREAD + 512,
	STRINGS = KEYS + 512,
	STACK = STRINGS + 512,
	VERSION = STACK + 512,
	END = BASE + 2 * PAGE_BYTES
};

#define CFRAME (STACK + 64)
#define ENTRY_FRAME (STACK + 128)
#define LOCK (THREAD + 384)
#define FUTEX (KEYS + 384)

static u8 memory[END - BASE];
static struct kc_chain_spec chain;
static struct kc_py_vm vm;
static bool has_right_frame;

static void set(u64 address, u64 word)
{
	memcpy(memory + (address - BASE), &word, sizeof(word));
}

static u64 set_text(u64 address, const char *text)
{
	memcpy(memory + (address - BASE), text, strlen(text) + 1);
	return address;
}

static u64 set_string(u64 index, const char *text)
{
	u64 object = STRINGS + 96 * index, body = object + vm.header;

	set(body, strlen(text));
	set(body + 8, index + 1);
	set(body + 16, 0x19 << vm.layout.string_kind);
	set_text(body + vm.layout.ascii_data, text);
	return object;
}

static void set_type(u64 object, u64 type, const char *name)
{
	set(object, 1);
	set(object + 12, 1);
	set(object + vm.header - 8, type);
	set(type + vm.header + 8, set_text(type + 64, name));
}

/* The Thread has a dict, in which "_name" and "_native_id" are one object. */
static void build_thread(void)
{
	bool is_old = vm.layout.attributes == KC_PY_AT_DICT_OFFSET;
	u64 thread = THREAD + 32, dict = THREAD + 128;
	u64 entry = KEYS + (is_old ? 48 : 40), value = set_string(2, "worker");

	set(FRAME + vm.layout.frame.locals, thread);
	set(thread + vm.header - 8, TYPES + 128);
	set(TYPES + 128 + vm.header + 272, -24);
	set(thread - (vm.layout.free_threaded ? 8 : 24), dict);
	set(dict + vm.header + 16, KEYS);
	set(KEYS + 8, is_old ? 8 : 3 << 8);
	set(KEYS + (is_old ? 32 : 24), 2);
	set(entry + 8, set_string(3, "_name"));
	set(entry + 16, value);
	set(entry + 32, set_string(4, "_native_id"));
	set(entry + 40, value);
	set(value + vm.header + 8, TID);
}

static void build(void)
{
	const struct kc_py_layout *at = &vm.layout;

	set(RUNTIME + at->runtime.interpreters, INTERPRETER);
	set(INTERPRETER + at->interpreter.threads, STATE);
	set(INTERPRETER + at->interpreter.gil, RUNTIME + 352);
	set(STATE + KC_PY_STATE_INTERPRETER, INTERPRETER);
	set(STATE + at->state.thread_id, PTHREAD);
	set(STATE + at->state.frame, at->cframe.previous ? CFRAME : FRAME);
	set(CFRAME + at->cframe.frame, FRAME);
	set(PTHREAD, PTHREAD);
	set(PTHREAD + 48, TID);
	set(PTHREAD + 128, BLOCK);
	set(BLOCK, STATE);
	set(FRAME + at->frame.code, CODE | at->tags_references);
	set(FRAME + at->frame.position,
	    at->frame.position_unit ? 0 : CODE + at->code.bytecode);
	if (at->frame.owner) {
		set(FRAME + at->frame.previous, ENTRY_FRAME);
		set(ENTRY_FRAME + at->frame.owner, KC_PY_ENTRY_OWNER);
	}
	set_type(CODE, TYPES, "code");
	set(CODE + at->code.file, set_string(0, "/threading.py"));
	set(CODE + at->code.name, set_string(1, NAME));
	set(CODE + at->code.qualified_name, set_string(1, NAME));
	set(CODE + at->code.lines, STRINGS + 96);
	set_type(LOCK, TYPES + 256, "_thread.lock");
	set(LOCK + vm.header, FUTEX);
	set(STACK + 8, LOCK);
	build_thread();
}

static struct kc_binary *make_binary(u8 minor)
{
	struct fake_elf elf __cleanup(
		fake_elf_free) = { .abi = KC_REGS_X86_64 };
	struct kc_buffer *symbols;

	fake_add_zeros(&fake_elf_add(&elf, fake_text(TEXT, 64))->contents, 64);
	symbols =
		&fake_elf_add(&elf, (struct fake_section){ .name = ".dynsym",
							   .type = SHT_DYNSYM })
			 ->contents;
	fake_elf_add_function(&elf, symbols, KC_PY_EVALUATOR, TEXT, 64);
	fake_elf_add_function(&elf, symbols, "_PyRuntime", RUNTIME, 0);
	fake_elf_add_function(&elf, symbols,
			      minor == 9  ? "PyFrame_GetCode" :
			      minor == 10 ? "PyIter_Send" :
					    "Py_Version",
			      VERSION, 0);
	return fake_elf_load(&elf);
}

static void set_release(u8 minor, bool free_threaded)
{
	memset(memory, 0, sizeof(memory));
	set(VERSION, 0x030000f0 | minor << 16);
	if (minor < 13)
		return;
	set_text(RUNTIME, "xdebugpy");
	set(RUNTIME + 16, free_threaded);
	set(RUNTIME + 40, 256);
	set(RUNTIME + 72, 8);
	set(RUNTIME + (minor == 13 ? 112 : 120), 16);
}

/* Follows the chain as the module does, but for fewer steps. */
static void follow_chain(struct kc_buffer *out)
{
	u64 slots[KC_CHAIN_SLOTS] = { [KC_SLOT_THREAD_POINTER] = PTHREAD };
	u64 last = 0, last_end = 0;

	for (u32 next = 0, left = 256; next < chain.nr_steps && left; left--) {
		struct kc_chain_step step = chain.steps[next++];
		u64 src = slots[step.src], at = src + step.offset;
		size_t section = out->size;

		if (step.op == KC_CHAIN_ADD) {
			slots[step.dst] = at;
			continue;
		}
		if (step.op > KC_CHAIN_COPY) {
			bool is_equal = src == slots[step.other];

			if (step.op == KC_CHAIN_JUMP_EQ ? is_equal : !is_equal)
				next = step.offset;
			continue;
		}
		if (!src || at - BASE > sizeof(memory) - step.size)
			return;
		if (step.op == KC_CHAIN_LOAD) {
			slots[step.dst] = 0;
			memcpy(&slots[step.dst], memory + (at - BASE),
			       step.size);
			if (at >= last && at + step.size <= last_end)
				continue;
		}
		sample_add_memory(out, at, memory + (at - BASE), step.size);
		((struct kc_section *)(out->bytes + section))->flags =
			KC_MEMORY_CHAIN;
		last = at;
		last_end = at + step.size;
	}
}

static void take_sample(struct kc_buffer *out, u64 futex)
{
	u64 regs[KC_MAX_REGS] = { [7] = STACK };
	struct kc_thread_pointer pointer = {
		{ sizeof(pointer), KC_SECTION_THREAD_POINTER, 0 }, PTHREAD
	};
	struct kc_wait wait = { .header = { sizeof(wait), KC_SECTION_WAIT },
				.syscall = { 202, { futex } } };

	sample_begin(out, 0);
	sample_add_regs(out, KC_REGS_X86_64, TEXT, regs);
	kc_buffer_add(out, &pointer, sizeof(pointer));
	kc_buffer_add(out, &wait, sizeof(wait));
	sample_add_memory(out, STACK, memory + (STACK - BASE), 512);
	follow_chain(out);
}

/* Returns whether the frame, the thread's name and the lock are all right. */
static bool read_sample(struct kc_runtimes *runtimes,
			struct kc_rule_cache *rules, struct kc_buffer *record)
{
	struct kc_sample_view view __cleanup(kc_sample_view_free) = {};
	struct kc_runtime_lock lock = {};
	static struct kc_walk walk;
	const char *name;

	has_right_frame = false;
	rules->process->time += 1000000000;
	require(kc_sample_parse(&view, kc_record_seal(record)));
	require(kc_walk_start(&walk, rules, &view));
	require(kc_runtimes_walk(runtimes, &walk) >= KC_STEP_ROOT);
	name = kc_runtimes_thread_name(runtimes, &view);
	require(kc_runtimes_lock(runtimes, &view, 0, &lock) == !!lock.class);
	return has_right_frame && name && !strcmp(name, "worker") &&
	       lock.address == FUTEX;
}

static u32 check_frame(struct kc_frame_sink *sink,
		       const struct kc_named_frame *frame)
{
	has_right_frame |= !strcmp(frame->name, FRAME_NAME);
	return 1;
}

static bool keep_chain(struct kc_runtime_host *host,
		       const struct kc_chain_spec *spec)
{
	chain = *spec;
	return true;
}

static void ignore_note(struct kc_runtime_host *host, const char *text,
			const char *remedy)
{
}

static void mutate(struct kc_reader *input, struct kc_runtimes *runtimes,
		   struct kc_rule_cache *rules, struct kc_replay_log *log)
{
	KC_BUFFER(record);

	for (int samples = 0; samples < MAX_SAMPLES; samples++) {
		u8 choice;

		take_sample(&record,
			    BASE + kc_read_u16(input) % sizeof(memory));
		while ((choice = kc_read_u8(input)) % 8) {
			u64 at = kc_read_u16(input) % (VERSION - BASE);

			if (choice % 2)
				set(BASE + at / 8 * 8,
				    BASE + kc_read_u16(input) % sizeof(memory));
			else
				memory[at] = kc_read_u8(input);
		}
		serve_pages(log, BASE, memory, sizeof(memory));
		read_sample(runtimes, rules, &record);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_reader input = kc_reader_over(data, size);
	u8 kind = kc_read_u8(&input), minor = 9 + kind % 6;
	struct kc_replay_log log = {};
	struct kc_host host = { .replay_log = &log };
	struct kc_mapping mapping = { TEXT,
				      TEXT + 64,
				      .inode = 1,
				      .path = (char[]){ "python" },
				      .binary = make_binary(minor),
				      .binary_sought = true };
	struct kc_process process = { .host = &host,
				      .mappings = { &mapping, 1, 1 } };
	struct kc_frame_sink sink = { .native = any_frame,
				      .named = check_frame };
	struct kc_runtime_host runtime_host = { ignore_note,
						.records_waits = true,
						.set_chain = keep_chain };
	struct kc_runtimes runtimes = { .env = { &process, &sink,
						 &runtime_host } };
	struct kc_rule_cache rules;
	KC_BUFFER(record);

	/* Find the file offset at which the binary's code starts. */
	while (!kc_binary_address(mapping.binary, mapping.offset, &(u64){ 0 }))
		mapping.offset++;
	kc_rule_cache_init(&rules, &process, &sink);
	set_release(minor, kind & 0x80);
	serve_pages(&log, BASE, memory, sizeof(memory));
	vm = (struct kc_py_vm){ .process = &process };
	require(!kc_py_identify(&vm, &mapping));
	build();
	serve_pages(&log, BASE, memory, sizeof(memory));
	kc_runtimes_prepare(&runtimes);
	/* Without this sample, the code is first read after the changes. */
	if (kind & 0x40) {
		take_sample(&record, FUTEX);
		require(read_sample(&runtimes, &rules, &record));
	}
	mutate(&input, &runtimes, &rules, &log);

	kc_runtimes_detach(&runtimes);
	kc_rule_cache_free(&rules);
	kc_binary_free(mapping.binary);
	free_pages(&log);
	return 0;
}
