// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies a thread's Python frames into each of its samples, by a pointer chain:
 * a short list of loads and copies that the kernel module runs when it takes a
 * sample (runtime/chain.h).
 *
 * kc_py_build_chain() builds the chain, and kc_py_read_capture() follows the
 * same pointers through the memory that the chain has copied. The two functions
 * must read the same fields in the same order.
 */
#include "runtime/python/capture.h"

#include "base/reader.h"
#include "runtime/python/object.h"

#define WORD sizeof(u64)
/* The offset of a str's hash, counted from the end of its PyObject header. */
#define STRING_HASH 8
#define MAX_STATES_TRIED 16
#define MAX_PTHREAD_BYTES 4096
#define BLOCK_BYTES 512
/* arm64's first thread-local variables lie this near the thread pointer. */
#define MAX_TLS_DISTANCE 256

/*
 * Offsets in each C library's struct pthread: of the thread's id, and of the
 * pointers to the blocks that hold the values of pthread_setspecific().
 */
static const struct c_library {
	u16 tid;
	u16 blocks, block_count; /* an array of pointers to blocks */
} musl_x86_64 = { 48, 128, 1 }, glibc_x86_64 = { 720, 1296, 32 },
  glibc_arm64 = { 208, 784, 32 };

/* The chain's variables. */
enum slot {
	STATE = KC_SLOT_FIRST_FREE,
	FRAME,
	CODE,
	LAST_CODE,
	ENTRY_OWNER,
	SCRATCH,
	GIL,
};

/*
 * Sets @root->pthread to the offset of the struct pthread at @pthread from its
 * thread's thread pointer. Returns false if the thread pointer is not found.
 *
 * On x86-64 the two addresses are equal, and the struct's first word points at
 * the struct itself. On arm64 the thread pointer lies just past the struct,
 * whose size varies. So search for the word that the thread pointer points at.
 * That word is a pointer to the DTV, the table of TLS blocks, and the first TLS
 * block lies shortly after the word.
 */
static bool find_thread_pointer(const struct kc_py_vm *vm, u64 pthread,
				struct kc_py_root *root)
{
	root->pthread = 0;
	if (kc_py_word(vm, pthread) == pthread)
		return true;
	for (u64 at = pthread; at - pthread < MAX_PTHREAD_BYTES; at += 16) {
		u64 table = kc_py_word(vm, at);

		root->pthread = pthread - at;
		if (table && table - pthread > at - pthread &&
		    kc_py_word(vm, table + 16) - at - 1 < MAX_TLS_DISTANCE)
			return true;
	}
	return false;
}

/*
 * Searches the pthread_setspecific() values of @pthread for the PyThreadState
 * @state, assuming the offsets of @library. If @state is found, returns true
 * with @root->tid, @root->block and @root->state set. An extension module may
 * store the same pointer under a key of its own. The first match is taken to be
 * CPython's, since CPython creates its key before any module can.
 */
static bool find_state(const struct kc_py_vm *vm, u64 pthread, u64 state,
		       const struct c_library *library, struct kc_py_root *root)
{
	u64 values[BLOCK_BYTES / WORD];

	root->tid = library->tid;
	for (u32 i = 0; i < library->block_count; i++) {
		u64 block;

		root->block = library->blocks + i * WORD;
		block = kc_py_word(vm, pthread + root->block);
		if (!block ||
		    kc_process_read(vm->process, block, values, sizeof(values)))
			continue;
		for (root->state = 0; root->state < sizeof(values);
		     root->state += WORD)
			if (values[root->state / WORD] == state)
				return true;
	}
	return false;
}

/* glibc's first block lies just before the array of pointers to blocks. */
static bool is_glibc(const struct kc_py_vm *vm, u64 pthread,
		     const struct c_library *glibc)
{
	u64 blocks = pthread + glibc->blocks;

	return kc_py_word(vm, blocks) == blocks - BLOCK_BYTES;
}

/*
 * Returns the C library that @pthread belongs to, or NULL. Trying each
 * library's offsets in turn could give a false match: at the offset of one
 * library's block pointer, another library may keep a pointer to a
 * PyThreadState. That state would pass for a block of values, since it points
 * at the neighbouring states in its list.
 */
static const struct c_library *library_of(const struct kc_py_vm *vm,
					  u64 pthread)
{
	if (!pthread)
		return NULL;
	if (kc_py_word(vm, pthread) != pthread)
		return is_glibc(vm, pthread, &glibc_arm64) ? &glibc_arm64 :
							     NULL;
	return is_glibc(vm, pthread, &glibc_x86_64) ? &glibc_x86_64 :
						      &musl_x86_64;
}

/*
 * Tries the interpreter's PyThreadStates in turn, until one is found among the
 * pthread_setspecific() values of its thread. That fails for a thread that has
 * not started yet, whose state still has its creator's thread_id. It also fails
 * if a state is freed while it is being read, so on reaching the end of the
 * list, the search starts again from the head.
 */
bool kc_py_find_root(const struct kc_py_vm *vm, struct kc_py_root *root)
{
	const struct kc_py_layout *layout = &vm->layout;
	u64 interpreter =
		kc_py_word(vm, vm->runtime + layout->runtime.interpreters);
	u64 head = interpreter + layout->interpreter.threads, state = 0;

	for (int tries = 0; interpreter && tries < MAX_STATES_TRIED; tries++) {
		const struct c_library *library;
		u64 pthread;

		state = state ?: kc_py_word(vm, head);
		if (!state)
			break;
		pthread = kc_py_word(vm, state + layout->state.thread_id);
		library = library_of(vm, pthread);
		if (library && find_state(vm, pthread, state, library, root))
			return find_thread_pointer(vm, pthread, root);
		state = kc_py_word(vm, state + KC_PY_STATE_NEXT);
	}
	return false;
}

/*
 * Adjusts @offset, of a field in the GIL's struct, for a free-threaded build,
 * in which that struct begins with one more word.
 */
static u32 gil_field(const struct kc_py_layout *layout, u32 offset)
{
	return offset + layout->free_threaded * WORD;
}

/*
 * Returns the offset and size of the fields that tell a code object from others
 * that have had its address. From 3.12 on, that is co_version. Older releases
 * lack co_version, so there the range covers the fields from the first line
 * number through the pointer to the line table. The pointers among those fields
 * are often the same in the next code object, since the allocator reuses
 * addresses. So the callers also mix in the hash of the code's name.
 */
static struct kc_user_range identifying_range(const struct kc_py_layout *layout)
{
	if (layout->code.version)
		return (struct kc_user_range){ layout->code.version,
					       sizeof(u32) };
	return (struct kc_user_range){ layout->code.first_line,
				       layout->code.lines + WORD -
					       layout->code.first_line };
}

static u64 identity_of(const u8 *bytes, size_t size, u64 name_hash)
{
	return kc_hash_mix(kc_hash_bytes(bytes, size), name_hash) | 1;
}

static u64 word_in(const u8 *bytes, u32 offset)
{
	u64 word;

	memcpy(&word, bytes + offset, sizeof(word));
	return word;
}

u64 kc_py_identity_now(const struct kc_py_vm *vm, const u8 *fields)
{
	struct kc_user_range range = identifying_range(&vm->layout);
	u64 hash = 0;

	if (!vm->layout.code.version)
		hash = kc_py_word(vm, word_in(fields, vm->layout.code.name) +
					      vm->header + STRING_HASH);
	return identity_of(fields + range.address, range.length, hash);
}

static u32 skip_if_zero(struct kc_chain_spec *chain, u8 slot)
{
	return kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, slot, KC_SLOT_ZERO, 0);
}

/*
 * Appends the steps that read the thread id of the GIL's holder. The GIL's
 * last_holder stays set after a release, so it is followed only if the field
 * "locked" is set.
 */
static void chain_gil(struct kc_chain_spec *chain, const struct kc_py_vm *vm,
		      const struct kc_py_root *root)
{
	const struct kc_py_layout *layout = &vm->layout;
	u32 skips[4];

	if (layout->runtime.gil) {
		kc_chain_constant(chain, GIL,
				  vm->runtime + layout->runtime.gil);
	} else {
		kc_chain_load(chain, GIL, STATE, KC_PY_STATE_INTERPRETER, WORD);
		kc_chain_load(chain, GIL, GIL, layout->interpreter.gil, WORD);
	}
	skips[0] = skip_if_zero(chain, GIL);
	kc_chain_copy(chain, GIL, gil_field(layout, KC_PY_GIL_HOLDER), 2 * WORD,
		      KC_SLOT_ZERO);
	kc_chain_load(chain, SCRATCH, GIL, gil_field(layout, KC_PY_GIL_LOCKED),
		      sizeof(u32));
	skips[1] = skip_if_zero(chain, SCRATCH);
	kc_chain_load(chain, SCRATCH, GIL, gil_field(layout, KC_PY_GIL_HOLDER),
		      WORD);
	skips[2] = skip_if_zero(chain, SCRATCH);
	kc_chain_load(chain, SCRATCH, SCRATCH, layout->state.thread_id, WORD);
	skips[3] = skip_if_zero(chain, SCRATCH);
	kc_chain_load(chain, SCRATCH, SCRATCH, root->tid, sizeof(u32));
	for (size_t i = 0; i < ARRAY_SIZE(skips); i++)
		kc_chain_resolve_jump(chain, skips[i]);
}

/*
 * Appends the loop that copies each frame, and the fields that identify its
 * code object. The code object is skipped for an entry frame (see
 * read_frames()), which runs no Python function, and if the frame before had
 * the same code, as in a recursion.
 */
static void chain_frames(struct kc_chain_spec *chain, const struct kc_py_vm *vm)
{
	const struct kc_py_layout *layout = &vm->layout;
	struct kc_user_range range = identifying_range(layout);
	u32 tag = layout->tags_references, loop;

	kc_chain_constant(chain, ENTRY_OWNER, KC_PY_ENTRY_OWNER);
	loop = kc_chain_copy(chain, FRAME, layout->frame.start,
			     layout->frame.end - layout->frame.start,
			     KC_SLOT_ZERO);
	kc_chain_load(chain, CODE, FRAME, layout->frame.code, WORD);
	if (layout->frame.owner)
		kc_chain_load(chain, SCRATCH, FRAME, layout->frame.owner, 1);
	kc_chain_load(chain, FRAME, FRAME, layout->frame.previous, WORD);
	if (layout->frame.owner)
		kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, SCRATCH, ENTRY_OWNER,
			      loop);
	kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, CODE, LAST_CODE, loop);
	kc_chain_add(chain, LAST_CODE, CODE, 0, KC_SLOT_ZERO, 0);
	/*
	 * The lowest bit of CODE may be set as a tag, and a chain cannot mask
	 * bits. So copy one more byte, to cover the fields in either case.
	 */
	kc_chain_copy(chain, CODE, range.address - tag, range.length + tag,
		      KC_SLOT_ZERO);
	if (!layout->code.version) {
		kc_chain_load(chain, SCRATCH, CODE, layout->code.name, WORD);
		kc_chain_load(chain, SCRATCH, SCRATCH, vm->header + STRING_HASH,
			      WORD);
	}
	kc_chain_jump(chain, KC_CHAIN_JUMP_NE, FRAME, KC_SLOT_ZERO, loop);
}

void kc_py_build_chain(struct kc_chain_spec *chain, const struct kc_py_vm *vm,
		       const struct kc_py_root *root, bool with_gil)
{
	const struct kc_py_layout *layout = &vm->layout;

	*chain = (struct kc_chain_spec){ .index = KC_CHAIN_PYTHON };
	kc_chain_load(chain, STATE, KC_SLOT_THREAD_POINTER,
		      (s64)root->pthread + root->block, WORD);
	kc_chain_load(chain, STATE, STATE, root->state, WORD);
	kc_chain_load(chain, FRAME, STATE, layout->state.frame, WORD);
	kc_chain_load(chain, SCRATCH, KC_SLOT_THREAD_POINTER,
		      (s64)root->pthread + root->tid, sizeof(u32));
	if (with_gil)
		chain_gil(chain, vm, root);
	if (layout->cframe.previous)
		kc_chain_load(chain, FRAME, FRAME, layout->cframe.frame, WORD);
	chain_frames(chain, vm);
}

/*
 * A position among the ranges of memory that pointer chains have copied into a
 * sample. The ranges are in the order of the reads, so @at only moves forward.
 */
struct replay {
	const struct kc_py_vm *vm;
	const struct kc_range *at, *end;
};

static const u8 *next_bytes(struct replay *replay, u64 address, size_t size)
{
	for (const struct kc_range *at = replay->at; at < replay->end; at++) {
		if (size > at->length ||
		    address - at->address > at->length - size)
			continue;
		replay->at = at;
		return at->bytes + (address - at->address);
	}
	return NULL;
}

/*
 * Returns the @size-byte integer that the chain read at @base + @offset, or 0
 * if the sample lacks those bytes or @base is null.
 */
static u64 next_number(struct replay *replay, u64 base, u64 offset, size_t size)
{
	const u8 *bytes = base ? next_bytes(replay, base + offset, size) : NULL;
	u64 value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static u64 next_word(struct replay *replay, u64 base, u64 offset)
{
	return next_number(replay, base, offset, WORD);
}

static void read_gil(struct kc_py_capture *capture, struct replay *replay,
		     u64 state, const struct kc_py_root *root)
{
	const struct kc_py_layout *layout = &replay->vm->layout;
	u64 gil = replay->vm->runtime + layout->runtime.gil, holder;

	if (!layout->runtime.gil)
		gil = next_word(replay,
				next_word(replay, state,
					  KC_PY_STATE_INTERPRETER),
				layout->interpreter.gil);
	capture->gil = gil;
	if (!next_number(replay, gil, gil_field(layout, KC_PY_GIL_LOCKED),
			 sizeof(u32)))
		return;
	holder = next_word(replay, gil, gil_field(layout, KC_PY_GIL_HOLDER));
	holder = next_word(replay, holder, layout->state.thread_id);
	capture->gil_holder =
		next_number(replay, holder, root->tid, sizeof(u32));
}

static u64 read_identity(struct replay *replay, u64 code)
{
	const struct kc_py_vm *vm = replay->vm;
	struct kc_user_range range = identifying_range(&vm->layout);
	const u8 *bytes =
		next_bytes(replay, code + range.address, range.length);
	u64 hash;

	if (!bytes)
		return 0;
	if (vm->layout.code.version)
		return identity_of(bytes, range.length, 0);
	hash = next_word(replay,
			 word_in(bytes, vm->layout.code.name - range.address),
			 vm->header + STRING_HASH);
	return hash ? identity_of(bytes, range.length, hash) : 0;
}

/*
 * Appends the frame at @address to @capture. @bytes is the sample's copy of
 * that frame, from the offset layout->frame.start on.
 */
static void add_frame(struct kc_py_capture *capture, struct replay *replay,
		      u64 address, const u8 *bytes)
{
	const struct kc_py_layout *layout = &replay->vm->layout;
	struct kc_py_frame *frame = kc_vec_add(&capture->frames);
	struct kc_reader in =
		kc_reader_over(bytes, layout->frame.end - layout->frame.start);
	u32 position = layout->frame.position - layout->frame.start;

	*frame = (struct kc_py_frame){
		.address = address,
		.code = word_in(bytes,
				layout->frame.code - layout->frame.start) &
			~(u64)layout->tags_references,
		.position = layout->frame.position_unit ?
				    kc_u32_at(in, position) :
				    word_in(bytes, position),
		.bytecode_index = kc_u32_at(in, layout->frame.bytecode_index),
	};
	frame->identity = capture->frames.count > 1 &&
					  frame[-1].code == frame->code ?
				  frame[-1].identity :
				  read_identity(replay, frame->code);
}

/*
 * Reads the list of frames that begins at @address into @capture.
 *
 * From 3.12 on, each call of the evaluator, _PyEval_EvalFrameDefault(), links
 * an entry frame into the list, just after the frames that the call runs. The
 * entry frame is a local variable of the evaluator. So its address becomes the
 * anchor of those frames: an address that locates their evaluator on the C
 * stack.
 */
static void read_frames(struct kc_py_capture *capture, struct replay *replay,
			u64 address)
{
	const struct kc_py_layout *layout = &replay->vm->layout;
	u32 start = layout->frame.start;
	size_t anchored = 0;

	for (size_t left = replay->end - replay->at; address && left; left--) {
		const u8 *bytes = next_bytes(replay, address + start,
					     layout->frame.end - start);

		if (!bytes)
			return;
		if (!layout->frame.owner ||
		    bytes[layout->frame.owner - start] < KC_PY_ENTRY_OWNER)
			add_frame(capture, replay, address, bytes);
		else
			while (anchored < capture->frames.count)
				capture->frames.items[anchored++].anchor =
					address;
		address = word_in(bytes, layout->frame.previous - start);
	}
	/*
	 * A generator that yields or returns is cut off from its callers while
	 * it is still the current frame. The list then lacks an entry frame.
	 */
	capture->is_whole = !address && (!layout->frame.owner ||
					 anchored == capture->frames.count);
}

/*
 * Sets the frames' anchors for 3.11, which has no entry frames. There each call
 * of the evaluator has a _PyCFrame on the C stack, which points at the
 * innermost frame that the call runs. @cframe is the thread's innermost
 * _PyCFrame.
 */
static void anchor_by_cframes(struct kc_py_capture *capture,
			      const struct kc_py_layout *layout,
			      const struct kc_sample_view *sample, u64 cframe)
{
	u64 anchor = 0, innermost;

	kc_vec_for_each(frame, &capture->frames) {
		if (kc_sample_read(sample, cframe + layout->cframe.frame,
				   &innermost, WORD) &&
		    innermost == frame->address) {
			anchor = cframe;
			if (!kc_sample_read(sample,
					    cframe + layout->cframe.previous,
					    &cframe, WORD))
				cframe = 0;
		}
		frame->anchor = anchor;
	}
}

bool kc_py_read_capture(struct kc_py_capture *capture,
			const struct kc_py_vm *vm,
			const struct kc_py_root *root, bool with_gil,
			const struct kc_sample_view *sample)
{
	const struct kc_py_layout *layout = &vm->layout;
	u64 pthread = sample->thread_pointer + root->pthread, state, top;
	struct replay replay = { .vm = vm };

	*capture = (struct kc_py_capture){ capture->frames, .is_whole = true };
	capture->frames.count = 0;
	if (!sample->chain_reads)
		return false;
	replay.end = sample->memory.items + sample->memory.count;
	replay.at = replay.end - sample->chain_reads;
	if (!next_bytes(&replay, pthread + root->block, WORD))
		return false;
	state = next_word(&replay, next_word(&replay, pthread, root->block),
			  root->state);
	top = next_word(&replay, state, layout->state.frame);
	capture->tid = next_number(&replay, pthread, root->tid, sizeof(u32));
	if (state && with_gil)
		read_gil(capture, &replay, state, root);
	capture->is_whole = false;
	read_frames(capture, &replay,
		    layout->cframe.previous ?
			    next_word(&replay, top, layout->cframe.frame) :
			    top);
	/*
	 * If the chain ended before it had loaded the pointer to the first
	 * frame, that pointer reads as 0, and the list only seems to be empty.
	 */
	if (state && !capture->frames.count &&
	    sample->head->header.flags & KC_SAMPLE_CHAIN_CUT)
		capture->is_whole = false;
	if (layout->cframe.previous && !layout->frame.owner)
		anchor_by_cframes(capture, layout, sample, top);
	return true;
}
