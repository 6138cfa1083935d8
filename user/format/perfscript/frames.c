// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses "ADDRESS SYMBOL+0xOFFSET (FILE)". A frame gets the name and the kind
 * that kcollect would have recorded, so that the two can be compared.
 */
#include "format/perfscript/frames.h"

#include <fnmatch.h>

#include "base/markers.h"
#include "base/text.h"
#include "format/perfscript/syntax.h"

#define UNKNOWN "[unknown]"
#define INLINED "inlined"
#define MAX_KNOWN BIT(20)
#define MAX_DEPTH 65536
/* The default of kernel.perf_event_max_stack, and of perf script's own limit.
 */
#define PERF_MAX_DEPTH 127
#define FIRST_KERNEL_ADDRESS (~0ULL << 52)

/* The '(' that matches the ')' at the end of @text, or NULL. */
static char *last_group(char *text)
{
	size_t depth = 0;

	if (!kc_ends_with(text, ")"))
		return NULL;
	for (size_t i = strlen(text); i--;) {
		depth += (text[i] == ')') - (text[i] == '(');
		if (!depth)
			return &text[i];
	}
	return NULL;
}

static void cut_at(char *text, const char *part)
{
	char *found = strstr(text, part);

	if (found)
		*found = '\0';
}

static void strip_offset(char *text)
{
	char *plus = strrchr(text, '+');

	if (plus && kc_starts_with(plus, "+0x") &&
	    !plus[3 + strspn(plus + 3, "0123456789abcdef")])
		*plus = '\0';
}

/*
 * Removes " (FILE)" from @text, and returns FILE, or "". A JIT's symbol may end
 * in parentheses too, as in "run (app.py:3)".
 */
static char *strip_file(char *text)
{
	char *open = last_group(text), *end = text + strlen(text);

	if (!open || (open > text && open[-1] != ' ') ||
	    (!strchr("/[", open[1]) && strpbrk(open, " :")))
		return end;
	end[-1] = '\0';
	open[open > text ? -1 : 0] = '\0';
	strip_offset(open + 1);
	return open + 1;
}

/* Older versions of perf, and perf script -v, print C++'s parameters. */
static void strip_parameters(char *name)
{
	char *open;

	if (kc_ends_with(name, ") const"))
		*strrchr(name, ' ') = '\0';
	open = last_group(name);
	if (!open || open == name)
		return;
	*open = '\0';
	if (kc_ends_with(name, "operator"))
		*open = '(';
}

static bool matches(const char *file, const char *pattern)
{
	return !fnmatch(pattern, kc_base_name(file), 0);
}

static enum kc_frame_kind kind_of(const char *file, u64 address)
{
	static const char *const user[] = { "[vdso",	"[vsyscall", "[heap",
					    "[stack",	"[anon",     "[uprobes",
					    "[vectors", "[sigpage",  NULL };

	if (matches(file, "perf-[0-9]*.map") || matches(file, "jitted-*.so") ||
	    kc_starts_with(file, "[JIT]"))
		return KC_FRAME_JIT;
	if (kc_after_prefix(file, user))
		return KC_FRAME_NATIVE;
	if (address >= FIRST_KERNEL_ADDRESS || matches(file, "vmlinux*") ||
	    matches(file, "*.ko") || matches(file, "*.ko.*") ||
	    (file[0] == '[' && strcmp(file, UNKNOWN) != 0))
		return KC_FRAME_KERNEL;
	return KC_FRAME_NATIVE;
}

static u32 intern_file(struct kc_profile *profile, enum kc_frame_kind kind,
		       char *file)
{
	char *name = (char *)kc_base_name(file) + (file[0] == '[');

	if (kind == KC_FRAME_JIT)
		return kc_intern_binary(profile, "[anon]", NULL);
	if (kind == KC_FRAME_KERNEL) {
		name[strcspn(name, ".]")] = '\0';
		if (!*name || kc_starts_with(name, "vmlinux"))
			name = "kernel";
		return kc_intern_binary(profile, name, NULL);
	}
	cut_at(file, " (deleted)");
	return *file ? kc_intern_binary(profile, file, NULL) : 0;
}

static u32 intern_symbol(const struct kc_script_stack *stack,
			 enum kc_frame_kind kind, char *symbol, bool has_file)
{
	KC_BUFFER(name);

	if (kind != KC_FRAME_NATIVE ||
	    (!has_file && strchr(symbol, ' ') && !strstr(symbol, "::")))
		return kc_intern_function(stack->profile, symbol, NULL);
	stack->demangle(&name, symbol);
	strip_parameters(kc_buffer_text(&name));
	name.size = strlen((char *)name.bytes);
	if (kc_ends_with(symbol, "@plt"))
		kc_buffer_add_text(&name, "@plt");
	return kc_intern_function(stack->profile, kc_buffer_text(&name), NULL);
}

static struct kc_script_frame parse(const struct kc_script_stack *stack,
				    struct kc_slice text)
{
	struct kc_script_frame out = { .text = text };
	struct kc_profile *profile = stack->profile;
	struct kc_frame *frame = &out.frame;
	char *symbol __autofree = NULL;
	char *file;

	kc_script_hex(kc_script_take_word(&text), &out.address);
	symbol = kc_slice_copy(text);
	cut_at(symbol, " ABI:");
	cut_at(symbol, " ilen: ");
	cut_at(symbol, " insn: ");
	file = strip_file(symbol);
	strip_offset(symbol);
	out.has_file = *file;
	out.is_inlined = !strcmp(file, INLINED);
	if (!strcmp(symbol, UNKNOWN))
		*symbol = '\0';
	if (!*symbol && !strcmp(file, UNKNOWN)) {
		out.id = kc_intern_marker(profile, KC_UNKNOWN_FRAMES);
		*frame = profile->frames.items[out.id];
		return out;
	}
	if (out.is_inlined || !strcmp(file, UNKNOWN))
		*file = '\0';
	frame->kind = kind_of(file, out.address);
	if (*symbol)
		frame->function =
			intern_symbol(stack, frame->kind, symbol, out.has_file);
	else
		frame->address = out.address;
	if (frame->kind != KC_FRAME_JIT || !*symbol)
		frame->binary = intern_file(profile, frame->kind, file);
	if (frame->kind == KC_FRAME_JIT && !*symbol)
		frame->kind = KC_FRAME_NATIVE;
	out.id = kc_intern_frame(profile, frame);
	return out;
}

static struct kc_script_frame find(struct kc_script_stack *stack,
				   struct kc_slice text)
{
	u32 hash = kc_hash_bytes(text.start, kc_slice_length(text));
	struct kc_script_frame frame;

	kc_index_for_each(match, &stack->known.index, hash)
		if (kc_slices_equal(stack->known.items[match.id].text, text))
			return stack->known.items[match.id];
	frame = parse(stack, text);
	if (stack->known.count < MAX_KNOWN) {
		kc_index_add(&stack->known.index, hash, stack->known.count);
		*kc_vec_add(&stack->known) = frame;
	}
	return frame;
}

void kc_script_push(struct kc_script_stack *stack, struct kc_slice text)
{
	if (stack->frames.count == MAX_DEPTH)
		stack->is_truncated = true;
	else
		*kc_vec_add(&stack->frames) = find(stack, text);
}

void kc_script_set_source(struct kc_script_stack *stack, struct kc_slice text)
{
	char *file __autofree = kc_slice_copy(text);
	struct kc_profile *profile = stack->profile;
	struct kc_script_frame *last;
	char *colon;
	u32 line;

	if (!stack->frames.count || stack->is_truncated)
		return;
	last = &stack->frames.items[stack->frames.count - 1];
	last->is_inlined |= kc_ends_with(file, " (" INLINED ")");
	colon = strrchr(file, ':');
	line = colon ? strtoul(colon + 1, NULL, 10) : 0;
	if (!line || !last->frame.function ||
	    last->frame.kind == KC_FRAME_MARKER)
		return;
	*colon = '\0';
	last->frame.function = kc_intern_function(
		profile, kc_function_name(profile, &last->frame), file);
	last->frame.line = line;
	last->id = 0;
}

/*
 * perf also calls a function inlined if DWARF has another name for it than its
 * symbol. One that really was inlined has the same address as its caller.
 */
static bool is_inlined_into(const struct kc_script_frame *frame,
			    const struct kc_script_frame *caller)
{
	return caller && frame->is_inlined && frame->address == caller->address;
}

static u32 root_of(struct kc_script_stack *stack)
{
	const struct kc_script_frame *all = stack->frames.items;
	size_t count = stack->frames.count, depth = count;

	for (size_t i = 1; i < count; i++)
		depth -= is_inlined_into(&all[i - 1], &all[i]);
	if (stack->is_truncated || depth == PERF_MAX_DEPTH)
		return kc_push_marker(stack->profile, 0, KC_TRUNCATED);
	if (!count || kc_kind_is_kernel(all[count - 1].frame.kind))
		return kc_push_marker(stack->profile, 0, KC_NO_USER_STACK);
	return 0;
}

u32 kc_script_take_stack(struct kc_script_stack *stack)
{
	const struct kc_script_frame *caller = NULL;
	struct kc_profile *profile = stack->profile;
	u32 id = root_of(stack);

	while (stack->frames.count) {
		struct kc_script_frame *at =
			&stack->frames.items[--stack->frames.count];

		if (is_inlined_into(at, caller) && at->frame.function) {
			at->frame.kind = kc_kind_is_kernel(caller->frame.kind) ?
						 KC_FRAME_INLINED_KERNEL :
						 KC_FRAME_INLINED_NATIVE;
			at->frame.binary = caller->frame.binary;
			at->id = 0;
		}
		at->id = at->id ?: kc_intern_frame(profile, &at->frame);
		if (!caller || at->frame.kind != KC_FRAME_MARKER ||
		    at->id != caller->id)
			id = kc_intern_stack(profile, id, at->id);
		caller = at;
	}
	stack->is_truncated = false;
	return id;
}

void kc_script_stack_free(struct kc_script_stack *stack)
{
	kc_rows_free(&stack->known);
	kc_vec_free(&stack->frames);
}
