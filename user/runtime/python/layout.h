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

/*
 * Offsets in PyThreadState and in the GIL's struct, which are the same in every
 * release. A free-threaded build moves the GIL's fields up by one word.
 */
#define KC_PY_STATE_NEXT 8
#define KC_PY_STATE_INTERPRETER 16
#define KC_PY_GIL_HOLDER 8
#define KC_PY_GIL_LOCKED 16
/*
 * A frame whose "owner" is at least this is an entry frame, which runs no
 * Python function and marks a call of the interpreter from C.
 */
#define KC_PY_ENTRY_OWNER 3

/* Where an instance of a Python class keeps its attributes. */
enum kc_py_attributes {
	KC_PY_AT_DICT_OFFSET, /* in a dict, at its type's tp_dictoffset */
	/*
	 * In the other cases, a dict pointer precedes the object. But the
	 * values may be in an array instead of a dict, with their keys in the
	 * type. Each case says where that array is.
	 */
	KC_PY_VALUES_BESIDE, /* the word before the dict pointer points to it */
	KC_PY_VALUES_TAGGED, /* at the dict pointer plus 1, if that is odd */
	KC_PY_VALUES_INLINE, /* after the object, if the dict pointer is null */
};

struct kc_py_layout {
	u8 minor;
	bool free_threaded;

	struct { /* _PyRuntimeState */
		u16 interpreters, gil;
	} runtime;
	struct { /* PyInterpreterState */
		u16 threads;
		u16 gil; /* a pointer to the GIL, if @runtime.gil is 0 */
	} interpreter;
	struct { /* PyThreadState */
		u16 thread_id;
		/*
		 * The pointer to the innermost frame or, if @cframe.previous is
		 * set, to the innermost _PyCFrame.
		 */
		u16 frame;
	} state;
	struct { /* _PyCFrame; 0 is a real offset for @frame */
		u16 frame, previous;
	} cframe;
	/*
	 * _PyInterpreterFrame or, before 3.11, PyFrameObject. 0 is a real
	 * offset for @code and @start.
	 */
	struct {
		u16 code, previous, position, owner, locals;
		/*
		 * The frame's index into co_tlbc (@code.bytecodes below), which
		 * selects the copy of the bytecode that the frame runs.
		 */
		u16 bytecode_index;
		/*
		 * The range of offsets that is copied from each frame into a
		 * sample. It covers the fields above, except @locals.
		 */
		u16 start, end;
		/*
		 * The field at @position gives the current instruction. If the
		 * field is an index into the bytecode, this is the number of
		 * bytes per unit of the index. If the field is a pointer, this
		 * is 0.
		 */
		u8 position_unit;
	} frame;
	struct { /* PyCodeObject */
		u16 first_line, file, name, qualified_name, lines, bytecode;
		u16 bytecodes; /* co_tlbc: per-thread copies of the bytecode */
		u16 version;   /* a number that no other code object has */
	} code;
	/* The lowest bit of a reference in a frame may be set, as a tag. */
	bool tags_references;
	/*
	 * Where the characters of a compact str begin, if it is ASCII and if it
	 * is not. Both count from the end of the PyObject header.
	 */
	u8 ascii_data;
	u8 wide_data;
	/*
	 * The bit position at which the field "kind" begins in a str's state.
	 */
	u8 string_kind;
	/*
	 * From 3.13 on, _PyRuntime begins with _Py_DebugOffsets, a table of
	 * 64-bit words for debuggers. This is the index of the word that gives
	 * @interpreter.gil.
	 */
	u8 debug_gil;
	/* A type's ht_cached_keys, from the end of the PyObject header. */
	u16 shared_keys;
	enum kc_py_attributes attributes;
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
 * Returns 0, -ENOTSUP for a release that is not known, or an error of
 * kc_process_read(). @vm->release is set in any case.
 */
int kc_py_identify(struct kc_py_vm *vm, struct kc_mapping *mapping);

#endif
