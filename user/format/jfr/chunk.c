// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the records and the constant pools of a JFR chunk. */
#include "format/jfr/chunk.h"

/* How deep values may be nested in values. The JDK's are three deep. */
#define MAX_NESTING 16
#define BUDGET_PER_BYTE 64
#define CONSTANT_KEY_SIZE offsetof(struct jfr_constant, at)

bool kc_jfr_next_record(struct kc_reader *records, struct jfr_record *record)
{
	struct kc_reader in = *records;
	u64 size = kc_jfr_read_number(&in);
	size_t head;

	record->type = kc_jfr_read_number(&in);
	head = records->left - in.left;
	if (in.failed || size < head || size > records->left)
		return false;
	record->fields = kc_reader_over(in.next, size - head);
	kc_read_bytes(records, size);
	return true;
}

static void read_fields(const struct jfr_schema *schema,
			const struct jfr_class *class, struct kc_reader *in,
			struct jfr_object *object, int depth);

/*
 * Consumes a value that is not in a pool, and returns it if it is an integer.
 * Every value takes at least a byte, which bounds the work.
 */
static u64 read_value(const struct jfr_schema *schema,
		      const struct jfr_class *class, struct kc_reader *in,
		      int depth)
{
	enum jfr_string form;

	switch (class->encoding) {
	case JFR_AS_VARINT:
		return kc_jfr_read_number(in);
	case JFR_AS_BYTE:
		return kc_read_u8(in);
	case JFR_AS_FLOAT:
		kc_read_u32(in);
		break;
	case JFR_AS_DOUBLE:
		kc_read_u64(in);
		break;
	case JFR_AS_STRING:
		form = kc_read_u8(in);
		if (form == JFR_STRING_POOLED)
			kc_jfr_read_number(in);
		else
			kc_jfr_read_string(in, form, NULL);
		break;
	default:
		read_fields(schema, class, in, NULL, depth + 1);
	}
	return 0;
}

static struct jfr_value read_field(const struct jfr_schema *schema,
				   const struct jfr_field *field,
				   struct kc_reader *in, int depth)
{
	u64 length = field->is_array ? kc_jfr_read_number(in) : 1;
	struct jfr_value value = { field->class, 0, in->next };

	if (!field->class) {
		kc_jfr_reject(in);
		return value;
	}
	for (u64 i = 0; i < length && !in->failed; i++)
		value.number =
			field->is_pooled ?
				kc_jfr_read_number(in) :
				read_value(schema, field->class, in, depth);
	if (field->is_array)
		value.number = length;
	/* The one array that the reader uses has its elements in place. */
	if (field->is_array && field->is_pooled)
		return (struct jfr_value){};
	if (field->is_pooled)
		value.at = NULL;
	return value;
}

static void read_fields(const struct jfr_schema *schema,
			const struct jfr_class *class, struct kc_reader *in,
			struct jfr_object *object, int depth)
{
	if (!class->field_count || depth > MAX_NESTING)
		kc_jfr_reject(in);
	for (u32 i = 0; i < class->field_count && !in->failed; i++) {
		const struct jfr_field *field =
			&schema->fields.items[class->first_field + i];
		struct jfr_value value = read_field(schema, field, in, depth);

		if (object)
			object->fields[field->name] = value;
	}
}

bool kc_jfr_decode(const struct jfr_chunk *chunk, const struct jfr_class *class,
		   struct kc_reader *in, struct jfr_object *object)
{
	read_fields(&chunk->schema, class, in, object, 0);
	return !in->failed;
}

/* If a key occurs again, its first value stays. */
static void index_pool(struct jfr_chunk *chunk, struct kc_reader *in)
{
	const struct jfr_class *class =
		kc_map_get(&chunk->schema.by_id, kc_jfr_read_number(in));
	u64 left = kc_jfr_read_number(in);

	if (!class && left)
		kc_jfr_reject(in);
	for (; left && !in->failed && chunk->budget >= 0; left--) {
		struct jfr_constant constant = { .key = kc_jfr_read_number(in),
						 .class = class };

		constant.at = in->next;
		read_value(&chunk->schema, class, in, 0);
		if (!in->failed)
			kc_intern_row_by(&chunk->constants, constant,
					 CONSTANT_KEY_SIZE);
		if (chunk->constants.count > KC_MAX_ROWS)
			chunk->budget = -1;
	}
}

static void index_pools(struct jfr_chunk *chunk, struct kc_reader in)
{
	/* Skip the start time, duration, link to earlier pools, and flags. */
	for (int i = 0; i < 3; i++)
		kc_jfr_read_number(&in);
	kc_read_u8(&in);
	for (u64 left = kc_jfr_read_number(&in); left && !in.failed; left--)
		index_pool(chunk, &in);
	chunk->is_damaged |= in.failed;
}

bool kc_jfr_open_chunk(struct jfr_chunk *chunk, struct kc_reader body)
{
	struct kc_reader rest = body, metadata = {};
	struct jfr_record record;

	/* A later metadata record has all the types of an earlier one. */
	while (kc_jfr_next_record(&rest, &record))
		if (record.type == JFR_METADATA)
			metadata = record.fields;
	*chunk = (struct jfr_chunk){
		.records = kc_reader_over(body.next, body.left - rest.left),
		.budget = BUDGET_PER_BYTE * body.left,
	};
	if (!kc_jfr_parse_schema(&chunk->schema, metadata))
		return false;
	for (rest = chunk->records; kc_jfr_next_record(&rest, &record);)
		if (record.type == JFR_POOLS)
			index_pools(chunk, record.fields);
	return true;
}

void kc_jfr_close_chunk(struct jfr_chunk *chunk)
{
	kc_jfr_schema_free(&chunk->schema);
	kc_rows_free(&chunk->constants);
}

struct jfr_constant *kc_jfr_constant(const struct jfr_chunk *chunk,
				     struct jfr_value value)
{
	struct jfr_constant wanted = { .key = value.number,
				       .class = value.class };

	if (value.at || !value.class)
		return NULL;
	kc_index_for_each(match, &chunk->constants.index,
			  (u32)kc_hash_bytes(&wanted, CONSTANT_KEY_SIZE))
		if (!memcmp(&chunk->constants.items[match.id], &wanted,
			    CONSTANT_KEY_SIZE))
			return &chunk->constants.items[match.id];
	return NULL;
}

struct kc_reader kc_jfr_bytes(const struct jfr_chunk *chunk,
			      struct jfr_value value)
{
	const struct jfr_constant *constant = kc_jfr_constant(chunk, value);
	const u8 *at = constant ? constant->at : value.at;

	if (!at || chunk->budget < 0)
		return (struct kc_reader){};
	return kc_reader_over(at,
			      chunk->records.next + chunk->records.left - at);
}

bool kc_jfr_fields(struct jfr_chunk *chunk, struct jfr_value value,
		   struct jfr_object *object)
{
	struct kc_reader in = kc_jfr_bytes(chunk, value);
	size_t before = in.left;

	*object = (struct jfr_object){};
	if (!in.left || value.class->encoding != JFR_AS_FIELDS)
		return false;
	if (!kc_jfr_decode(chunk, value.class, &in, object))
		*object = (struct jfr_object){};
	chunk->budget -= before - in.left;
	return !in.failed;
}

/*
 * Appends @value to @out if it is a string in place. If it refers to a string
 * or wraps one, returns that instead.
 */
static struct jfr_value read_text(struct jfr_chunk *chunk,
				  struct jfr_value value, struct kc_buffer *out)
{
	const struct jfr_schema *schema = &chunk->schema;
	struct kc_reader in = kc_jfr_bytes(chunk, value);
	const struct jfr_class *class = value.class;
	struct jfr_value next = {};
	size_t before = in.left;

	if (!in.left)
		return next;
	if (class->encoding == JFR_AS_STRING) {
		enum jfr_string form = kc_read_u8(&in);

		if (form == JFR_STRING_POOLED)
			next = (struct jfr_value){ class,
						   kc_jfr_read_number(&in),
						   NULL };
		else
			kc_jfr_read_string(&in, form, out);
	} else if (class->field_count == 1) {
		next = read_field(schema,
				  &schema->fields.items[class->first_field],
				  &in, 0);
	}
	chunk->budget -= before - in.left;
	return next;
}

char *kc_jfr_text(struct jfr_chunk *chunk, struct jfr_value value,
		  struct kc_buffer *out)
{
	out->size = 0;
	for (int hops = 0; value.class && hops < MAX_NESTING; hops++)
		value = read_text(chunk, value, out);
	return kc_buffer_text(out);
}
