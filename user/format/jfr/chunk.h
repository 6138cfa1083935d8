/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes one chunk of a JFR file: its records, and the constant pools that
 * they refer to. This knows the encoding, but not what any type means.
 */
#ifndef KC_FORMAT_JFR_CHUNK_H
#define KC_FORMAT_JFR_CHUNK_H

#include "format/jfr/schema.h"

struct jfr_value {
	const struct jfr_class *class; /* NULL if there is no such field */
	/* The number, the key in the pool of @class, or an array's length. */
	u64 number;
	/* The encoded value, or first element. NULL for a key in a pool. */
	const u8 *at;
};

/* An event, or another value that has fields. */
struct jfr_object {
	struct jfr_value fields[FIELD_NAMES];
};

/* An entry of a constant pool. */
struct jfr_constant {
	u64 key;
	const struct jfr_class *class;
	const u8 *at;
	/* The entry's id in the profile, and the function that has made it. */
	const void *translator;
	u32 id;
};

struct jfr_chunk {
	struct kc_reader records; /* only whole ones */
	struct jfr_schema schema;
	KC_TABLE(struct jfr_constant) constants;
	/*
	 * The bytes of constants that may still be read. Any number of values
	 * can refer to one constant, so the chunk's size is no bound on that.
	 */
	s64 budget;
	bool is_damaged; /* some record could not be decoded */
};

struct jfr_record {
	u64 type;
	struct kc_reader fields;
};

/*
 * Opens the chunk whose bytes after the header are @body, as far as its records
 * are whole. Returns false if it has no valid metadata. The header's offsets
 * are not used, since they are missing or wrong in a chunk that is cut short.
 */
bool kc_jfr_open_chunk(struct jfr_chunk *chunk, struct kc_reader body);
void kc_jfr_close_chunk(struct jfr_chunk *chunk);

/* Consumes a record. Returns false if no whole one is left. */
bool kc_jfr_next_record(struct kc_reader *records, struct jfr_record *record);
/* Consumes a value of @class, into @object. Returns false if it is invalid. */
bool kc_jfr_decode(const struct jfr_chunk *chunk, const struct jfr_class *class,
		   struct kc_reader *in, struct jfr_object *object);

/* The constant that @value refers to, or NULL. */
struct jfr_constant *kc_jfr_constant(const struct jfr_chunk *chunk,
				     struct jfr_value value);
/* The bytes of the chunk from @value on, or from the constant that it names. */
struct kc_reader kc_jfr_bytes(const struct jfr_chunk *chunk,
			      struct jfr_value value);
/* Decodes the fields of @value. If it is null, gives none and returns false. */
bool kc_jfr_fields(struct jfr_chunk *chunk, struct jfr_value value,
		   struct jfr_object *object);
/*
 * Replaces the contents of @out by the text of @value, and returns that. @value
 * is a string, or a type with just one, such as a symbol. Anything else is "".
 */
char *kc_jfr_text(struct jfr_chunk *chunk, struct jfr_value value,
		  struct kc_buffer *out);

#endif
