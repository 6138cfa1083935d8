// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the Code object of an address, and decodes V8's tables of source
 * positions, of inlined functions, and of the bytecodes in baseline code.
 */
#include "runtime/v8/code.h"

#include "base/reader.h"
#include "runtime/v8/maglev.h"

#define STREAM_CODE 8
#define CODE_STREAM 32
#define CODE_START 40
#define CODE_KIND_MASK 15
#define REGEXP_KIND 3
#define HEADER_ALIGNMENT 16
#define SCAN_BYTES 4096

/*
 * Offsets in a DeoptimizationData, relative to its field that points to the
 * function's SharedFunctionInfo, or to a wrapper of it. That field's own offset
 * is kc_v8_release.deopt_shared.
 */
#define DEOPT_OPTIMIZATION_ID (-8)
#define DEOPT_INLININGS 8
#define DEOPT_EXITS 16
/* The offset of the SharedFunctionInfo in a SharedFunctionInfoWrapper. */
#define WRAPPER_SHARED 8
#define MAX_INLININGS 1024

/* The bytecodes 0 and 1 are prefixes, which scale the next one's operands. */
#define PREFIXES 2

/*
 * Converts the SourcePosition @position to a site, that is a function and a
 * line, for the code at @offset. Bit 0 of @position marks a position outside
 * JavaScript. The next 30 bits are the offset in the script, and the next 16
 * the index of the inlined function. Both count from 1, so that 0 is "none".
 */
static struct kc_v8_site site_of(const struct kc_v8_code *code, u64 offset,
				 u64 position)
{
	struct kc_v8_site site = { .offset = offset };
	u32 in_script = position >> 1 & (BIT(30) - 1);
	u16 index = position >> 31;

	if (position & 1 || index >= code->functions.count)
		return site;
	site.function = index;
	if (in_script)
		site.line = kc_v8_line_at(
			code->functions.items[index].function.script,
			in_script - 1);
	return site;
}

void kc_v8_add_site(struct kc_v8_code *code, struct kc_v8_site site)
{
	const struct kc_v8_site *last =
		&code->sites.items[code->sites.count - 1];

	if (site.offset >= last->offset &&
	    (site.line != last->line || site.function != last->function))
		*kc_vec_add(&code->sites) = site;
}

static u64 read_zigzag(struct kc_reader *in)
{
	u64 value = kc_read_varint(in);

	return value >> 1 ^ -(value & 1);
}

/*
 * Adds a site to @code for each row of the SourcePositionTable @table. A row
 * has the increments of the code offset and of the SourcePosition. The sign of
 * the first increment is only a flag, and is ignored.
 */
static void add_positions(struct kc_v8_memory *memory, u64 table,
			  struct kc_v8_code *code)
{
	u64 offset = -1ULL, position = 0;
	struct kc_reader in;
	KC_BUFFER(bytes);

	kc_v8_bytes(memory, table, KC_V8_ARRAY_DATA, &bytes);
	in = kc_reader_over(bytes.bytes, bytes.size);
	while (in.left) {
		offset += kc_read_varint(&in) >> 1;
		position += read_zigzag(&in);
		if (!in.failed && offset < code->size)
			kc_v8_add_site(code, site_of(code, offset, position));
	}
	/* Without a table, nothing is known about the line. */
	if (!bytes.size)
		code->sites.items[0].line = 0;
}

static bool add_function(const struct kc_v8_reader *reader, u64 shared,
			 struct kc_v8_site call, struct kc_v8_code *code)
{
	struct kc_v8_function function;

	if (!kc_v8_function_read(reader, shared, &function))
		return false;
	if (!code->functions.count)
		*kc_vec_add(&code->sites) =
			(struct kc_v8_site){ .line = function.line };
	*kc_vec_add(&code->functions) =
		(struct kc_v8_inlined){ function, call };
	code->identity = kc_hash_mix(
		kc_hash_mix(code->identity, function.script->id),
		kc_hash_bytes(function.name, strlen(function.name)) ^
			function.line);
	return true;
}

bool kc_v8_read_bytecode(const struct kc_v8_reader *reader, u64 shared,
			 struct kc_v8_code *code)
{
	struct kc_v8_memory *memory = reader->memory;
	const struct kc_v8_release *release = memory->layout.release;
	u64 bytecode = kc_v8_bytecode_of(memory, shared);

	if (!bytecode ||
	    !add_function(reader, shared, (struct kc_v8_site){}, code))
		return false;
	code->start = bytecode - KC_V8_TAG + release->bytecodes;
	code->size = kc_v8_smi(memory, bytecode, KC_V8_ARRAY_LENGTH);
	add_positions(memory,
		      kc_v8_field(memory, bytecode,
				  release->bytecode_positions),
		      code);
	return true;
}

/*
 * Skips one bytecode and its operands in @in. Returns false if the bytecode's
 * size is not known, or if @in ends too early.
 */
static bool skip_bytecode(const struct kc_v8_layout *layout,
			  struct kc_reader *in)
{
	size_t kinds = layout->release->bytecode_kinds, scale = 0, size;
	u8 kind = kc_read_u8(in);

	if (kind < PREFIXES) {
		scale = kind + 1;
		kind = kc_read_u8(in);
	}
	size = kind < kinds ? layout->bytecode_sizes[scale * kinds + kind] : 0;
	return size && kc_read_bytes(in, size - 1);
}

/*
 * Adds the sites of the baseline code @code. Baseline code has no source
 * positions, so the lines come from @source, the bytecode that it was compiled
 * from. @table has the size of the code's prologue, and then the size of the
 * instructions for each bytecode.
 */
static void add_baseline_sites(struct kc_v8_memory *memory, u64 table,
			       const struct kc_v8_code *source,
			       struct kc_v8_code *code)
{
	u64 offset, array = source->start + KC_V8_TAG -
			    memory->layout.release->bytecodes;
	struct kc_reader sizes, in;
	KC_BUFFER(table_bytes);
	KC_BUFFER(bytecodes);
	bool ok = true;

	kc_v8_bytes(memory, table, KC_V8_ARRAY_DATA, &table_bytes);
	kc_v8_bytes(memory, array, memory->layout.release->bytecodes,
		    &bytecodes);
	sizes = kc_reader_over(table_bytes.bytes, table_bytes.size);
	in = kc_reader_over(bytecodes.bytes, bytecodes.size);
	offset = kc_read_varint(&sizes);
	while (ok && sizes.left) {
		u32 line =
			kc_v8_site_at(source, bytecodes.size - in.left)->line;

		kc_v8_add_site(code, (struct kc_v8_site){ .offset = offset,
							  .line = line });
		offset += kc_read_varint(&sizes);
		ok = skip_bytecode(&memory->layout, &in);
	}
	if (!ok || in.left) {
		code->sites.count = 1;
		code->sites.items[0].line = 0;
	}
}

static bool read_baseline(const struct kc_v8_reader *reader, u64 object,
			  u64 closure, struct kc_v8_code *code)
{
	struct kc_v8_memory *memory = reader->memory;
	u64 table = kc_v8_field(memory, object,
				memory->layout.release->code_positions);
	struct kc_v8_code source __cleanup(kc_v8_code_free) = {};
	u64 shared = kc_v8_owner_of(reader, kc_v8_bytecode_in(memory, object),
				    closure);

	if (!kc_v8_read_bytecode(reader, shared, &source))
		return false;
	*kc_vec_add(&code->functions) = source.functions.items[0];
	source.functions.count = 0;
	*kc_vec_add(&code->sites) = source.sites.items[0];
	code->identity = source.identity;
	add_baseline_sites(memory, table, &source, code);
	return true;
}

/*
 * Adds to @code the inlined functions that the DeoptimizationData @data lists.
 * Each has the SourcePosition of its call, and the index of its
 * SharedFunctionInfo among @data's literals. An index of -1 stands for @shared,
 * the function that @code was compiled for.
 */
static bool add_inlinings(const struct kc_v8_reader *reader, u64 data,
			  u64 shared, struct kc_v8_code *code)
{
	struct kc_v8_memory *memory = reader->memory;
	const struct kc_v8_release *release = memory->layout.release;
	u64 literals = kc_v8_field(memory, data, release->deopt_literals);
	struct kc_reader in;
	KC_BUFFER(bytes);

	kc_v8_bytes(memory,
		    kc_v8_field(memory, data,
				release->deopt_shared + DEOPT_INLININGS),
		    KC_V8_ARRAY_DATA, &bytes);
	in = kc_reader_over(bytes.bytes, bytes.size);
	while (in.left && code->functions.count <= MAX_INLININGS) {
		struct kc_v8_site call = site_of(code, 0, kc_read_u64(&in));
		u64 index = (u32)kc_read_u64(&in), callee = shared;

		if (index != UINT32_MAX)
			callee = kc_v8_field(memory, literals,
					     KC_V8_ARRAY_DATA +
						     index * sizeof(u64));
		if (!add_function(reader, callee & ~(u64)KC_V8_WEAK_TAG, call,
				  code))
			return false;
	}
	return !in.left;
}

static bool read_optimized(const struct kc_v8_reader *reader, u64 object,
			   bool by_maglev, struct kc_v8_code *code)
{
	struct kc_v8_memory *memory = reader->memory;
	const struct kc_v8_release *release = memory->layout.release;
	u64 data = kc_v8_field(memory, object, release->code_data);
	u64 shared = kc_v8_field(memory, data, release->deopt_shared);
	u32 exits =
		kc_v8_smi(memory, data, release->deopt_shared + DEOPT_EXITS);

	if (release->wraps_shared)
		shared = kc_v8_field(memory, shared, WRAPPER_SHARED);
	code->identity = kc_v8_field(
		memory, data, release->deopt_shared + DEOPT_OPTIMIZATION_ID);
	if (!add_function(reader, shared, (struct kc_v8_site){}, code))
		return false;
	if (by_maglev && release->operand_counts) {
		kc_v8_add_maglev_sites(reader, data, exits, code);
		return true;
	}
	if (!add_inlinings(reader, data, shared, code))
		return false;
	add_positions(memory,
		      kc_v8_field(memory, object, release->code_positions),
		      code);
	/* The exits to the deoptimizer come last, and have no positions. */
	kc_v8_add_site(code, (struct kc_v8_site){ .offset = exits });
	return true;
}

/*
 * If the tagged address @header is that of an object that holds instructions,
 * returns their Code; otherwise 0. That object is an InstructionStream or, in a
 * release without those, the Code itself.
 */
static u64 code_of_header(struct kc_v8_memory *memory, u64 header)
{
	u64 object = kc_v8_field(memory, header, STREAM_CODE);

	if (!kc_v8_is(memory, header, KC_V8_INSTRUCTION_STREAM))
		return 0;
	if (!memory->layout.release->has_instruction_stream)
		return header;
	return kc_v8_field(memory, object, CODE_STREAM) == header ? object : 0;
}

/*
 * Returns the Code that the instruction at @address belongs to, or 0. This
 * searches back, as far as @page, for an object header, which begins with two
 * pointers. The JSFunction's pointer to its Code is of no use: that changes
 * with each tier, while frames of the older code remain on the stack.
 */
static u64 find_code(struct kc_v8_memory *memory, u64 page, u64 address)
{
	u64 words[SCAN_BYTES / sizeof(u64)] = {}, object = 0;
	u64 at = address - address % HEADER_ALIGNMENT;

	for (; !object && at > page; at -= HEADER_ALIGNMENT) {
		const u64 *word = &words[at % SCAN_BYTES / sizeof(u64)];
		bool is_new = address - at < HEADER_ALIGNMENT ||
			      (at + HEADER_ALIGNMENT) % SCAN_BYTES == 0;

		if (is_new &&
		    kc_process_read(memory->process, at - at % SCAN_BYTES,
				    words, sizeof(words)))
			return 0;
		if (kc_v8_is_pointer(word[0]) && kc_v8_is_pointer(word[1]) &&
		    (word[0] | word[1]) < BIT(52))
			object = code_of_header(memory, at + KC_V8_TAG);
	}
	return object;
}

bool kc_v8_read_machine_code(const struct kc_v8_reader *reader, u64 page,
			     u64 address, u64 closure, struct kc_v8_code *code)
{
	struct kc_v8_memory *memory = reader->memory;
	const struct kc_v8_release *release = memory->layout.release;
	u64 object = find_code(memory, page, address);
	u32 kind = kc_v8_u32(memory, object, release->code_flags) &
		   CODE_KIND_MASK;

	code->size = kc_v8_u32(memory, object, release->code_size);
	code->start = release->has_instruction_stream ?
			      kc_v8_field(memory, object, CODE_START) :
			      object - KC_V8_TAG + memory->layout.instructions;
	if (!object || code->start < page ||
	    address - code->start >= code->size)
		return false;
	if (kind == release->baseline_kind) {
		code->tier = KC_V8_BASELINE;
		return read_baseline(reader, object, closure, code);
	}
	if (kind > release->baseline_kind) {
		code->tier = KC_V8_OPTIMIZED;
		return read_optimized(reader, object,
				      kind == release->baseline_kind + 1U,
				      code);
	}
	code->tier = kind == REGEXP_KIND ? KC_V8_REGEXP : KC_V8_STUB;
	*kc_vec_add(&code->sites) = (struct kc_v8_site){};
	return true;
}

void kc_v8_code_free(struct kc_v8_code *code)
{
	kc_vec_for_each(inlined, &code->functions)
		free(inlined->function.name);
	kc_vec_free(&code->functions);
	kc_vec_free(&code->sites);
}
