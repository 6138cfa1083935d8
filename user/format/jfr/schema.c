// SPDX-License-Identifier: GPL-2.0-only
/* Parses the metadata of a JFR chunk: a tree of elements, as in XML. */
#include "format/jfr/schema.h"

#include "base/java_names.h"
#include "base/quantity.h"

/* A JDK's metadata takes about 100 KiB. */
#define MAX_METADATA (16U << 20)
/* Only descriptions are longer, and those are not used. */
#define MAX_NAME 255

/* What matters of an element. Its attributes are "" if absent. */
struct element {
	const char *tag, *name, *id, *class, *constant_pool, *dimension;
};

static void read_utf16(struct kc_reader *in, u64 length, struct kc_buffer *out)
{
	KC_BUFFER(units);

	for (; length && !in->failed; length--) {
		u16 unit = kc_jfr_read_number(in);

		if (out)
			kc_buffer_add(&units, &unit, sizeof(unit));
	}
	if (out)
		kc_jvm_add_units(out, units.bytes, units.size, sizeof(u16));
}

void kc_jfr_read_string(struct kc_reader *in, enum jfr_string form,
			struct kc_buffer *out)
{
	const u8 *bytes;
	u64 length;

	if (form == JFR_STRING_NULL || form == JFR_STRING_EMPTY)
		return;
	length = kc_jfr_read_number(in);
	if (form == JFR_STRING_UTF16) {
		read_utf16(in, length, out);
		return;
	}
	if (form != JFR_STRING_UTF8 && form != JFR_STRING_LATIN1)
		kc_jfr_reject(in);
	bytes = kc_read_bytes(in, length);
	if (!bytes || !length || !out)
		return;
	if (form == JFR_STRING_UTF8)
		kc_jvm_add_modified_utf8(out, bytes, length);
	else
		kc_jvm_add_units(out, bytes, length, 1);
}

static void read_strings(struct jfr_schema *schema, struct kc_reader *in)
{
	KC_BUFFER(text);

	for (u64 left = kc_jfr_read_number(in); left && !in->failed; left--) {
		text.size = 0;
		kc_jfr_read_string(in, kc_read_u8(in), &text);
		*kc_vec_add(&schema->strings) =
			kc_strndup(kc_buffer_text(&text), MAX_NAME);
	}
}

static const char *read_text(const struct jfr_schema *schema,
			     struct kc_reader *in)
{
	u64 index = kc_jfr_read_number(in);

	if (index < schema->strings.count)
		return schema->strings.items[index];
	kc_jfr_reject(in);
	return "";
}

static struct element read_element(const struct jfr_schema *schema,
				   struct kc_reader *in)
{
	struct element element = { read_text(schema, in), "", "", "", "", "" };

	for (u64 left = kc_jfr_read_number(in); left && !in->failed; left--) {
		const char *key = read_text(schema, in);
		const char *value = read_text(schema, in);

		if (!strcmp(key, "name"))
			element.name = value;
		else if (!strcmp(key, "id"))
			element.id = value;
		else if (!strcmp(key, "class"))
			element.class = value;
		else if (!strcmp(key, "constantPool"))
			element.constant_pool = value;
		else if (!strcmp(key, "dimension"))
			element.dimension = value;
	}
	return element;
}

static enum jfr_encoding encoding_of(const char *name)
{
	static const struct {
		const char *name;
		enum jfr_encoding encoding;
	} primitives[] = {
		{ "long", JFR_AS_VARINT },
		{ "int", JFR_AS_VARINT },
		{ "short", JFR_AS_VARINT },
		{ "char", JFR_AS_VARINT },
		{ "byte", JFR_AS_BYTE },
		{ "boolean", JFR_AS_BYTE },
		{ "float", JFR_AS_FLOAT },
		{ "double", JFR_AS_DOUBLE },
		{ "java.lang.String", JFR_AS_STRING },
	};

	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
		if (!strcmp(name, primitives[i].name))
			return primitives[i].encoding;
	return JFR_AS_FIELDS;
}

static bool add_class(struct jfr_schema *schema, const struct element *element)
{
	struct jfr_class *class = kc_vec_add(&schema->classes);

	*class = (struct jfr_class){ .name = element->name,
				     .encoding = encoding_of(element->name),
				     .first_field = schema->fields.count };
	return kc_parse_number(element->id, &class->id);
}

#define FIELD_NAME(id, name) name,

static bool add_field(struct jfr_schema *schema, const struct element *element)
{
	static const char *const names[] = { "", JFR_FIELDS(FIELD_NAME) };
	struct jfr_field field = {
		.name = FIELD_NAMES - 1,
		.is_pooled = !strcmp(element->constant_pool, "true"),
		.is_array = !strcmp(element->dimension, "1"),
	};

	if (!schema->classes.count ||
	    !kc_parse_number(element->class, &field.class_id))
		return false;
	while (field.name && strcmp(names[field.name], element->name) != 0)
		field.name--;
	*kc_vec_add(&schema->fields) = field;
	schema->classes.items[schema->classes.count - 1].field_count++;
	return true;
}

/*
 * The elements come depth first, each with its number of children. A class has
 * its fields as children, so a field belongs to the latest class.
 */
static bool read_tree(struct jfr_schema *schema, struct kc_reader *in)
{
	for (u64 left = 1; left && !in->failed; left--) {
		struct element element = read_element(schema, in);

		if (!strcmp(element.tag, "class") &&
		    !add_class(schema, &element))
			return false;
		if (!strcmp(element.tag, "field") &&
		    !add_field(schema, &element))
			return false;
		left = kc_add_capped(left, kc_jfr_read_number(in));
	}
	return !in->failed;
}

bool kc_jfr_parse_schema(struct jfr_schema *schema, struct kc_reader record)
{
	if (record.left > MAX_METADATA)
		return false;
	/* Skip the record's start time, duration and id. */
	for (int i = 0; i < 3; i++)
		kc_jfr_read_number(&record);
	read_strings(schema, &record);
	if (!read_tree(schema, &record))
		return false;
	kc_vec_for_each(class, &schema->classes)
		kc_map_put(&schema->by_id, class->id, class);
	kc_vec_for_each(field, &schema->fields)
		field->class = kc_map_get(&schema->by_id, field->class_id);
	return true;
}

bool kc_jfr_declares(const struct jfr_schema *schema, const char *name)
{
	kc_vec_for_each(class, &schema->classes)
		if (!strcmp(class->name, name))
			return true;
	return false;
}

void kc_jfr_schema_free(struct jfr_schema *schema)
{
	kc_vec_for_each(text, &schema->strings)
		free(*text);
	kc_vec_free(&schema->strings);
	kc_vec_free(&schema->classes);
	kc_vec_free(&schema->fields);
	kc_map_free(&schema->by_id, NULL);
}
