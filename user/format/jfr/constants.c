// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the constants of a JFR chunk into a profile's threads, stacks and
 * attributes. Frames get the names that kcollect would have given them.
 */
#include "base/java_names.h"
#include "base/markers.h"
#include "base/text.h"
#include "format/dialect.h"
#include "format/jfr/reader.h"
#include "profile/language.h"
#include "profile/sources.h"
#include "profile/sprint.h"

#define MAX_ATTRIBUTES 256

typedef u32 translator(struct jfr_reader *reader, struct jfr_value value);

/* Calls @make, unless it has already been called for the same constant. */
static u32 translate(struct jfr_reader *reader, struct jfr_value value,
		     translator *make)
{
	struct jfr_constant *constant = kc_jfr_constant(&reader->chunk, value);
	u32 id;

	if (constant && constant->translator == make)
		return constant->id;
	if (reader->depth > MAX_ATTRIBUTES)
		return 0;
	reader->depth++;
	id = make(reader, value);
	reader->depth--;
	if (constant) {
		constant->translator = make;
		constant->id = id;
	}
	return id;
}

static u32 make_string(struct jfr_reader *reader, struct jfr_value value)
{
	return kc_intern_string(reader->profile,
				kc_jfr_get_text(reader, value));
}

static u32 make_thread(struct jfr_reader *reader, struct jfr_value value)
{
	struct jfr_object thread;
	const char *name;
	bool is_virtual;
	u64 tid;

	if (!kc_jfr_fields(&reader->chunk, value, &thread))
		return 0;
	is_virtual = thread.fields[FIELD_VIRTUAL].number;
	tid = thread.fields[FIELD_OS_THREAD_ID].number;
	name = kc_jfr_get_text(reader, thread.fields[FIELD_JAVA_NAME]);
	if (!*name)
		name = kc_jfr_get_text(reader, thread.fields[FIELD_OS_NAME]);
	/* That is how async-profiler calls a thread whose name it lacks. */
	if (kc_starts_with(name, "[tid="))
		name = "";
	if (is_virtual && !*name)
		name = "virtual thread";
	if (is_virtual || tid > UINT32_MAX)
		tid = 0;
	if (reader->producer == JFR_BY_KCOLLECT)
		return kc_intern_thread(reader->profile, 0, tid, name, NULL);
	return kc_intern_thread(reader->profile, reader->pid, tid, name,
				"java");
}

u32 kc_jfr_get_thread(struct jfr_reader *reader, struct jfr_value value)
{
	return translate(reader, value, make_thread);
}

/* Replaces the contents of @out by the JVM's name of a class. */
static const char *internal_name(struct jfr_reader *reader,
				 struct jfr_value value, struct kc_buffer *out)
{
	struct jfr_object class;

	kc_jfr_fields(&reader->chunk, value, &class);
	return kc_jfr_text(&reader->chunk, class.fields[FIELD_NAME], out);
}

static u32 make_class(struct jfr_reader *reader, struct jfr_value value)
{
	KC_BUFFER(name);

	kc_jvm_add_type_name(&name,
			     internal_name(reader, value, &reader->text));
	return name.size ? kc_intern_marker(reader->profile,
					    kc_buffer_text(&name)) :
			   0;
}

u32 kc_jfr_get_class(struct jfr_reader *reader, struct jfr_value value)
{
	return translate(reader, value, make_class);
}

static u32 java_frame(struct kc_profile *profile, const char *class,
		      const char *method)
{
	struct kc_frame frame = { .kind = KC_FRAME_JIT,
				  .language = KC_LANGUAGE_JAVA };
	KC_BUFFER(name);

	kc_jvm_add_class_name(&name, class);
	kc_buffer_printf(&name, "%s%s", *class && *method ? "." : "", method);
	if (!name.size)
		return kc_intern_marker(profile, KC_UNKNOWN_METHOD);
	frame.function =
		kc_intern_function(profile, kc_buffer_text(&name), NULL);
	return kc_intern_frame(profile, &frame);
}

/* Our name for one of async-profiler's placeholder frames, or NULL. */
static const char *agent_marker(const char *name)
{
	static const struct {
		const char *theirs, *ours;
	} markers[] = {
		{ "truncated", KC_TRUNCATED },
		{ "unknown", KC_UNKNOWN_METHOD },
		{ "unknown_nmethod", KC_UNKNOWN_METHOD },
		{ "stale_jmethodID", KC_UNKNOWN_METHOD },
		{ "GC_active", KC_BROKEN },
		{ "deoptimization", KC_BROKEN },
		{ "no_Java_frame", KC_BROKEN },
		{ "not_walkable_Java", KC_BROKEN },
		{ "not_walkable_not_Java", KC_BROKEN },
		{ "safepoint", KC_BROKEN },
		{ "skipped", KC_BROKEN },
		{ "storage_overflow", KC_BROKEN },
		{ "unexpected_state", KC_BROKEN },
		{ "unknown_Java", KC_BROKEN },
		{ "unknown_state", KC_BROKEN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		if (!strcmp(name, markers[i].theirs))
			return markers[i].ours;
	return kc_starts_with(name, "break_") ? KC_BROKEN : NULL;
}

/* async-profiler gives a frame its library as a class, if it is in one. */
static u32 agent_frame(struct kc_profile *profile, struct kc_frame frame,
		       const char *library, const char *name)
{
	const char *marker = *library ? NULL : agent_marker(name);

	if (marker)
		return kc_intern_marker(profile, marker);
	/* Code without a symbol has the path of its file as a name. */
	if (*name == '/')
		return kc_intern_unnamed_in(profile, name);
	if (frame.kind == KC_FRAME_NATIVE && *library)
		frame.binary = kc_intern_binary(profile, library, NULL);
	else if (frame.kind == KC_FRAME_NATIVE)
		frame.kind = KC_FRAME_STUB;
	kc_parse_frame_name(profile, &frame, name, NULL);
	return kc_intern_frame(profile, &frame);
}

/* Whether @class is the name of a kind of frame. If so, sets *@kind. */
static bool parse_kind(const char *class, enum kc_frame_kind *kind)
{
	for (*kind = 0; *kind < KC_FRAME_KINDS; (*kind)++)
		if (!strcmp(class, kc_kind_name(*kind)))
			return true;
	return false;
}

/* In kcollect's files, the class is the frame's kind, language or binary. */
static u32 own_frame(struct kc_profile *profile, struct kc_frame frame,
		     const char *class, const char *name)
{
	enum kc_frame_kind kind;

	for (int language = 1; language < KC_LANGUAGES; language++)
		if (!strcmp(class, kc_language_name(language)))
			frame.language = language;
	if (parse_kind(class, &kind))
		frame.kind = kind;
	else if (!frame.language)
		frame.binary = kc_intern_binary(profile, class, NULL);
	else if (frame.language != KC_LANGUAGE_GO)
		frame.kind = KC_FRAME_JIT;
	kc_parse_frame_name(profile, &frame, name, NULL);
	return kc_intern_frame(profile, &frame);
}

/* Returns a frame in the method, without a line or a tier. */
static u32 make_method(struct jfr_reader *reader, struct jfr_value value)
{
	struct kc_profile *profile = reader->profile;
	bool is_own = reader->producer == JFR_BY_KCOLLECT;
	const char *class, *name, *descriptor;
	struct kc_frame frame = {};
	struct jfr_object method;
	enum kc_frame_kind kind;
	KC_BUFFER(class_text);
	KC_BUFFER(name_text);

	kc_jfr_fields(&reader->chunk, value, &method);
	class = internal_name(reader, method.fields[FIELD_TYPE], &class_text);
	name = kc_jfr_text(&reader->chunk, method.fields[FIELD_NAME],
			   &name_text);
	descriptor = kc_jfr_get_text(reader, method.fields[FIELD_DESCRIPTOR]);
	if (!strcmp(descriptor, JFR_KERNEL_DESCRIPTOR))
		frame.kind = KC_FRAME_KERNEL;
	else if (!*name || strcmp(descriptor, JFR_NATIVE_DESCRIPTOR) != 0)
		return java_frame(
			profile,
			is_own && parse_kind(class, &kind) ? "" : class, name);
	return is_own ? own_frame(profile, frame, class, name) :
			agent_frame(profile, frame, class, name);
}

/* Returns the enum kc_frame_kind of a Java frame of this type. */
static u32 make_tier(struct jfr_reader *reader, struct jfr_value value)
{
	const char *type = kc_jfr_get_text(reader, value);

	if (!strcmp(type, "Interpreted"))
		return KC_FRAME_INTERPRETED;
	if (!strcmp(type, "Inlined"))
		return KC_FRAME_INLINED;
	return strcmp(type, "C1 compiled") ? KC_FRAME_JIT : KC_FRAME_C1;
}

static u32 get_frame(struct jfr_reader *reader, const struct jfr_value *fields)
{
	struct kc_profile *profile = reader->profile;
	struct jfr_frame wanted = {
		.method = translate(reader, fields[FIELD_METHOD], make_method),
		.kind = translate(reader, fields[FIELD_TYPE], make_tier),
		.line = max((s32)fields[FIELD_LINE_NUMBER].number, 0),
	};
	u32 row = kc_intern_row_by(&reader->frames, wanted,
				   offsetof(struct jfr_frame, id));
	struct jfr_frame *known = &reader->frames.items[row];
	struct kc_frame frame = profile->frames.items[wanted.method];

	if (known->id)
		return known->id;
	if (frame.kind == KC_FRAME_JIT && frame.language == KC_LANGUAGE_JAVA)
		frame.kind = wanted.kind;
	if (frame.kind != KC_FRAME_MARKER)
		frame.line = wanted.line;
	/* Without a language, kc_intern_frame() searches the name for one. */
	if (!frame.language && frame.line)
		reader->chunk.budget -=
			strlen(kc_function_name(profile, &frame));
	known->id = kc_intern_frame(profile, &frame);
	return known->id;
}

static u32 make_stack(struct jfr_reader *reader, struct jfr_value value)
{
	struct jfr_chunk *chunk = &reader->chunk;
	struct jfr_object trace, frame = {};
	struct jfr_value frames;
	struct kc_reader in;
	u32 stack = 0;

	kc_jfr_fields(chunk, value, &trace);
	frames = trace.fields[FIELD_FRAMES];
	in = kc_jfr_bytes(chunk, frames);
	reader->path.count = 0;
	while (frames.at && reader->path.count < frames.number &&
	       !kc_jfr_is_over_limit(reader) &&
	       kc_jfr_decode(chunk, frames.class, &in, &frame)) {
		u32 id = get_frame(reader, frame.fields);

		*kc_vec_add(&reader->path) = id;
	}
	/* kcollect's own stacks have their marker among the frames. */
	if (trace.fields[FIELD_TRUNCATED].number &&
	    reader->producer != JFR_BY_KCOLLECT)
		stack = kc_push_marker(reader->profile, 0, KC_TRUNCATED);
	while (reader->path.count && !kc_jfr_is_over_limit(reader))
		stack = kc_intern_stack(
			reader->profile, stack,
			reader->path.items[--reader->path.count]);
	return stack;
}

u32 kc_jfr_get_stack(struct jfr_reader *reader, struct jfr_value value)
{
	return translate(reader, value, make_stack);
}

/* An attribute has a stack as in collapsed text. */
static u32 parse_stack(struct jfr_reader *reader, struct jfr_value value)
{
	char *rest = kc_jfr_get_text(reader, value);
	u32 stack = 0;

	while (rest && *rest && !kc_jfr_is_over_limit(reader)) {
		char *name = strsep(&rest, ";");
		struct kc_frame frame = { .kind = kc_strip_suffix(name) };

		kc_parse_frame_name(reader->profile, &frame, name, NULL);
		stack = kc_intern_stack(reader->profile, stack,
					kc_intern_frame(reader->profile,
							&frame));
	}
	return stack;
}

static u32 parse_thread(struct jfr_reader *reader, struct jfr_value value)
{
	return kc_parse_thread(reader->profile, kc_jfr_get_text(reader, value));
}

static u64 attribute_value(struct jfr_reader *reader, enum kc_value_type type,
			   struct jfr_value value)
{
	switch (type) {
	case KC_VALUE_NUMBER:
		return strtoull(kc_jfr_get_text(reader, value), NULL, 10);
	case KC_VALUE_THREAD:
		return translate(reader, value, parse_thread);
	case KC_VALUE_STACK:
		return translate(reader, value, parse_stack);
	default:
		return translate(reader, value, make_string);
	}
}

static bool is_full(const struct kc_profile *profile, u32 set)
{
	size_t count = 0;

	for (; set; set = profile->attributes.items[set].rest)
		count++;
	return count >= MAX_ATTRIBUTES;
}

static u32 make_attributes(struct jfr_reader *reader, struct jfr_value value)
{
	enum kc_value_type type = KC_VALUE_STRING;
	struct jfr_object attribute;
	const char *type_name;
	u64 content;
	u32 rest;

	if (!kc_jfr_fields(&reader->chunk, value, &attribute))
		return 0;
	rest = kc_jfr_get_attributes(reader, attribute.fields[FIELD_NEXT]);
	if (is_full(reader->profile, rest))
		return rest;
	type_name = kc_jfr_get_text(reader, attribute.fields[FIELD_TYPE]);
	for (int other = 0; other < KC_VALUE_TYPES; other++)
		if (!strcmp(type_name, kc_jfr_value_type_name(other)))
			type = other;
	content = attribute_value(reader, type, attribute.fields[FIELD_VALUE]);
	return kc_intern_attribute(reader->profile, rest,
				   kc_jfr_get_text(reader,
						   attribute.fields[FIELD_KEY]),
				   type, content);
}

u32 kc_jfr_get_attributes(struct jfr_reader *reader, struct jfr_value value)
{
	return translate(reader, value, make_attributes);
}
