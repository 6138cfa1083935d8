// SPDX-License-Identifier: GPL-2.0-only
/*
 * Recovers lines and inlined functions for code from Maglev, which records no
 * source positions. Each deoptimization point has a translation, which lists
 * the interpreted frames that would replace the optimized frame. So the site
 * (the function and line; see code.h) is known exactly at the calls and checks
 * that have such a point. Those instructions are called marks here, and the
 * sites of the other instructions are inferred from them.
 */
#include "runtime/v8/maglev.h"

#include "base/reader.h"

#define SAFEPOINT_HEADER_BYTES 16
#define MAX_SAFEPOINTS BIT(14)
#define MAX_OPERATIONS BIT(20)
#define MAX_FUNCTIONS 1024
#define MAX_CODE_BYTES BIT(20)

/*
 * Offsets in a DeoptimizationData. The array of deoptimization points begins
 * DEOPT_FIRST_POINT bytes after the SharedFunctionInfo field, whose offset
 * depends on the V8 version (kc_v8_release.deopt_shared).
 */
#define DEOPT_TRANSLATIONS 16
#define DEOPT_FIRST_POINT 40
#define POINT_BYTES 24
#define POINT_TRANSLATION 8
#define POINT_EXIT 16
#define EXIT_BYTES 4

/* In a translation, the opcodes 0 and 1 begin an interpreted frame. */
#define INTERPRETED_OPCODES 2
/* Opcodes 2 and 3 begin a builtin's frame that V8 counts as JavaScript too. */
#define JAVASCRIPT_OPCODES 4

struct operation {
	u8 opcode;
	u32 operands[3]; /* the first few */
};

/*
 * The state of reading one translation. To save space, a translation may have a
 * match: an opcode that says that the next few operations equal those at the
 * same places in an earlier translation, the basis. @matches is how many of
 * those operations are left.
 */
struct translation {
	const char *operand_counts;
	struct kc_reader own, basis;
	u32 matches;
};

struct source {
	u64 shared;
	struct kc_v8_code bytecode;
};

struct loop {
	u64 start, end;
};

struct decoder {
	const struct kc_v8_reader *reader;
	struct kc_v8_code *code;
	u64 data, literals;
	/* The sites that are known exactly, each for one instruction. */
	KC_VEC(struct kc_v8_site) marks;
	KC_VEC(struct loop) loops;
	struct kc_buffer translations;
	KC_VEC(struct source) sources;
	s32 fuel;
};

static struct operation read_operation(const char *counts, struct kc_reader *in)
{
	struct operation operation = { .opcode = kc_read_u8(in) };
	size_t count = operation.opcode < strlen(counts) ?
			       counts[operation.opcode] - '0' :
			       0;

	for (size_t i = 0; i < count; i++) {
		u32 operand = kc_read_varint(in);

		if (i < ARRAY_SIZE(operation.operands))
			operation.operands[i] = operand;
	}
	return operation;
}

/*
 * Returns the next operation of @in, from the basis if a match covers it. A
 * match is encoded in one of two ways: as the highest opcode, with the length
 * as its operand, or as a byte above all opcodes, which is the number of
 * opcodes plus the length.
 */
static struct operation next_operation(struct translation *in)
{
	const char *counts = in->operand_counts;
	struct operation matched = read_operation(counts, &in->basis), own;
	u8 opcodes = strlen(counts);

	if (!in->matches) {
		own = read_operation(counts, &in->own);
		if (own.opcode < opcodes - 1)
			return own;
		in->matches = own.opcode < opcodes ? own.operands[0] :
						     (u32)own.opcode - opcodes;
	}
	in->matches--;
	in->own.failed |= in->basis.failed;
	return matched;
}

static struct kc_reader translation_at(const struct decoder *decoder, u64 index)
{
	struct kc_reader in = kc_reader_over(decoder->translations.bytes,
					     decoder->translations.size);

	kc_read_bytes(&in, index);
	return in;
}

static const struct kc_v8_code *bytecode_of(struct decoder *decoder,
					    u32 literal)
{
	u64 shared = kc_v8_field(decoder->reader->memory, decoder->literals,
				 KC_V8_ARRAY_DATA + literal * sizeof(u64)) &
		     ~(u64)KC_V8_WEAK_TAG;
	struct source *source;

	kc_vec_for_each(known, &decoder->sources)
		if (known->shared == shared)
			return known->bytecode.size ? &known->bytecode : NULL;
	if (decoder->sources.count == MAX_FUNCTIONS)
		return NULL;
	source = kc_vec_add(&decoder->sources);
	*source = (struct source){ .shared = shared };
	kc_v8_read_bytecode(decoder->reader, shared, &source->bytecode);
	return source->bytecode.size ? &source->bytecode : NULL;
}

/*
 * Returns the index in @code->functions of @callee as inlined at @call, and
 * adds it if it is new. Returns 0 if there are too many functions.
 */
static u32 inlined_index(struct kc_v8_code *code, struct kc_v8_site call,
			 struct kc_v8_function callee)
{
	for (u32 i = 1; i < code->functions.count; i++) {
		const struct kc_v8_inlined *known = &code->functions.items[i];

		if (known->call.function == call.function &&
		    known->call.line == call.line &&
		    known->function.script == callee.script &&
		    known->function.line == callee.line &&
		    !strcmp(known->function.name, callee.name))
			return i;
	}
	if (code->functions.count == MAX_FUNCTIONS)
		return 0;
	callee.name = kc_strdup(callee.name);
	*kc_vec_add(&code->functions) = (struct kc_v8_inlined){ callee, call };
	return code->functions.count - 1;
}

/*
 * Moves @site into the interpreted frame that the operation @frame begins.
 * Unless @is_outermost, that frame's function is inlined at the old @site.
 * Returns false if the function cannot be read or added.
 *
 * The first two operands are the frame's bytecode offset, and the index of its
 * function among the literals. The lowest bit of each is its sign.
 */
static bool enter_frame(struct decoder *decoder, const struct operation *frame,
			bool is_outermost, struct kc_v8_site *site)
{
	const struct kc_v8_code *bytecode =
		bytecode_of(decoder, frame->operands[1] >> 1);
	u32 offset = frame->operands[0] & 1 ? 0 : frame->operands[0] >> 1;

	if (!bytecode)
		return false;
	if (!is_outermost)
		site->function =
			inlined_index(decoder->code, *site,
				      bytecode->functions.items[0].function);
	site->line = kc_v8_site_at(bytecode, offset)->line;
	return is_outermost || site->function;
}

/*
 * Returns the site of the innermost frame in the translation at the byte offset
 * @index, or a zeroed site on failure. A translation begins with the distance
 * back to its basis, its number of frames, and how many of those are JavaScript
 * frames. The frames follow, the outermost first.
 */
static struct kc_v8_site site_of(struct decoder *decoder, u32 index)
{
	const struct kc_v8_layout *layout = &decoder->reader->memory->layout;
	struct translation in = { .operand_counts =
					  layout->release->operand_counts,
				  .own = translation_at(decoder, index) };
	struct operation operation = read_operation(in.operand_counts, &in.own);
	u32 left = operation.operands[2] >> 1;
	struct kc_v8_site site = {};
	bool is_outermost = true;

	in.basis = translation_at(decoder, index - operation.operands[0]);
	read_operation(in.operand_counts, &in.basis);
	while (left) {
		operation = next_operation(&in);
		if (in.own.failed || --decoder->fuel < 0)
			return (struct kc_v8_site){};
		left -= operation.opcode < JAVASCRIPT_OPCODES;
		if (operation.opcode >= INTERPRETED_OPCODES)
			continue;
		decoder->fuel -= (s32)decoder->code->functions.count / 16;
		if (!enter_frame(decoder, &operation, is_outermost, &site))
			return (struct kc_v8_site){};
		is_outermost = false;
	}
	return site;
}

static s32 point_field(struct decoder *decoder, u64 point, u64 field)
{
	struct kc_v8_memory *memory = decoder->reader->memory;

	return kc_v8_smi(memory, decoder->data,
			 memory->layout.release->deopt_shared +
				 DEOPT_FIRST_POINT + point * POINT_BYTES +
				 field);
}

static void mark(struct decoder *decoder, u64 offset, u64 point)
{
	struct kc_v8_site site = site_of(
		decoder, point_field(decoder, point, POINT_TRANSLATION));

	site.offset = offset;
	*kc_vec_add(&decoder->marks) = site;
}

/*
 * Marks each call that has a deoptimization point, from the safepoint table
 * that follows the instructions. The table's header gives the widths of a row's
 * fields. The first two fields are the offset of a return address, and the
 * index of its deoptimization point plus 1, or 0 for none.
 */
static void mark_calls(struct decoder *decoder)
{
	struct kc_v8_memory *memory = decoder->reader->memory;
	struct kc_v8_code *code = decoder->code;
	u64 table = code->start + code->size;
	u32 header[SAFEPOINT_HEADER_BYTES / sizeof(u32)] = {};
	const u32 *fields = &header[memory->layout.release->safepoint_count];
	size_t pc_size, point_size, row_size, size;
	struct kc_reader in;
	KC_BUFFER(rows);

	kc_process_read(memory->process, table, header, sizeof(header));
	pc_size = kc_field(fields[1], 4, 3);
	point_size = kc_field(fields[1], 7, 3);
	row_size = 2 * pc_size + point_size + 1 + kc_field(fields[1], 1, 3);
	size = fields[0] * row_size;
	if (!(fields[1] & 1) || !size || fields[0] > MAX_SAFEPOINTS ||
	    kc_process_read(memory->process, table + sizeof(header),
			    kc_buffer_extend(&rows, size), size))
		return;
	for (in = kc_reader_over(rows.bytes, size); in.left;) {
		u64 pc = kc_read_uint(&in, pc_size);
		u64 point = kc_read_uint(&in, point_size);

		kc_read_bytes(&in, row_size - pc_size - point_size);
		if (point && pc)
			mark(decoder, pc - 1, point - 1);
	}
}

/*
 * Marks the checks, the conditional branches to a deoptimization exit. No table
 * lists them, so the instructions are searched. The exits begin at the offset
 * @exits, and are in the order of their deoptimization points. Also marks each
 * return, which always belongs to the outermost function, and records each
 * backward jump as a loop.
 */
static void mark_checks(struct decoder *decoder, u32 exits)
{
	struct kc_v8_memory *memory = decoder->reader->memory;
	KC_BUFFER(bytes);

	if (!exits || exits > MAX_CODE_BYTES ||
	    kc_process_read(memory->process, decoder->code->start,
			    kc_buffer_extend(&bytes, exits), exits))
		return;
	for (u64 at = 0; at < exits;) {
		struct kc_reader in =
			kc_reader_over(bytes.bytes + at, exits - at);
		struct kc_insn insn = {};
		u64 target, point;

		memory->isa->decode(&in, &insn);
		target = at + insn.distance;
		point = (target - exits) / EXIT_BYTES;
		if (insn.flow == KC_FLOW_RETURN)
			*kc_vec_add(&decoder->marks) =
				(struct kc_v8_site){ .offset = at };
		else if (insn.flow == KC_FLOW_JUMP && target < at)
			*kc_vec_add(&decoder->loops) =
				(struct loop){ target, at };
		else if (insn.flow == KC_FLOW_BRANCH && target >= exits &&
			 target < decoder->code->size &&
			 (u32)point_field(decoder, point, POINT_EXIT) == target)
			mark(decoder, at, point);
		at += insn.length ?: 1;
	}
}

/*
 * Finds the lowest common ancestor of @first and @second in the tree of inlined
 * functions. Returns @first if it lies directly in that ancestor, and otherwise
 * the ancestor's call site that leads to @first.
 */
static struct kc_v8_site common_site(const struct kc_v8_code *code,
				     struct kc_v8_site first,
				     struct kc_v8_site second)
{
	while (first.function != second.function) {
		struct kc_v8_site *inner =
			first.function > second.function ? &first : &second;

		*inner = code->functions.items[inner->function].call;
	}
	return first;
}

/*
 * If all marks in a loop lie within one inlined function, marks both ends of
 * the loop as that function's too. Otherwise the loop's instructions before its
 * first mark and after its last could be attributed to the caller.
 */
static void mark_loops(struct decoder *decoder)
{
	size_t count = decoder->marks.count;

	kc_vec_sort(&decoder->marks, kc_compare_keys);
	kc_vec_for_each(loop, &decoder->loops) {
		const struct kc_v8_site *marks = decoder->marks.items;
		size_t i =
			kc_count_up_to(marks, count, sizeof(*marks), loop->end);
		struct kc_v8_site site;

		if (!i || marks[--i].offset < loop->start)
			continue;
		site = marks[i];
		while (site.function && i-- && marks[i].offset >= loop->start) {
			if (--decoder->fuel < 0)
				return;
			site = common_site(decoder->code, site, marks[i]);
		}
		if (!site.function)
			continue;
		site.offset = loop->start;
		*kc_vec_add(&decoder->marks) = site;
		site.offset = loop->end;
		*kc_vec_add(&decoder->marks) = site;
	}
}

/*
 * Turns the marks into the code's sites. The instructions of an inlined
 * function are contiguous. So the instructions between two marks belong to the
 * innermost function that contains both marks.
 */
static void add_sites(struct decoder *decoder, u32 exits)
{
	*kc_vec_add(&decoder->marks) = (struct kc_v8_site){ .offset = exits };
	kc_vec_sort(&decoder->marks, kc_compare_keys);
	for (size_t i = 0; i < decoder->marks.count; i++) {
		const struct kc_v8_site *marks = &decoder->marks.items[i];
		struct kc_v8_site between;

		kc_v8_add_site(decoder->code, marks[0]);
		if (i + 1 == decoder->marks.count)
			break;
		between = common_site(decoder->code, marks[0], marks[1]);
		between.offset = marks[0].offset + 1;
		kc_v8_add_site(decoder->code, between);
	}
}

void kc_v8_add_maglev_sites(const struct kc_v8_reader *reader, u64 data,
			    u32 exits, struct kc_v8_code *code)
{
	struct kc_v8_memory *memory = reader->memory;
	const struct kc_v8_release *release = memory->layout.release;
	struct decoder decoder = {
		.reader = reader,
		.code = code,
		.data = data,
		.literals = kc_v8_field(memory, data, release->deopt_literals),
		.fuel = MAX_OPERATIONS
	};

	kc_v8_bytes(memory, kc_v8_field(memory, data, DEOPT_TRANSLATIONS),
		    KC_V8_ARRAY_DATA, &decoder.translations);
	mark_calls(&decoder);
	mark_checks(&decoder, exits);
	mark_loops(&decoder);
	add_sites(&decoder, exits);
	kc_vec_free(&decoder.loops);
	kc_vec_free(&decoder.marks);
	kc_vec_for_each(source, &decoder.sources)
		kc_v8_code_free(&source->bytecode);
	kc_vec_free(&decoder.sources);
	kc_buffer_free(&decoder.translations);
}
