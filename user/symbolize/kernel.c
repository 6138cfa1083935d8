// SPDX-License-Identifier: GPL-2.0-only
/*
 * Symbolizes kernel frames. Their names come from kcollect's kernel module, or
 * else from /proc/kallsyms. Source lines come from the kernel's debug files.
 */
#include <stdio.h>

#include "base/note_phrases.h"
#include "symbolize/symbolizer.h"

static void read_kallsyms(struct kc_symbolizer *symbolizer)
{
	KC_BUFFER(text);

	if (!kc_host_kernel_symbols(symbolizer->host, symbolizer->readings++,
				    &text))
		kc_kallsyms_load(&symbolizer->kallsyms, &text);
	symbolizer->fresh = true;
}

void kc_symbolizer_prepare(struct kc_symbolizer *symbolizer)
{
	symbolizer->fresh = false;
	if (symbolizer->needs_kallsyms && !symbolizer->readings)
		read_kallsyms(symbolizer);
}

void kc_note_hidden_kernel(struct kc_profile *profile)
{
	kc_profile_note(
		profile, "run as root, and set kernel.kptr_restrict to 1",
		"kernel frames have no names, since /proc/kallsyms hides its addresses");
}

/*
 * Finds the debug file of @module, or of the kernel if @module is empty. The
 * build id is read each time, since another build of a module may have been
 * loaded under the same name.
 */
static struct kc_found find_debug_file(struct kc_symbolizer *symbolizer,
				       const char *module)
{
	struct kc_paths paths = {};
	struct kc_found *found;
	KC_BUFFER(id);
	u64 key;

	if (!kc_host_kernel_build_id(symbolizer->host, module, &id))
		return (struct kc_found){};
	key = kc_hash_bytes(id.bytes, id.size);
	found = kc_map_get(&symbolizer->kernel_files, key);
	if (!found) {
		found = kc_new(struct kc_found);
		kc_paths_add_kernel(&paths, symbolizer->release, module);
		*found = kc_host_binary_by_id(symbolizer->host,
					      kc_buffer_text(&id), "", &paths);
		kc_map_put(&symbolizer->kernel_files, key, found);
	}
	return *found;
}

static void find_dwarf(struct kc_symbolizer *symbolizer,
		       struct kc_profile *profile,
		       const struct kc_symbol_spec *symbol,
		       struct kc_symbol_match *function)
{
	struct kc_found found = find_debug_file(symbolizer, symbol->module);
	struct kc_binary *dwarf =
		found.binary ? kc_binary_dwarf_file(found.binary, true) : NULL;
	const char *what = symbol->module[0] ? "some of the kernel's modules" :
					       "the kernel";

	kc_note_load_problems(profile, what, found.refusals, found.debug_error);
	if (!dwarf)
		kc_profile_note(
			profile,
			"install the kernel's debug package, or give --debug-dir",
			KC_PHRASE_NO_KERNEL_LINES " %s", what);
	else if (kc_binary_locate(found.binary, symbol->name, symbol->size,
				  &function->address))
		function->dwarf = dwarf;
	function->address += symbol->offset;
}

size_t kc_symbolize_kernel(struct kc_symbolizer *symbolizer,
			   struct kc_instruction *insn,
			   const struct kc_symbol_spec *symbol)
{
	struct kc_symbol_match function = {
		.name = symbol->name[0] ? symbol->name : NULL,
		.module = symbol->module,
		.offset = symbol->offset,
	};

	insn->frame.kind = KC_FRAME_KERNEL;
	insn->frame.binary = kc_intern_binary(
		insn->profile, symbol->module[0] ? symbol->module : "kernel",
		NULL);
	if (function.name && symbolizer->host->debug.lines &&
	    strcmp(symbol->module, "bpf") != 0)
		find_dwarf(symbolizer, insn->profile, symbol, &function);
	return kc_symbolize_function(symbolizer, insn, &function);
}

size_t kc_symbolize_by_kallsyms(struct kc_symbolizer *symbolizer,
				struct kc_instruction *insn, u64 address)
{
	const struct kc_kallsyms *table = &symbolizer->kallsyms;
	const struct kc_kernel_symbol *found = kc_kallsyms_find(table, address);
	struct kc_symbol_spec symbol = {};

	/*
	 * Our copy of kallsyms may be stale. A module may have been loaded
	 * since it was read, or a new BPF program may lie in a range that the
	 * copy gives to an older one.
	 */
	if (!symbolizer->fresh && (!found || !strcmp(found->module, "bpf"))) {
		read_kallsyms(symbolizer);
		found = kc_kallsyms_find(table, address);
	}
	if (!table->symbols.count)
		kc_note_hidden_kernel(insn->profile);
	if (found) {
		snprintf(symbol.name, sizeof(symbol.name), "%s", found->name);
		snprintf(symbol.module, sizeof(symbol.module), "%s",
			 found->module);
		symbol.offset = address - found->address;
		if (found + 1 < table->symbols.items + table->symbols.count)
			symbol.size = found[1].address - found->address;
	} else if (table->base) {
		/*
		 * Store the address relative to the kernel's base, since an
		 * absolute address would give away the KASLR offset.
		 */
		insn->frame.address = address - table->base;
	}
	return kc_symbolize_kernel(symbolizer, insn, &symbol);
}
