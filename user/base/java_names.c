// SPDX-License-Identifier: GPL-2.0-only
/* Converts Java strings and class names to UTF-8. */
#include "base/java_names.h"

#include "base/reader.h"
#include "base/text.h"

#define REPLACEMENT 0xfffd
#define LAMBDA "$$Lambda"
#define DIGITS "0123456789"

static void add_code_point(struct kc_buffer *out, u32 point)
{
	if (!point || point >> 11 == 0x1b) /* NUL, or an unpaired surrogate */
		point = REPLACEMENT;
	kc_text_encode(out, point);
}

void kc_jvm_add_units(struct kc_buffer *out, const u8 *bytes, size_t size,
		      size_t unit_size)
{
	struct kc_reader units = kc_reader_over(bytes, size);

	while (units.left) {
		u32 point = kc_read_uint(&units, unit_size);
		struct kc_reader ahead = units;
		u32 low = kc_read_uint(&ahead, unit_size);

		if (point >> 10 == 0x36 && low >> 10 == 0x37) {
			point = 0x10000 + ((point & 0x3ff) << 10) +
				(low & 0x3ff);
			units = ahead;
		}
		add_code_point(out, point);
	}
}

/* Modified UTF-8 differs from UTF-8 only in NUL and in surrogates. */
static bool is_modified(const u8 *bytes, size_t size)
{
	for (size_t i = 0; i + 1 < size; i++)
		if (bytes[i] == 0xc0 ||
		    (bytes[i] == 0xed && bytes[i + 1] >= 0xa0))
			return true;
	return false;
}

/*
 * Modified UTF-8 encodes each UTF-16 unit separately, even half of a surrogate
 * pair.
 */
void kc_jvm_add_modified_utf8(struct kc_buffer *out, const u8 *bytes,
			      size_t size)
{
	struct kc_reader text = kc_reader_over(bytes, size);
	KC_BUFFER(units);

	if (!is_modified(bytes, size)) {
		kc_buffer_add(out, bytes, size);
		return;
	}
	while (text.left) {
		u16 unit = kc_read_u8(&text);
		unsigned int more = (unit >= 0xc0) + (unit >= 0xe0);

		if (more)
			unit &= 0x3f >> more;
		while (more--)
			unit = unit << 6 | (kc_read_u8(&text) & 0x3f);
		kc_buffer_add(&units, &unit, sizeof(unit));
	}
	kc_jvm_add_units(out, units.bytes, units.size, sizeof(u16));
}

/*
 * If the first @length bytes of @name end with @marker and then a number made
 * of @digits, returns the length without both. Otherwise returns @length.
 */
static size_t without_number(const char *name, size_t length,
			     const char *marker, const char *digits)
{
	size_t marker_length = strlen(marker), end = length;

	while (end && strchr(digits, name[end - 1]))
		end--;
	if (end == length || end <= marker_length ||
	    memcmp(name + end - marker_length, marker, marker_length) != 0)
		return length;
	return end - marker_length;
}

/*
 * The length of @symbol without the suffixes that differ from run to run. The
 * name of a hidden class ends in an address, after a '+' inside the JVM, a '.'
 * in JVMTI and a '/' in Java. JFR and older releases have a hash code there.
 * Before JDK 21, the name of a lambda also has a counter.
 */
static size_t stable_length(const char *symbol)
{
	static const char *const hashes[] = { "/", "." };
	static const char *const addresses[] = { "+0x", "/0x", ".0x" };
	size_t length = strlen(symbol), stem;

	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++)
		length = without_number(symbol, length, hashes[i], DIGITS);
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		length = without_number(symbol, length, addresses[i],
					DIGITS "abcdef");
	stem = without_number(symbol, length, LAMBDA "$", DIGITS);
	return stem < length ? stem + strlen(LAMBDA) : length;
}

void kc_jvm_add_class_name(struct kc_buffer *out, const char *symbol)
{
	size_t start = out->size;

	kc_jvm_add_modified_utf8(out, (const u8 *)symbol,
				 stable_length(symbol));
	for (size_t i = start; i < out->size; i++)
		if (out->bytes[i] == '/')
			out->bytes[i] = '.';
}

void kc_jvm_add_type_name(struct kc_buffer *out, const char *symbol)
{
	static const char *const primitives[] = { "Zboolean", "Bbyte",	"Cchar",
						  "Sshort",   "Iint",	"Jlong",
						  "Ffloat",   "Ddouble" };
	size_t dimensions = strspn(symbol, "[");
	const char *element = symbol + dimensions;
	char *name __autofree = NULL;

	if (dimensions && *element == 'L')
		name = kc_strndup(element + 1, strcspn(element + 1, ";"));
	for (size_t i = 0; dimensions && i < ARRAY_SIZE(primitives); i++)
		if (*element == *primitives[i])
			element = primitives[i] + 1;

	kc_jvm_add_class_name(out, name ?: element);
	while (dimensions--)
		kc_buffer_add_text(out, "[]");
}
