// SPDX-License-Identifier: GPL-2.0-only
/*
 * A table of the offsets of fields in V8's objects, for each release of V8, and
 * the code that reads the v8dbg_* constants, which a build exports for
 * debuggers. The table is needed because those constants leave out many fields.
 */
#include "runtime/v8/layout.h"

#include <errno.h>

#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define INSTRUCTIONS "v8dbg_class_Code__instruction_start__uintptr_t"

/* clang-format off */
static const struct kc_v8_release releases[] = {
	{ .node = 18, .major = 10, .minor = 2,
	  .page_heap = 16, .tracer_time = 3248, .time_is_double = true,
	  .shared = 24, .scope_info = 16, .script = 32,
	  .scope_flags = 12, .scope_locals = 32,
	  .bytecode_positions = 32, .bytecodes = 56, .bytecode_kinds = 198,
	  .code_data = 16, .code_positions = 24, .code_flags = 48,
	  .code_size = 40, .baseline_kind = 11,
	  .deopt_literals = 32, .deopt_shared = 64 },
	{ .node = 20, .major = 11, .minor = 3,
	  .page_heap = 16, .tracer_time = 3304, .time_is_double = true,
	  .shared = 24, .scope_info = 16, .script = 32,
	  .scope_flags = 12, .scope_locals = 32,
	  .bytecode_positions = 32, .bytecodes = 54, .bytecode_kinds = 198,
	  .has_instruction_stream = true,
	  .code_data = 16, .code_positions = 24, .code_flags = 48,
	  .code_size = 56, .baseline_kind = 11,
	  .deopt_literals = 32, .deopt_shared = 64 },
	{ .node = 22, .major = 12, .minor = 4,
	  .page_heap = 24, .tracer_time = 3416,
	  .shared = 32, .scope_info = 16, .script = 32,
	  .scope_flags = 12, .scope_locals = 32,
	  .bytecode_positions = 24, .bytecodes = 64, .bytecode_kinds = 203,
	  .has_instruction_stream = true,
	  .code_data = 8, .code_positions = 16, .code_flags = 48,
	  .code_size = 52, .baseline_kind = 10,
	  .deopt_literals = 32, .deopt_shared = 64,
	  .operand_counts = "5333213432103311111111111111111101111121" },
	{ .node = 24, .major = 13, .minor = 6,
	  .page_metadata = 8, .page_heap = 64, .tracer_time = 3568,
	  .shared = 32, .scope_info = 24, .script = 40,
	  .scope_flags = 8, .scope_start = 32, .scope_locals = 48,
	  .bytecode_positions = 24, .bytecodes = 64, .bytecode_kinds = 208,
	  .has_instruction_stream = true,
	  .code_data = 8, .code_positions = 16, .code_flags = 52,
	  .code_size = 56, .baseline_kind = 10,
	  .deopt_literals = 40, .deopt_shared = 72, .wraps_shared = true,
	  .operand_counts = "643321343331003311101111111111111111101111121",
	  .safepoint_count = 1 },
};

/* clang-format on */

static const char *const type_symbols[KC_V8_TYPES] = {
	"v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE",
	"v8dbg_type_Code__CODE_TYPE",
	"v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE",
	"v8dbg_type_InterpreterData__INTERPRETER_DATA_TYPE",
	"v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE",
	"v8dbg_type_Script__SCRIPT_TYPE",
	"v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
};

/* Reads symbols one after another, and keeps the first error. */
struct source {
	struct kc_process *process;
	struct kc_mapping *mapping;
	int error;
};

static void read_symbol(struct source *source, const char *name, void *out,
			size_t size)
{
	u64 address;

	if (source->error)
		return;
	address = kc_process_symbol(source->process, source->mapping, name);
	source->error =
		address ? kc_process_read(source->process, address, out, size) :
			  -ENOEXEC;
}

static u32 constant(struct source *source, const char *name)
{
	u32 value = 0;

	read_symbol(source, name, &value, sizeof(value));
	return value;
}

const struct kc_v8_release *kc_v8_release_of(u32 major, u32 minor)
{
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
		if (releases[i].major == major && releases[i].minor == minor)
			return &releases[i];
	return NULL;
}

int kc_v8_layout_read(struct kc_v8_layout *layout, struct kc_process *process,
		      struct kc_mapping *mapping)
{
	struct source source = { process, mapping, 0 }, optional = source;
	const struct kc_v8_release *release;

	layout->major = constant(&source, "_ZN2v88internal7Version6major_E");
	layout->minor = constant(&source, "_ZN2v88internal7Version6minor_E");
	release = kc_v8_release_of(layout->major, layout->minor);
	if (source.error || !release)
		return source.error ?: -ENOTSUP;
	layout->release = release;
	if (constant(&source, KC_V8_SYMBOL) != sizeof(u64))
		return source.error ?: -ENOEXEC;
	for (size_t i = 0; i < KC_V8_TYPES; i++) {
		bool is_in_code = i == KC_V8_INSTRUCTION_STREAM &&
				  !release->has_instruction_stream;

		layout->types[i] = constant(
			&source, type_symbols[is_in_code ? KC_V8_CODE : i]);
	}
	if (!release->has_instruction_stream)
		layout->instructions = constant(&source, INSTRUCTIONS);
	read_symbol(&optional, BYTECODE_SIZES, layout->bytecode_sizes,
		    (size_t)KC_V8_OPERAND_SCALES * release->bytecode_kinds);
	return source.error;
}
