// SPDX-License-Identifier: GPL-2.0-only
/* Reads and caches the names, files and lines of CPython's code objects. */
#include "runtime/python/code.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtime/python/object.h"

#define MAX_FIELD_BYTES 160
#define MAX_TABLE_BYTES BIT(20)
#define MAX_CACHE_BYTES (32 * BIT(20))
#define BYTECODE_ENTRY_BYTES 64
/*
 * How long to wait before retrying a code object that could not be read. Reads
 * can fail for a while, as when the process holds its mmap_lock.
 */
#define RETRY_NS (100 * NSEC_PER_MSEC)
#define POOL_BYTES 16384
/*
 * The offsets of ob_ref_local and ob_ref_shared, an object's reference counts
 * in a free-threaded build. The lowest bits of ob_ref_shared are flags.
 */
#define LOCAL_COUNT 12
#define SHARED_COUNT 16
#define SHARED_FLAG_BITS 2

static u64 field(const u8 *fields, u32 offset)
{
	u64 word;

	memcpy(&word, fields + offset, sizeof(word));
	return word;
}

/*
 * Whether the object at @address, of which @fields is a copy, is still
 * allocated. A freed object keeps most of its fields, but the strings that they
 * point to may have been replaced. Its reference count is 0, unless pymalloc
 * has overwritten the count with a link to another free block of the same pool.
 */
static bool is_alive(const struct kc_py_vm *vm, u64 address, const u8 *fields)
{
	u64 count = field(fields, 0);

	if (vm->layout.free_threaded)
		return (u32)field(fields, LOCAL_COUNT) ||
		       field(fields, SHARED_COUNT) >> SHARED_FLAG_BITS;
	return count && count / POOL_BYTES != address / POOL_BYTES;
}

/*
 * Copies the first bytes of @frame's code object to @fields. Returns false
 * unless the object at that address is still the one that was sampled.
 */
static bool read_fields(const struct kc_py_vm *vm,
			const struct kc_py_frame *frame, u8 *fields)
{
	char type[KC_PY_TYPE_NAME_BYTES];

	return !kc_process_read(vm->process, frame->code, fields,
				vm->layout.code.lines + sizeof(u64)) &&
	       kc_py_identity_now(vm, fields) == frame->identity &&
	       is_alive(vm, frame->code, fields) &&
	       !strcmp(kc_py_type_name(vm, frame->code, type), "code");
}

static void read_code(struct kc_py_codes *codes, struct kc_py_code *code,
		      const struct kc_py_frame *frame)
{
	const struct kc_py_vm *vm = codes->vm;
	const struct kc_py_layout *layout = &vm->layout;
	u8 fields[MAX_FIELD_BYTES];
	KC_BUFFER(name);
	KC_BUFFER(file);
	KC_BUFFER(table);

	code->read_at = vm->process->time;
	if (!read_fields(vm, frame, fields) ||
	    !kc_py_string(vm, field(fields, layout->code.qualified_name),
			  &name))
		return;
	kc_py_string(vm, field(fields, layout->code.file), &file);
	if (!kc_py_bytes(vm, field(fields, layout->code.lines), MAX_TABLE_BYTES,
			 &table))
		table.size = 0;
	/* The object may have been freed during those reads. */
	if (!read_fields(vm, frame, fields))
		return;

	code->file = kc_strdup(kc_buffer_text(&file));
	code->name = kc_asprintf("%s (%s)", kc_buffer_text(&name),
				 kc_base_name(code->file));
	code->first_line = field(fields, layout->code.first_line);
	/*
	 * Hide CPython's internal shim frame that calls __init__(). Its
	 * function name and its file name are both "__init__".
	 */
	code->is_hidden = !strcmp(code->name, "__init__ (__init__)");
	kc_py_decode_lines(&code->runs, kc_reader_over(table.bytes, table.size),
			   layout->minor, code->first_line);
	codes->bytes += name.size + 2 * file.size +
			code->runs.capacity * sizeof(*code->runs.items);
}

static void free_code(void *value)
{
	struct kc_py_code *code = value;

	if (!code)
		return;
	free(code->name);
	free(code->file);
	kc_vec_free(&code->runs);
	kc_map_free(&code->bytecodes, free);
	free(code);
}

struct kc_py_code *kc_py_code_of(struct kc_py_codes *codes,
				 const struct kc_py_frame *frame)
{
	struct kc_py_code *code = kc_map_get(&codes->by_address, frame->code);

	if (likely(code && code->identity == frame->identity &&
		   (code->name ||
		    codes->vm->process->time - code->read_at < RETRY_NS)))
		return code;
	if (codes->bytes > MAX_CACHE_BYTES)
		kc_py_codes_free(codes);
	code = kc_new(struct kc_py_code);
	code->identity = frame->identity;
	codes->bytes += sizeof(*code);
	free_code(kc_map_put(&codes->by_address, frame->code, code));
	read_code(codes, code, frame);
	return code;
}

/*
 * Returns the address of the bytecode that @frame runs. In a free-threaded
 * 3.14, each thread may have its own copy.
 */
static u64 bytecode_of(struct kc_py_codes *codes, struct kc_py_code *code,
		       const struct kc_py_frame *frame)
{
	const struct kc_py_vm *vm = codes->vm;
	u64 index = frame->bytecode_index, *copy, array;

	if (!vm->layout.code.bytecodes || !index)
		return frame->code + vm->layout.code.bytecode;
	copy = kc_map_get_or_add(&code->bytecodes, index, sizeof(*copy));
	/*
	 * If @frame's position is outside the cached copy, the copy's address
	 * has not been read yet or has changed.
	 */
	if (frame->position - *copy >=
	    code->runs.items[code->runs.count - 1].start) {
		array = kc_py_word(vm, frame->code + vm->layout.code.bytecodes);
		*copy = kc_py_word(vm, array + (index + 1) * sizeof(u64));
		codes->bytes += BYTECODE_ENTRY_BYTES;
	}
	return *copy;
}

static u32 intern(struct kc_py_codes *codes, const struct kc_py_code *code,
		  u32 line)
{
	struct kc_named_frame named = { KC_FRAME_INTERPRETED, code->name,
					code->file, line, KC_LANGUAGE_PYTHON };

	return codes->sink->named(codes->sink, &named);
}

u32 kc_py_frame_id(struct kc_py_codes *codes, struct kc_py_code *code,
		   const struct kc_py_frame *frame)
{
	s64 unit = codes->vm->layout.frame.position_unit;
	s64 offset =
		unit ? (s32)frame->position * unit :
		       (s64)(frame->position - bytecode_of(codes, code, frame));
	struct kc_py_run *run = code->runs.items;

	/* A frame that has not started is one instruction before offset 0. */
	if (offset == -1 || offset == -2)
		return intern(codes, code, code->first_line);
	run += kc_count_up_to(run, code->runs.count, sizeof(*run), offset) - 1;
	if (!run->frame)
		run->frame = intern(codes, code, run->line);
	return run->frame;
}

void kc_py_codes_forget_frames(struct kc_py_codes *codes)
{
	struct kc_py_code *code;

	kc_map_for_each(code, &codes->by_address)
		kc_vec_for_each(run, &code->runs)
			run->frame = 0;
}

void kc_py_codes_free(struct kc_py_codes *codes)
{
	kc_map_free(&codes->by_address, free_code);
	codes->bytes = 0;
}
