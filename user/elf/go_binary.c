// SPDX-License-Identifier: GPL-2.0-only
/* Finds a Go program's Go version, functions, lines and inlined calls. */
#include "elf/go_binary.h"

#include <stdio.h>

#include "elf/image.h"

/*
 * .go.buildinfo begins with a header of this size. The Go version follows, as a
 * length byte and a string such as "go1.22.1".
 */
#define BUILD_INFO_HEADER_BYTES 32

/*
 * The size of runtime.inlinedCall, and the offsets of two of its fields. That
 * struct is an entry of an inline tree, Go's array of the calls that were
 * inlined into one function.
 */
struct inlined_call_format {
	u8 size;
	u8 name; /* the field that locates the callee's name */
	/*
	 * The field that holds the offset, from the function's start, of an
	 * instruction whose file and line are those of the call site.
	 */
	u8 parent_pc;
};

bool kc_binary_go_version(const struct kc_binary *binary, char *out,
			  size_t size)
{
	const struct kc_elf_section *info =
		&binary->sections[KC_ELF_GO_BUILD_INFO];
	u8 text[64];

	if (!binary->tables.go.count)
		return false;
	if (info->size < BUILD_INFO_HEADER_BYTES ||
	    !kc_binary_read(binary, info->offset + BUILD_INFO_HEADER_BYTES,
			    text, sizeof(text)))
		text[0] = 0;
	snprintf(out, size, "%.*s", min((int)text[0], (int)sizeof(text) - 1),
		 (const char *)text + 1);
	return true;
}

bool kc_binary_go_is_arm64(const struct kc_binary *binary)
{
	return binary->machine == EM_AARCH64;
}

void kc_binary_go_functions(const struct kc_binary *binary,
			    void (*visit)(void *context,
					  const struct kc_symbol *function),
			    void *context)
{
	const struct kc_go_table *table = &binary->tables.go;
	s64 fuel = KC_GO_FUEL;
	struct kc_symbol symbol;

	for (u32 i = 0; i < table->count && fuel > 0; i++)
		if (kc_go_symbol(table, i, &symbol, &fuel))
			visit(context, &symbol);
}

/*
 * For a @position in an inlined call: stores the callee's name in @scope, and
 * returns an address whose file and line are those of the call site. Returns 0
 * if the inline tree cannot be read.
 */
static u64 leave_inlined(const struct kc_binary *binary,
			 const struct kc_go_position *position,
			 struct kc_scope *scope)
{
	static const struct inlined_call_format formats[] = { { 16, 4, 8 },
							      { 20, 12, 16 } };
	const struct kc_go_table *table = &binary->tables.go;
	const struct inlined_call_format *format = &formats[table->before_1_20];
	u8 call[20] = {};
	struct kc_reader in = kc_reader_over(call, format->size);

	if (!table->funcdata ||
	    !kc_binary_read_at(binary,
			       table->funcdata + position->inline_tree +
				       (u64)position->inlined_call *
					       format->size,
			       call, format->size))
		return 0;
	scope->name = kc_go_name(table, kc_u32_at(in, format->name));
	return *scope->name ?
		       position->start + kc_u32_at(in, format->parent_pc) :
		       0;
}

size_t kc_binary_go_scopes(const struct kc_binary *binary, u64 address,
			   struct kc_scope scopes[KC_MAX_SCOPES])
{
	struct kc_scope *end = scopes + KC_MAX_SCOPES, *scope = end;
	struct kc_go_position position;

	while (scope > scopes && address &&
	       kc_go_position(&binary->tables.go, address, &position)) {
		*--scope =
			(struct kc_scope){ "", position.file, position.line };
		if (position.inlined_call < 0) {
			memmove(scopes, scope, (end - scope) * sizeof(*scope));
			return end - scope;
		}
		address = leave_inlined(binary, &position, scope);
	}
	return 0;
}
