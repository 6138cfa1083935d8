// SPDX-License-Identifier: GPL-2.0-only
/*
 * Recognizes a Go program, and finds its runtime's types and variables without
 * a symbol table, by decoding the functions that refer to them.
 */
#include "runtime/go/program.h"

#include "base/text.h"

#define MAX_CODE_BYTES 4096

static const char *const landmark_names[KC_GO_LANDMARKS] = {
	[KC_GO_USES_G_TYPE] = "runtime.malg",
	[KC_GO_USES_ALLGS] = "runtime.allgadd",
	[KC_GO_USES_WAIT_REASONS] = "runtime.goroutineheader",
	[KC_GO_USES_TLS_ON_X86] = "runtime.morestack",
	[KC_GO_USES_TLS_ON_ARM] = "runtime.save_g",
	[KC_GO_CALLS_C] = "runtime.asmcgocall",
	[KC_GO_CALLED_BY_C] = "crosscall2",
};

/*
 * @context is a struct kc_go_program. Adds @function to its claims[] if the
 * function needs Go-specific unwinding, and to its landmarks[] if it is in
 * landmark_names[]. Landmarks are runtime functions that are examined later,
 * mostly for the addresses that their code refers to (see program.h).
 *
 * A function in assembly may be followed by a wrapper of the same name, which
 * adapts its calling convention. So landmarks[] keeps the first function of
 * each name.
 */
static void take_function(void *context, const struct kc_symbol *function)
{
	struct kc_go_program *program = context;
	struct kc_go_claim claim = { function->start + program->bias,
				     function->end + program->bias,
				     kc_go_switch_of(function->name) };

	if ((claim.kind || !strcmp(function->name, "runtime.schedule")) &&
	    program->claim_count < KC_GO_MAX_CLAIMS)
		program->claims[program->claim_count++] = claim;
	for (size_t i = 0; i < KC_GO_LANDMARKS; i++)
		if (!program->landmarks[i].end &&
		    !strcmp(function->name, landmark_names[i]))
			program->landmarks[i] =
				(struct kc_symbol){ .start = claim.start,
						    .end = claim.end };
}

/*
 * The program's mapping is looked up at each call, since the process may have
 * unmapped the file, and a saved pointer would then be stale.
 */
bool kc_go_read_constant(struct kc_go_program *program, u64 address, void *out,
			 size_t size)
{
	const struct kc_mapping *mapping =
		kc_process_mapping(program->process, program->claims[0].start);

	address -= program->bias;
	return mapping && mapping->binary &&
	       !kc_binary_is_writable(mapping->binary, address) &&
	       kc_binary_read_at(mapping->binary, address, out, size);
}

static struct kc_go_code code_of(struct kc_go_program *program,
				 enum kc_go_landmark landmark,
				 u8 bytes[MAX_CODE_BYTES])
{
	const struct kc_symbol *function = &program->landmarks[landmark];
	size_t size = min(function->end - function->start, (u64)MAX_CODE_BYTES);

	if (!kc_go_read_constant(program, function->start, bytes, size))
		size = 0;
	return (struct kc_go_code){ kc_reader_over(bytes, size),
				    function->start, program->is_arm64 };
}

static bool read_live(struct kc_go_memory *memory, u64 address, void *out,
		      size_t size)
{
	struct kc_go_program *program =
		container_of(memory, struct kc_go_program, memory);

	return !kc_process_read(program->process, address, out, size);
}

bool kc_go_open(struct kc_go_program *program, struct kc_process *process,
		struct kc_mapping *mapping)
{
	const struct kc_binary *binary = kc_process_binary(process, mapping);
	u8 bytes[MAX_CODE_BYTES];

	*program = (struct kc_go_program){ .memory = { read_live },
					   .process = process };
	if (!binary ||
	    !kc_binary_go_version(binary, program->version,
				  sizeof(program->version)) ||
	    !kc_binary_bias(binary, mapping->start, mapping->offset,
			    &program->bias))
		return false;
	kc_binary_go_functions(binary, take_function, program);
	program->is_arm64 = kc_binary_go_is_arm64(binary);
	program->layout.release = kc_go_release_of(program->version);
	program->cgo_frame_bytes =
		kc_go_cgo_frame_bytes(code_of(program, KC_GO_CALLS_C, bytes));
	return program->claim_count;
}

const struct kc_go_claim *kc_go_claim_at(const struct kc_go_program *program,
					 u64 address)
{
	for (u32 i = 0;
	     i < program->claim_count && program->claims[i].start <= address;
	     i++)
		if (address < program->claims[i].end)
			return &program->claims[i];
	return NULL;
}

u64 kc_go_find_referenced(struct kc_go_program *program,
			  enum kc_go_landmark landmark,
			  bool (*is_wanted)(struct kc_go_program *program,
					    u64 address))
{
	u8 bytes[MAX_CODE_BYTES];
	struct kc_go_code code = code_of(program, landmark, bytes);
	u64 address;

	do {
		address = kc_go_next_reference(&code);
	} while (address && !is_wanted(program, address));
	return address;
}

static bool is_g_type(struct kc_go_program *program, u64 address)
{
	return kc_go_read_layout(&program->layout, &program->memory, address);
}

bool kc_go_find_layout(struct kc_go_program *program)
{
	enum kc_go_landmark uses_tls = program->is_arm64 ?
					       KC_GO_USES_TLS_ON_ARM :
					       KC_GO_USES_TLS_ON_X86;
	u8 bytes[MAX_CODE_BYTES];

	if (!kc_go_tls_offset(code_of(program, uses_tls, bytes),
			      &program->tls_offset))
		program->tls_offset = 0;
	program->has_layout =
		program->layout.release &&
		(program->tls_offset || program->is_arm64) &&
		kc_go_find_referenced(program, KC_GO_USES_G_TYPE, is_g_type);
	return program->has_layout;
}
