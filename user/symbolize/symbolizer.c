// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns an address in native or kernel code into a profile's frames: the
 * function, and those that were inlined into it there. DWARF is parsed by a
 * sandboxed child process, the DWARF helper (elf/lines.h).
 */
#include "symbolize/symbolizer.h"

#include <errno.h>

#include "base/note_phrases.h"
#include "base/text.h"
#include "elf/go_binary.h"
#include "process/dwo.h"
#include "profile/sprint.h"
#include "symbolize/unsized.h"

/*
 * After the DWARF helper has timed out this often, no more DWARF is read.
 * Otherwise a profiled process could hold up symbolization without end, by
 * mapping one slow file after another.
 */
#define MAX_TIMEOUTS 3
#define HELPER_LIFE_NS (120 * NSEC_PER_SEC)

_Static_assert(KC_MAX_SCOPES <= KC_MAX_EXPANSION, "each scope becomes a frame");

void kc_symbolizer_release_unused(struct kc_symbolizer *symbolizer, u64 merged)
{
	/*
	 * The DWARF helper still maps the binaries that are freed here, so it
	 * must be restarted to release them. A new helper has to parse
	 * everything again, so wait until this one is HELPER_LIFE_NS old.
	 */
	symbolizer->helper_is_stale |= kc_host_evict(symbolizer->host, merged);
	if (symbolizer->helper_is_stale &&
	    merged > symbolizer->lines.forked_at + HELPER_LIFE_NS) {
		kc_lines_stop(&symbolizer->lines);
		kc_map_free(&symbolizer->missing_units, NULL);
		symbolizer->helper_is_stale = false;
	}
}

void kc_symbolizer_free(struct kc_symbolizer *symbolizer)
{
	kc_lines_stop(&symbolizer->lines);
	free(symbolizer->release);
	kc_kallsyms_free(&symbolizer->kallsyms);
	kc_map_free(&symbolizer->kernel_files, free);
	kc_demangle_cache_free(&symbolizer->demangled);
	kc_map_free(&symbolizer->missing_units, NULL);
}

void kc_note_load_problems(struct kc_profile *profile, const char *path,
			   u8 refusals, int debug_error)
{
	static const struct {
		const char *cause, *remedy;
	} notes[KC_REFUSALS] = {
		[KC_REFUSED_SECTIONS] = {
			"or its debug file has too many sections, and is not read",
			"link it into at most 65,279",
		},
		[KC_REFUSED_MAPPING] = {
			KC_PHRASE_LACKS_LINES
			", as it or its debug file could not be mapped: the limit is 64 GiB a file, and 1 TiB in all",
			"profile fewer or smaller programs, or raise ulimit -v",
		},
		[KC_REFUSED_CHECKSUM] = {
			"has no build id, and a debug file was refused that is over 4 GiB or mostly holes",
			"link it with --build-id",
		},
		[KC_REFUSED_IRREGULAR] = {
			"has a debug file that was refused, as it is not a regular file",
			"put the real one there, or give --debug-dir",
		},
		[KC_REFUSED_MINI_DEBUG] = {
			"has symbols in .gnu_debugdata that are damaged or too large",
			"install its debug file, or give --debug-dir",
		},
		[KC_REFUSED_SAVING] = {
			"or its debug file is over 2 GiB or mostly holes, and is left out of the raw file",
			"keep a .kcr recording, which has the names",
		},
	};

	if (debug_error)
		kc_profile_note(
			profile, "check DEBUGINFOD_URLS, or give --debug-dir",
			KC_PHRASE_NO_DOWNLOAD " for %s: %s", kc_base_name(path),
			debug_error == -EBADMSG ? "it sent another file" :
						  strerror(-debug_error));
	for (int i = 0; i < KC_REFUSALS; i++)
		if (refusals & BIT(i))
			kc_profile_note(profile, notes[i].remedy, "%s %s",
					kc_base_name(path), notes[i].cause);
}

static void note_no_lines(const struct kc_instruction *insn, int error)
{
	const char *remedy = "check it with readelf --debug-dump";
	const char *cause = "its DWARF is damaged, or needs over 4 GiB";

	if (error == -ESTALE) {
		remedy = "replace files by renaming new ones over them";
		cause = "it was rewritten during the run";
	} else if (error == -ETIMEDOUT) {
		cause = "reading DWARF took too long";
	} else if (error == -ENODATA) {
		remedy =
			"put its .dwp or .dwo files beside it, or give --debug-dir";
		cause = "some of its split DWARF was not found, or is of another build";
	} else if (error != -EBADMSG) {
		remedy = "raise ulimit -u and -n, and allow seccomp";
		cause = "no confined process could be started to read its DWARF";
	}
	kc_profile_note(insn->profile, remedy,
			"%s " KC_PHRASE_LACKS_LINES
			" and inlined frames, as %s",
			kc_binary_name(insn->profile, &insn->frame), cause);
}

struct unit_search {
	struct kc_dwo_search dwo;
	struct kc_lines *lines;
	const struct kc_symbol_match *function;
	int count;
};

static bool try_dwo(struct kc_dwo_search *dwo, const struct kc_buffer *contents)
{
	struct unit_search *search = container_of(dwo, struct unit_search, dwo);

	if (search->count == -ENODATA)
		search->count = kc_lines_find_with(search->lines,
						   search->function->dwarf,
						   search->function->address,
						   contents);
	return search->count >= 0;
}

/*
 * Searches for the .dwo file that the DWARF helper has said it lacks. A unit
 * that was not found is not searched for again.
 */
static int find_in_dwo(struct kc_symbolizer *symbolizer,
		       const struct kc_symbol_match *function)
{
	struct unit_search search = { { function->binary,
					symbolizer->lines.link, try_dwo },
				      &symbolizer->lines,
				      function,
				      -ENODATA };
	u64 key = search.dwo.link.id ^ (uintptr_t)function->dwarf;

	if (!kc_map_get(&symbolizer->missing_units, key) &&
	    !kc_dwo_search_run(&search.dwo, symbolizer->host))
		kc_map_put(&symbolizer->missing_units, key, symbolizer);
	return search.count;
}

static size_t find_scopes(struct kc_symbolizer *symbolizer,
			  const struct kc_instruction *insn,
			  const struct kc_symbol_match *function)
{
	int count = -ETIMEDOUT;

	if (!function->dwarf)
		return function->binary ?
			       kc_binary_go_scopes(function->binary,
						   function->address,
						   symbolizer->lines.scopes) :
			       0;
	if (kc_binary_lacks_alt_file(function->dwarf))
		kc_profile_note(
			insn->profile, "install it, or give --debug-dir",
			"%s " KC_PHRASE_LACKS_INLINED
			", as the file in its .gnu_debugaltlink was not found",
			kc_binary_name(insn->profile, &insn->frame));
	if (symbolizer->timeouts < MAX_TIMEOUTS)
		count = kc_lines_find(&symbolizer->lines, function->dwarf,
				      function->address);
	if (count == -ENODATA)
		count = find_in_dwo(symbolizer, function);
	if (count >= 0)
		return count;
	symbolizer->timeouts += count == -ETIMEDOUT;
	note_no_lines(insn, count);
	return 0;
}

static u32 intern_scope(const struct kc_instruction *insn,
			enum kc_frame_kind kind, struct kc_buffer *name,
			const struct kc_scope *scope)
{
	struct kc_frame frame = {
		.function = kc_intern_function(
			insn->profile, kc_buffer_text(name), scope->file),
		.line = scope->line,
		.binary = insn->frame.binary,
		.kind = kind,
	};

	name->size = 0;
	return kc_intern_frame(insn->profile, &frame);
}

static void sprint_function(struct kc_buffer *out,
			    const struct kc_symbolizer *symbolizer,
			    const struct kc_instruction *insn,
			    const struct kc_symbol_match *function)
{
	kc_buffer_add_text(out, function->name);
	if (!symbolizer->offsets)
		return;
	kc_buffer_printf(out, "+0x%llx", function->offset + insn->is_call);
	if (function->module && function->module[0])
		kc_buffer_printf(out, " [%s]", function->module);
}

size_t kc_symbolize_function(struct kc_symbolizer *symbolizer,
			     const struct kc_instruction *insn,
			     const struct kc_symbol_match *function)
{
	size_t count = find_scopes(symbolizer, insn, function);
	const struct kc_scope *scopes = count ? symbolizer->lines.scopes :
						&(struct kc_scope){ "", "", 0 };
	enum kc_frame_kind inlined = insn->frame.kind == KC_FRAME_KERNEL ?
					     KC_FRAME_INLINED_KERNEL :
					     KC_FRAME_INLINED_NATIVE;
	KC_BUFFER(name);

	if (function->name)
		sprint_function(&name, symbolizer, insn, function);
	else
		kc_demangle_cached(&symbolizer->demangled, &name,
				   scopes[0].name);
	if (!name.size) {
		insn->out[0] = kc_intern_frame(insn->profile, &insn->frame);
		return 1;
	}
	insn->out[0] = intern_scope(insn, insn->frame.kind, &name, &scopes[0]);
	for (size_t i = 1; i < count; i++) {
		kc_demangle_cached(&symbolizer->demangled, &name,
				   scopes[i].name);
		insn->out[i] = intern_scope(insn, inlined, &name, &scopes[i]);
	}
	return count ?: 1;
}

size_t kc_symbolize_native(struct kc_symbolizer *symbolizer,
			   const struct kc_instruction *insn,
			   struct kc_binary *binary, u64 address)
{
	const struct kc_symbol *stub = kc_binary_stub(binary, address);
	const struct kc_symbol *symbol =
		stub ?: kc_binary_function(binary, address);
	struct kc_symbol_match function = { .binary = binary,
					    .address = address };
	struct kc_symbol unsized;
	KC_BUFFER(name);

	if (!symbol && kc_find_unsized(binary, address, &unsized))
		symbol = &unsized;
	if (symbol) {
		kc_demangle_cached(&symbolizer->demangled, &name, symbol->name);
		kc_buffer_add_text(&name, stub ? "@plt" : "");
		function.name = kc_buffer_text(&name);
		function.offset = address - symbol->start;
	}
	if (!stub)
		function.dwarf = kc_binary_dwarf_file(
			binary, symbolizer->host->debug.lines);
	return kc_symbolize_function(symbolizer, insn, &function);
}
