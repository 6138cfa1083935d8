/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads CPython's objects from the process as it is now, some time after the
 * sample. An object may have been freed since, so callers must check what they
 * get against the sample.
 */
#ifndef KC_RUNTIME_PYTHON_OBJECT_H
#define KC_RUNTIME_PYTHON_OBJECT_H

#include "runtime/python/layout.h"

#define KC_PY_TYPE_NAME_BYTES 16

/* The word at @address, or 0 if it cannot be read. */
u64 kc_py_word(const struct kc_py_vm *vm, u64 address);

/*
 * Copies as much of the name of @object's type as fits to @name, or "" if that
 * cannot be read. Returns @name.
 */
const char *kc_py_type_name(const struct kc_py_vm *vm, u64 object,
			    char name[KC_PY_TYPE_NAME_BYTES]);

/*
 * Appends the str @object to @out as UTF-8, and cuts a very long one short.
 * Returns false if @object cannot be read, or is not a compact str.
 */
bool kc_py_string(const struct kc_py_vm *vm, u64 object, struct kc_buffer *out);

/*
 * Appends the contents of the bytes object @object to @out. Returns false if
 * they are longer than @limit, or if reading them fails.
 */
bool kc_py_bytes(const struct kc_py_vm *vm, u64 object, size_t limit,
		 struct kc_buffer *out);

/*
 * Returns the address of the value of the attribute @name of @object, an
 * instance of a Python class; or 0. The attributes of the class are not
 * searched.
 */
u64 kc_py_attribute(const struct kc_py_vm *vm, u64 object, const char *name);

#endif
