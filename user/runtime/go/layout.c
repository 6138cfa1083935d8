// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the fields of Go's structs g (a goroutine) and m (a thread) from the
 * type descriptors that every Go program has, and reads a g.
 */
#include "runtime/go/layout.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/reader.h"
#include "base/text.h"

/*
 * Offsets in a type descriptor: of its kind, of a pointer type's element type,
 * and of a struct type's slice of fields.
 */
#define TYPE_KIND 23
#define TYPE_ELEMENT 48
#define TYPE_FIELDS 56
#define KIND_MASK 31
#define KIND_STRUCT 25
#define MAX_FIELDS 256
#define MAX_NAME_BYTES 16
#define MAX_M_BYTES 65536
/* A bit of a g's status, set while Go's GC scans the goroutine's stack. */
#define STATUS_SCAN 0x1000

static const struct kc_go_release releases[] = {
	{ 18, 18, .offset_shift = 1, .labels_are_map = true },
	{ 19, 23, .labels_are_map = true },
	{ 24, 26, .labels_are_map = false },
};

const struct kc_go_release *kc_go_release_of(const char *version)
{
	const char *digits = version + strlen("go1.");
	unsigned long minor;

	if (!kc_starts_with(version, "go1.") || !isdigit((u8)*digits))
		return NULL;
	minor = strtoul(digits, NULL, 10);
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
		if (minor >= releases[i].first && minor <= releases[i].last)
			return &releases[i];
	return NULL;
}

u64 kc_go_word(struct kc_go_memory *memory, u64 address)
{
	u64 word;

	return memory->read(memory, address, &word, sizeof(word)) ? word : 0;
}

bool kc_go_add_string(struct kc_go_memory *memory, const u64 header[2],
		      size_t limit, struct kc_buffer *out)
{
	size_t start = out->size, length = min(header[1], (u64)limit);
	char *text = kc_buffer_extend(out, length + 1);

	out->size = start;
	if (length && !memory->read(memory, header[0], text, length))
		return false;
	text[length] = '\0';
	out->size += strlen(text) + 1;
	return true;
}

/* A struct's field in a type descriptor. @name and @type are addresses. */
struct field {
	u64 name, type, offset;
};

/* A field to look for. A list of these ends with a NULL @name. */
struct wanted {
	const char *name;
	struct field *found;
};

/*
 * If @field has the name of a @wanted field that is still missing, stores
 * @field there and returns 1; else returns 0. Go encodes a name as a byte of
 * flags, a varint length, and the text.
 */
static size_t match_field(struct kc_go_memory *memory, struct field field,
			  const struct wanted *wanted)
{
	u8 name[2 + MAX_NAME_BYTES];

	if (!memory->read(memory, field.name, name, sizeof(name)))
		return 0;
	for (; wanted->name; wanted++) {
		if (!wanted->found->name && name[1] == strlen(wanted->name) &&
		    !memcmp(name + 2, wanted->name, name[1])) {
			*wanted->found = field;
			return 1;
		}
	}
	return 0;
}

/*
 * Looks up the @wanted fields in the type descriptor at @type. Returns false
 * unless that type is a struct that has them all.
 */
static bool find_fields(const struct kc_go_layout *layout,
			struct kc_go_memory *memory, u64 type,
			const struct wanted *wanted)
{
	u64 count = kc_go_word(memory, type + TYPE_FIELDS + sizeof(u64));
	struct field fields[MAX_FIELDS];
	size_t missing = 0;
	u8 kind;

	if (!memory->read(memory, type + TYPE_KIND, &kind, sizeof(kind)) ||
	    (kind & KIND_MASK) != KIND_STRUCT || count > MAX_FIELDS ||
	    !memory->read(memory, kc_go_word(memory, type + TYPE_FIELDS),
			  fields, count * sizeof(*fields)))
		return false;
	while (wanted[missing].name)
		missing++;
	for (size_t i = 0; i < count && missing; i++) {
		fields[i].offset >>= layout->release->offset_shift;
		if (fields[i].offset < MAX_M_BYTES)
			missing -= match_field(memory, fields[i], wanted);
	}
	return !missing;
}

static bool read_m_layout(struct kc_go_layout *layout,
			  struct kc_go_memory *memory, u64 type)
{
	struct field g0 = {}, curg = {}, sp = {}, pc = {};
	const struct wanted wanted[] = { { "g0", &g0 },
					 { "curg", &curg },
					 { "vdsoSP", &sp },
					 { "vdsoPC", &pc },
					 {} };

	if (!find_fields(layout, memory, type, wanted))
		return false;
	layout->g0 = g0.offset;
	layout->curg = curg.offset;
	layout->vdso_sp = sp.offset;
	layout->vdso_pc = pc.offset;
	return true;
}

/*
 * Finds the offsets of a g's saved sp, pc and lr, which are members of its
 * field @sched. False if one is missing.
 */
static bool read_saved_layout(struct kc_go_layout *layout,
			      struct kc_go_memory *memory, struct field sched)
{
	struct field sp = {}, pc = {}, lr = {};
	const struct wanted wanted[] = {
		{ "sp", &sp }, { "pc", &pc }, { "lr", &lr }, {}
	};

	if (!find_fields(layout, memory, sched.type, wanted))
		return false;
	layout->saved_sp = sched.offset + sp.offset;
	layout->saved_pc = sched.offset + pc.offset;
	layout->saved_lr = sched.offset + lr.offset;
	return true;
}

static u32 end_of_fields(const struct kc_go_layout *layout)
{
	const u32 offsets[] = { layout->stack_high, layout->m,
				layout->saved_sp,   layout->saved_pc,
				layout->saved_lr,   layout->status,
				layout->id,	    layout->wait_reason,
				layout->labels };
	u32 last = 0;

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		last = max(last, offsets[i]);
	return last + sizeof(u64);
}

bool kc_go_read_layout(struct kc_go_layout *layout, struct kc_go_memory *memory,
		       u64 type)
{
	struct field stack = {}, m = {}, sched = {}, status = {};
	struct field id = {}, reason = {}, labels = {};
	const struct wanted wanted[] = {
		{ "stack", &stack },   { "m", &m },
		{ "sched", &sched },   { "atomicstatus", &status },
		{ "goid", &id },       { "waitreason", &reason },
		{ "labels", &labels }, {},
	};

	if (!find_fields(layout, memory, type, wanted) ||
	    !read_saved_layout(layout, memory, sched) ||
	    !read_m_layout(layout, memory,
			   kc_go_word(memory, m.type + TYPE_ELEMENT)))
		return false;
	layout->stack_low = stack.offset;
	layout->stack_high = stack.offset + sizeof(u64);
	layout->m = m.offset;
	layout->status = status.offset;
	layout->id = id.offset;
	layout->wait_reason = reason.offset;
	layout->labels = labels.offset;
	layout->g_bytes = end_of_fields(layout);
	return layout->g_bytes <= KC_GO_MAX_G_BYTES;
}

static u64 word_in(const u8 *bytes, u32 offset)
{
	u64 word;

	memcpy(&word, bytes + offset, sizeof(word));
	return word;
}

bool kc_go_read_g(const struct kc_go_layout *layout,
		  struct kc_go_memory *memory, u64 address, struct kc_go_g *g)
{
	u8 bytes[KC_GO_MAX_G_BYTES];

	if (!address || !memory->read(memory, address, bytes, layout->g_bytes))
		return false;
	*g = (struct kc_go_g){
		.stack_low = word_in(bytes, layout->stack_low),
		.stack_high = word_in(bytes, layout->stack_high),
		.m = word_in(bytes, layout->m),
		.saved_sp = word_in(bytes, layout->saved_sp),
		.saved_pc = word_in(bytes, layout->saved_pc),
		.saved_lr = word_in(bytes, layout->saved_lr),
		.id = word_in(bytes, layout->id),
		.labels = word_in(bytes, layout->labels),
		.status = (u32)word_in(bytes, layout->status) & ~STATUS_SCAN,
		.wait_reason = bytes[layout->wait_reason],
	};
	return true;
}
