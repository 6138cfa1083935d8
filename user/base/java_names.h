/* SPDX-License-Identifier: GPL-2.0-only */
/* Converts the JVM's internal names to what a Java programmer would write. */
#ifndef KC_BASE_JAVA_NAMES_H
#define KC_BASE_JAVA_NAMES_H

#include "base/buffer.h"

/* All of these functions append UTF-8 to @out. */

/* Converts Latin-1 text if @unit_size is 1, or UTF-16 text if it is 2. */
void kc_jvm_add_units(struct kc_buffer *out, const u8 *bytes, size_t size,
		      size_t unit_size);
void kc_jvm_add_modified_utf8(struct kc_buffer *out, const u8 *bytes,
			      size_t size);
/*
 * Appends the class name @symbol with dots for slashes, and without the
 * suffixes of hidden classes and lambdas, which differ each time a program
 * runs.
 */
void kc_jvm_add_class_name(struct kc_buffer *out, const char *symbol);
/* As kc_jvm_add_class_name(), but for arrays too: "[[I" becomes int[][]. */
void kc_jvm_add_type_name(struct kc_buffer *out, const char *symbol);

#endif
