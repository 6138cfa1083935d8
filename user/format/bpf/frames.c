// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses a frame of bpftrace or bcc. Their options choose among these parts:
 *
 *	#N ADDRESS [inlined] SYMBOL(ARGUMENTS)+OFFSET@FILE:LINE [MODULE]
 *
 * After an address, the module may be in parentheses.
 */
#include "format/bpf/frames.h"

#include <ctype.h>

#include "base/markers.h"
#include "base/quantity.h"
#include "base/text.h"
#include "profile/sources.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define KERNEL_START 0xffff000000000000ULL
/* A word of hex digits that is this long is an address, and no name. */
#define ADDRESS_DIGITS 12
#define INLINED "[inlined] "
#define UNKNOWN "[unknown]"

/* The strings are "" if absent, and point into the parsed text. */
struct parts {
	u64 address, line;
	const char *name, *module, *file;
	bool has_address, is_inlined;
};

static char *skip_blanks(char *text)
{
	return text + strspn(text, " \t");
}

/* Python 3 prints bytes as b'text', and older tools of bcc let it. */
static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 3 || !kc_starts_with(text, "b'") ||
	    text[length - 1] != '\'')
		return text;
	text[length - 1] = '\0';
	return text + 2;
}

static char *take_address(struct parts *parts, char *text)
{
	char *word = text;
	size_t digits;

	if (*text == '#' && isdigit((u8)text[1]))
		word = skip_blanks(text + 1 + strspn(text + 1, DIGITS));
	digits = kc_starts_with(word, "0x") ? 2 + strspn(word + 2, HEX_DIGITS) :
					      strspn(word, HEX_DIGITS);
	if ((!isdigit((u8)*word) && digits < ADDRESS_DIGITS) ||
	    (word[digits] && !isblank((u8)word[digits])))
		return text;
	parts->has_address = true;
	parts->address = strtoull(word, NULL, 16);
	return skip_blanks(word + digits);
}

static void cut_offset(char *text)
{
	char *plus = strrchr(text, '+');
	const char *number;

	if (!plus || plus == text)
		return;
	number = plus + (kc_starts_with(plus, "+0x") ? 3 : 1);
	if (*number &&
	    !number[strspn(number, number == plus + 1 ? DIGITS : HEX_DIGITS)])
		*plus = '\0';
}

static void cut_module(struct parts *parts, char *text)
{
	bool is_round = parts->has_address && kc_ends_with(text, ")");
	char *open = strrchr(text, is_round ? '(' : '[');

	if (!open || (!is_round && !kc_ends_with(text, "]")))
		return;
	/* A module stands apart, and only libbpf's tools print it alone. */
	if (open == text ? !is_round : open[-1] != ' ')
		return;
	text[strlen(text) - 1] = '\0';
	open[-(open > text)] = '\0';
	cut_offset(open + 1);
	if (!strcmp(open + 1, "inlined"))
		parts->is_inlined = true;
	else if (!kc_starts_with(open + 1, "clone ") &&
		 !strstr(open + 1, "unknown"))
		parts->module = open + 1;
}

/* After the '@' comes the source, or else the version of the symbol. */
static void cut_source(struct parts *parts, char *text)
{
	char *at = strchr(text, '@');
	char *colon = at ? strrchr(at, ':') : NULL;

	if (colon && kc_parse_number(colon + 1, &parts->line)) {
		*colon = '\0';
		parts->file = strrchr(at, '@') + 1;
	} else if (!at || strpbrk(at, "/ ") || !strcmp(at, "@plt")) {
		return;
	}
	if (at > text)
		*at = '\0';
}

static struct parts split(char *text)
{
	struct parts parts = { .module = "", .file = "" };

	text = unquote(take_address(&parts, unquote(text)));
	if (kc_starts_with(text, INLINED)) {
		parts.is_inlined = true;
		text += strlen(INLINED);
	}
	cut_module(&parts, text);
	cut_offset(text);
	cut_source(&parts, text);
	cut_offset(text);
	kc_cut_parameters(text);
	/* For want of a symbol, bpftrace prints the address again. */
	parts.name = kc_starts_with(text, "0x") || !strcmp(text, UNKNOWN) ?
			     "" :
			     text;
	return parts;
}

/* The outermost functions of a kernel stack, on x86-64 and arm64. */
static bool is_kernel_entry(const char *name)
{
	static const char *const prefixes[] = {
		"entry_SYSCALL",
		"entry_SYSENTER",
		"entry_INT80",
		"asm_exc_",
		"asm_sysvec_",
		"ret_from_fork",
		"el0t_",
		"el0_sync",
		"el0_svc",
		"el0_irq",
		"el1h_",
		"secondary_startup_64",
		NULL,
	};
	static const char *const names[] = {
		"__primary_switched",
		"__secondary_switched",
		"apic_timer_interrupt",
		"asm_common_interrupt",
		"async_page_fault",
		"common_startup_64",
		"do_syscall_64",
		"page_fault",
		"ret_from_intr",
		"retint_user",
		"return_from_SYSCALL_64",
		"start_secondary",
		"system_call_fastpath",
		"swapgs_restore_regs_and_return_to_usermode",
		"x86_64_start_kernel",
		NULL
	};

	for (const char *const *entry = names; *entry; entry++)
		if (!strcmp(name, *entry))
			return true;
	return kc_after_prefix(name, prefixes);
}

bool kc_bpf_is_kernel(struct kc_slice line)
{
	char *text __autofree = kc_slice_copy(line);
	struct parts parts = split(text);

	/* A broken user stack can have any address, but then no name. */
	return *parts.name &&
	       (parts.address >= KERNEL_START ||
		!strcmp(parts.module, "kernel") || is_kernel_entry(parts.name));
}

u32 kc_bpf_frame(struct kc_profile *profile, struct kc_slice line,
		 bool is_kernel)
{
	char *text __autofree = kc_slice_copy(line);
	struct parts parts = split(text);
	struct kc_frame frame = { .line = parts.line };

	if (kc_starts_with(parts.name, "[Missed ") ||
	    !strcmp(parts.name, "<unwind failure>"))
		return kc_intern_marker(profile, is_kernel ? KC_UNKNOWN_FRAMES :
							     KC_BROKEN);
	if (!*parts.name && *parts.module)
		return kc_intern_unnamed_in(profile, parts.module);
	if (!*parts.name && !parts.has_address)
		return kc_intern_unnamed_in(profile, "unknown");
	if (is_kernel)
		frame.kind = parts.is_inlined ? KC_FRAME_INLINED_KERNEL :
						KC_FRAME_KERNEL;
	else if (parts.is_inlined)
		frame.kind = KC_FRAME_INLINED_NATIVE;
	frame.function = kc_intern_function(profile, parts.name, parts.file);
	if (!frame.function)
		frame.address = parts.address;
	else if (!is_kernel)
		frame.binary = kc_intern_binary(profile, parts.module, NULL);
	return kc_intern_frame(profile, &frame);
}
