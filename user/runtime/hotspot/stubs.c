// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names the JVM's stub routines, the helper code that it generates at run time,
 * by reading its linked list of StubCodeDescs.
 */
#include "runtime/hotspot/stubs.h"

#include "base/text.h"

#define MAX_STUBS 4096
/* What JDK 26 and 27 add to the names of routines. */
#define PREFIX_OF_26 "Stub Generator "
#define SUFFIX_OF_26 "_stub"
#define SUFFIX_OF_27 "_stub (stub gen)"

/*
 * A StubCodeDesc is read as an array of WORDS 64-bit words. These are the
 * indexes of its first fields.
 */
enum {
	NEXT,
	GROUP,
	NAME,
	WORDS = 6
};

/*
 * Reads the routines that were added since the last call, which are at the head
 * of the list. A routine that is still being generated has no end address yet,
 * so the next call reads it again.
 */
static void learn_new(struct kc_jvm_stubs *stubs, const struct kc_jvm *vm)
{
	u64 head = kc_jvm_pointer(vm, stubs->list), words[WORDS];
	const u64 *span = &words[vm->quirks.stub_span_word];
	size_t seen = stubs->known.count;

	for (u64 at = head; at && at != stubs->newest; at = words[NEXT]) {
		if (seen++ == MAX_STUBS ||
		    kc_process_read(vm->process, at, words, sizeof(words)))
			break;
		if (at == head && span[1] <= span[0])
			head = words[NEXT];
		else
			*kc_vec_add(&stubs->known) = (struct kc_jvm_stub){
				{ span[0], max(span[0], span[1]) }, words[NAME]
			};
	}
	stubs->newest = head;
}

static u64 name_at(const struct kc_jvm_stubs *stubs, u64 pc)
{
	kc_vec_for_each(stub, &stubs->known)
		if (kc_span_has(stub->span, pc))
			return stub->name;
	return 0;
}

/*
 * Appends the routine name @text as releases before JDK 26 spell it, so that
 * profiles of different releases can be compared.
 */
static void add_plain_name(struct kc_buffer *name, const char *text)
{
	const char *suffix = SUFFIX_OF_27;
	size_t length;

	if (kc_starts_with(text, PREFIX_OF_26)) {
		text += strlen(PREFIX_OF_26);
		suffix = SUFFIX_OF_26;
	}
	length = strlen(text);
	if (kc_ends_with(text, suffix))
		length -= strlen(suffix);
	kc_buffer_add(name, text, length);
}

bool kc_jvm_stub_name(struct kc_jvm_stubs *stubs, const struct kc_jvm *vm,
		      u64 pc, struct kc_buffer *name)
{
	KC_BUFFER(text);
	u64 address;

	learn_new(stubs, vm);
	address = name_at(stubs, pc);
	if (!address || !kc_jvm_c_string(vm, address, &text))
		return false;
	add_plain_name(name, kc_buffer_text(&text));
	return name->size;
}
