/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where each release of CPython keeps the fields that kcollect reads. All
 * offsets are in bytes, and are the same on x86-64 and arm64. An offset of 0
 * means that the release has no such field, unless a comment says otherwise.
 */
#ifndef KC_RUNTIME_PYTHON_LAYOUT_H
#define KC_RUNTIME_PYTHON_LAYOUT_H

#include "process/process.h"

#define KC_PY_RELEASES "3.9 to 3.14"
#define KC_PY_EVALUATOR "_PyEval_EvalFrameDefault"

/* These offsets are the same in every release. */
#define KC_PY_STATE_NEXT 8
#define KC_PY_STATE_INTERPRETER 16
#define KC_PY_GIL_HOLDER 8
#define KC_PY_GIL_LOCKED 16
/* The least "owner" of the frame that stands for a call from C. */
#define KC_PY_ENTRY_OWNER 3

/* Where an instance of a Python class keeps its attributes. */
enum kc_py_attributes {
	KC_PY_AT_DICT_OFFSET, /* in a dict, at its type's tp_dictoffset */
	/* The others have a pointer to a dict before the object, and ... */
	KC_PY_VALUES_BESIDE, /* ... before that, one to an array of values */
	KC_PY_VALUES_TAGGED, /* ... if it is odd, it leads to values instead */
	KC_PY_VALUES_INLINE, /* ... if it is null, values follow the object */
};

struct kc_py_layout {
	u8 minor;
	bool free_threaded;

	struct { /* _PyRuntimeState */
		u16 interpreters, gil;
	} runtime;
	struct { /* PyInterpreterState */
		u16 threads;
		u16 gil; /* a pointer */
	} interpreter;
	struct { /* PyThreadState */
		u16 thread_id;
		u16 frame; /* points to a _PyCFrame if @cframe.previous is set
			    */
	} state;
	struct { /* _PyCFrame; @frame may be 0 */
		u16 frame, previous;
	} cframe;
	struct { /* _PyInterpreterFrame or PyFrameObject; @code may be 0 */
		u16 code, previous, position, owner, locals;
		u16 bytecode_index; /* in @code.bytecodes */
		/* The range that holds these fields, except @locals. */
		u16 start, end;
		/*
		 * The size of the units that @position counts, or 0 if it is a
		 * pointer into the bytecode.
		 */
		u8 position_unit;
	} frame;
	struct { /* PyCodeObject */
		u16 first_line, file, name, qualified_name, lines, bytecode;
		u16 bytecodes; /* each thread's copy of the bytecode */
		u16 version;   /* a number that no other code object has */
	} code;
	/* The lowest bit of a reference in a frame may be set, as a tag. */
	bool tags_references;
	u8 ascii_data;	 /* after the size of PyObject, as are the next two */
	u8 wide_data;	 /* of a compact string that is not ASCII */
	u8 string_kind;	 /* the first bit of "kind" in a string's state */
	u16 shared_keys; /* ht_cached_keys, after the size of PyObject */
	enum kc_py_attributes attributes;
	/*
	 * From 3.13 on, _PyRuntime begins with a table of offsets for
	 * debuggers. This is where that has the offset of @interpreter.gil.
	 */
	u8 debug_gil;
};

/* One process's CPython. */
struct kc_py_vm {
	struct kc_process *process;
	struct kc_py_layout layout;
	u64 runtime; /* the address of _PyRuntime */
	/* sizeof(PyObject), whose last word is the object's type. */
	u32 header;
	char release[32]; /* such as "3.12.1", for messages */
};

/*
 * Fills in @vm, whose @process must be set, for the interpreter in @mapping.
 * Returns -ENOTSUP for a release that is not known, or an error of
 * kc_process_read(). @vm->release is set in any case.
 */
int kc_py_identify(struct kc_py_vm *vm, struct kc_mapping *mapping);

#endif
