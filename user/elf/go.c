// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads function names, frame sizes and source lines from the pclntab, the
 * table that Go keeps for its own tracebacks. Frame sizes (pcsp), files and
 * lines are each in a pc-value table, which is a list of steps: each step
 * changes the value, and covers the next range of code.
 */
#include "elf/go.h"

#include "base/memory.h"
#include "base/text.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_NAME_BYTES 65536
#define MAX_STEPS 65536

/*
 * Field offsets in a function's record, runtime._func. Go 1.20 added a line
 * number before the flags.
 */
#define NAME_FIELD 4
#define SP_STEPS_FIELD 16
#define FILE_STEPS_FIELD 20
#define LINE_STEPS_FIELD 24
#define PCDATA_COUNT_FIELD 28
#define UNIT_FIELD 32
#define FLAGS_FIELD_1_18 37
#define FLAGS_FIELD_1_20 41
#define IS_TOP_FRAME BIT(0)
#define WRITES_SP BIT(1)
/*
 * A runtime._func ends with the count of its funcdata, this many bytes after
 * the flags. Then come two arrays of u32: the offsets of more pc-value tables
 * (pcdata), and the offsets of other data (funcdata).
 */
#define FLAGS_TO_FUNCDATA_COUNT 2
/* Indexes into the arrays of pcdata and funcdata. */
#define PCDATA_INLINED_CALL 2
#define FUNCDATA_INLINE_TREE 3

enum {
	X86_FP = 6,
	X86_SP,
	X86_PC = 16
};
enum {
	ARM_LR = 30,
	ARM_SP,
	ARM_PC
};

struct function {
	u64 start;
	const char *name;
	u8 flags;
	struct kc_reader record, steps;
};

static struct kc_reader from(struct kc_reader in, u64 offset)
{
	kc_read_bytes(&in, offset);
	return in;
}

bool kc_go_parse(struct kc_go_table *table, const u8 *bytes, size_t size)
{
	const struct kc_reader all = kc_reader_over(bytes, size);
	struct kc_reader in = all;
	u32 magic = kc_read_u32(&in);
	u16 padding = kc_read_u16(&in);
	u8 code_unit = kc_read_u8(&in), pointer_bytes = kc_read_u8(&in);
	u64 count = kc_read_u64(&in);
	struct kc_go_table parsed = {
		.count = count,
		.code_unit = code_unit,
		.before_1_20 = magic == MAGIC_1_18,
		.flags_field = magic == MAGIC_1_18 ? FLAGS_FIELD_1_18 :
						     FLAGS_FIELD_1_20,
	};

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding ||
	    (code_unit != 1 && code_unit != 4) || pointer_bytes != sizeof(u64))
		return false;
	kc_read_bytes(&in, 2 * sizeof(u64)); /* skip nfiles and textStart */
	parsed.names = from(all, kc_read_u64(&in));
	parsed.units = from(all, kc_read_u64(&in));
	parsed.files = from(all, kc_read_u64(&in));
	parsed.steps = from(all, kc_read_u64(&in));
	parsed.functions = from(all, kc_read_u64(&in));
	if (in.failed || !parsed.names.left || !parsed.steps.left || !count ||
	    count >= min(parsed.functions.left / sizeof(u64),
			 (size_t)UINT32_MAX))
		return false;
	*table = parsed;
	return true;
}

/*
 * The function table has two u32 for each function: the offset of its code, and
 * the offset of its runtime._func record.
 */
static u64 start_of(const struct kc_go_table *table, u64 index)
{
	return table->text + kc_u32_at(table->functions, index * sizeof(u64));
}

static bool read_function(const struct kc_go_table *table, u64 index,
			  struct function *function)
{
	struct kc_reader record = from(
		table->functions,
		kc_u32_at(table->functions, index * sizeof(u64) + sizeof(u32)));
	struct kc_reader name =
		from(table->names, kc_u32_at(record, NAME_FIELD));
	u32 steps = kc_u32_at(record, SP_STEPS_FIELD);
	struct kc_reader flags = from(record, table->flags_field);

	*function = (struct function){ start_of(table, index),
				       (const char *)name.next,
				       kc_read_u8(&flags), record,
				       from(table->steps, steps) };
	/*
	 * @steps is the offset of the function's pcsp table. It is 0 for a C
	 * function that Go's linker has included, which has no such table.
	 */
	return steps && !flags.failed && name.left && name.next[0] &&
	       kc_read_string(&name, MAX_NAME_BYTES);
}

/*
 * Decodes @function->steps up to @address. Each step holds a change of a value,
 * and the length of the code that has the new value. For the pcsp table, the
 * value is the frame size. Stores the value in @size, and returns the address
 * at which the code of the last decoded step ends.
 */
static u64 follow_steps(const struct kc_go_table *table,
			struct function *function, u64 address, s32 *size)
{
	struct kc_reader *in = &function->steps;
	u64 end = function->start;

	*size = -1;
	for (int i = 0; i < MAX_STEPS && end <= address; i++) {
		u32 zigzag = kc_read_varint(in);
		u64 length = (u64)(u32)kc_read_varint(in) * table->code_unit;

		if ((i && !zigzag) || !length || in->failed)
			break;
		*size = (u32)*size + (zigzag >> 1 ^ -(zigzag & 1));
		end += length;
	}
	return end;
}

bool kc_go_symbol(const struct kc_go_table *table, u32 index,
		  struct kc_symbol *symbol, s64 *fuel)
{
	u64 next = start_of(table, index + 1);
	struct function function;
	s32 size;

	if (!read_function(table, index, &function) || next <= function.start)
		return false;
	*fuel -= function.steps.left + strlen(function.name);
	*symbol = (struct kc_symbol){
		.start = function.start,
		.end = min(follow_steps(table, &function, next - 1, &size),
			   next),
		.name = function.name,
	};
	*fuel += function.steps.left;
	return symbol->end > symbol->start;
}

static bool find_function(const struct kc_go_table *table, u64 address,
			  struct function *function)
{
	u64 low = 0, high = table->count;

	while (low < high) {
		u64 middle = (low + high) / 2;

		if (start_of(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < start_of(table, low) &&
	       read_function(table, low - 1, function);
}

/* The value at @address in the pc-value table at @offset; negative if none. */
static s32 value_at(const struct kc_go_table *table, struct function function,
		    u32 offset, u64 address)
{
	s32 value;

	function.steps = from(table->steps, offset);
	return offset && follow_steps(table, &function, address, &value) >
				       address ?
		       value :
		       -1;
}

static const char *string_at(struct kc_reader strings, u32 offset)
{
	strings = from(strings, offset);
	return kc_read_string(&strings, MAX_NAME_BYTES) ?: "";
}

const char *kc_go_name(const struct kc_go_table *table, u32 offset)
{
	return string_at(table->names, offset);
}

/*
 * Sets @position->inlined_call and @position->inline_tree for @address. An
 * inline tree is Go's array of the calls that were inlined into one function.
 */
static void find_inlined_call(const struct kc_go_table *table,
			      const struct function *function, u64 address,
			      struct kc_go_position *position)
{
	u64 pcdata = kc_u32_at(function->record, PCDATA_COUNT_FIELD);
	struct kc_reader in = from(
		function->record, table->flags_field + FLAGS_TO_FUNCDATA_COUNT);
	u8 funcdata = kc_read_u8(&in);

	position->inlined_call = -1;
	if (pcdata <= PCDATA_INLINED_CALL || funcdata <= FUNCDATA_INLINE_TREE)
		return;
	position->inlined_call = value_at(
		table, *function,
		kc_u32_at(in, PCDATA_INLINED_CALL * sizeof(u32)), address);
	position->inline_tree =
		kc_u32_at(in, (pcdata + FUNCDATA_INLINE_TREE) * sizeof(u32));
}

bool kc_go_position(const struct kc_go_table *table, u64 address,
		    struct kc_go_position *position)
{
	struct function function;
	s32 file, line;
	u64 index;

	if (!find_function(table, address, &function))
		return false;
	file = value_at(table, function,
			kc_u32_at(function.record, FILE_STEPS_FIELD), address);
	line = value_at(table, function,
			kc_u32_at(function.record, LINE_STEPS_FIELD), address);
	index = (u64)kc_u32_at(function.record, UNIT_FIELD) + (u32)file;
	if (file < 0 || line < 0 || index >= table->units.left / sizeof(u32))
		return false;
	*position = (struct kc_go_position){
		.start = function.start,
		.file = string_at(table->files,
				  kc_u32_at(table->units, index * sizeof(u32))),
		.line = line,
	};
	find_inlined_call(table, &function, address, position);
	return true;
}

enum kc_go_switch kc_go_switch_of(const char *function)
{
	static const struct {
		const char *name;
		enum kc_go_switch kind;
	} known[] = {
		{ "runtime.systemstack", KC_GO_SYSTEMSTACK },
		{ "runtime.morestack", KC_GO_MORESTACK },
		{ "runtime.morestack_noctxt", KC_GO_MORESTACK },
		{ "runtime.mcall", KC_GO_MCALL },
		{ "gogo", KC_GO_GOGO },
		{ "runtime.asmcgocall", KC_GO_CGO_CALL },
		{ "runtime.cgocallback", KC_GO_CGO_CALLBACK },
		{ "runtime.nanotime1", KC_GO_VDSO },
		{ "runtime.walltime", KC_GO_VDSO },
		{ "runtime.vgetrandom1", KC_GO_VDSO },
		{ "time.now", KC_GO_VDSO },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(function, known[i].name))
			return known[i].kind;
	return KC_GO_NO_SWITCH;
}

/*
 * Whether the pcsp table fails to lead to @function's caller, so that its
 * instructions must be analyzed. Some assembly, such as a cipher's, writes sp
 * to align its frame. A signal handler returns to a trampoline. And on arm64,
 * crosscall2 saves lr where C code does, and not in its frame's lowest word.
 */
static bool needs_analysis(const struct kc_go_table *table,
			   const struct function *function)
{
	if (table->code_unit != 1 && !strcmp(function->name, "crosscall2"))
		return true;
	return (function->flags & WRITES_SP &&
		!(function->flags & IS_TOP_FRAME) &&
		!kc_go_switch_of(function->name)) ||
	       kc_starts_with(function->name, "runtime.sigreturn");
}

static void add_saved(struct kc_cfi_row *row, u8 reg, s32 offset)
{
	row->rules[row->count++] = (struct kc_cfi_rule){ .how = KC_CFI_OFFSET,
							 .reg = reg,
							 .offset = offset };
}

static void describe_x86_64(struct kc_cfi_row *row, s32 size)
{
	row->cfa.base = X86_SP;
	row->cfa.offset = size + 8;
	row->return_reg = X86_PC;
	add_saved(row, X86_PC, -8);
}

/*
 * Fills in @row for a frame of @size bytes. On arm64, a Go frame saves lr in
 * its lowest word. For an asynchronous preemption, the signal handler first
 * pushes the interrupted code's lr, in 16 more bytes.
 */
static void describe_arm64(struct kc_cfi_row *row, s32 size)
{
	row->cfa.base = ARM_SP;
	row->cfa.offset = size + (row->signal_frame ? 16 : 0);
	row->return_reg = row->signal_frame ? ARM_PC : ARM_LR;
	if (row->signal_frame)
		add_saved(row, ARM_LR, -16);
	if (size)
		add_saved(row, row->return_reg, -row->cfa.offset);
	else if (row->signal_frame)
		row->rules[row->count++] = (struct kc_cfi_rule){
			.how = KC_CFI_REGISTER, .reg = ARM_PC, .base = ARM_LR
		};
}

struct kc_cfi_row *kc_go_row(const struct kc_go_table *table, u64 address)
{
	struct function function;
	struct kc_cfi_row *row;
	s32 size;

	if (!find_function(table, address, &function) ||
	    follow_steps(table, &function, address, &size) <= address ||
	    size < 0 || size > INT32_MAX / 2 ||
	    needs_analysis(table, &function))
		return NULL;
	row = kc_calloc(1, sizeof(*row) + 2 * sizeof(*row->rules));
	row->cfa.how = KC_CFI_REGISTER;
	/*
	 * Go's own tracebacks end at its signal handler, sigtramp, but kcollect
	 * continues into the interrupted code.
	 */
	row->outermost = function.flags & (IS_TOP_FRAME | WRITES_SP) &&
			 strcmp(function.name, "runtime.sigtramp") != 0;
	row->switches_stacks = row->outermost &&
			       !(function.flags & IS_TOP_FRAME);
	/*
	 * Go's signal handler fakes a call to asyncPreempt from the interrupted
	 * code, so the frame of asyncPreempt acts as a signal frame.
	 */
	row->signal_frame = !strcmp(function.name, "runtime.asyncPreempt");
	if (table->code_unit == 1)
		describe_x86_64(row, size);
	else
		describe_arm64(row, size);
	/*
	 * Go frames are unwound without rbp, but C code that calls Go may need
	 * it. Such calls go through crosscall2, so say where that function
	 * saves rbp.
	 */
	if (table->code_unit == 1 && size &&
	    !strcmp(function.name, "crosscall2"))
		add_saved(row, X86_FP, -16);
	return row;
}
