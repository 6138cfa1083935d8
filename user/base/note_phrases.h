/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The phrases by which a profile's notes are recognized (profile/notes.c).
 * Recordings hold only the text of a note, so one that must be recognized is
 * written with its constant. If a phrase changes, the old one must stay in the
 * table of profile/notes.c, for the recordings that have it.
 */
#ifndef KC_BASE_NOTE_PHRASES_H
#define KC_BASE_NOTE_PHRASES_H

#define KC_PHRASE_NO_SAMPLES "there are no samples"

#define KC_PHRASE_WITH_PERF "sampled with perf, as "
/* Each of these three may follow KC_PHRASE_WITH_PERF. */
#define KC_PHRASE_NOT_LOADED "the kcollect module is not loaded"
#define KC_PHRASE_NO_MODULES "this kernel takes no modules"
#define KC_PHRASE_MODULES_DISABLED "kernel.modules_disabled"

#define KC_PHRASE_NO_KERNEL_TIME "kernel frames, and all time in the kernel"
#define KC_PHRASE_POLLED_WAITS "waits come from polling /proc"

#define KC_PHRASE_DELETED "was deleted or replaced"
#define KC_PHRASE_NOT_UNWOUND "is not unwound: "
#define KC_PHRASE_NO_DOWNLOAD "debuginfod gave no debug file"
#define KC_PHRASE_LACKS_LINES "lacks lines"
#define KC_PHRASE_LACKS_INLINED "lacks some inlined frames"
#define KC_PHRASE_NO_KERNEL_LINES "there are no lines for"

#define KC_PHRASE_JVM_PRECISION "DebugNonSafepoints"
#define KC_PHRASE_JVM_THREAD_NAMES "Java thread names"
#define KC_PHRASE_JVM_FALLBACK "needed a fallback"

/* With either of these, a stack may lack its root and not be marked so. */
#define KC_PHRASE_FRAME_POINTERS "follow frame pointers"
#define KC_PHRASE_NO_CALLERS "without their callers"

#endif
