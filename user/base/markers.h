/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of placeholder frames, which stand for code that could not be
 * identified. A profile's quality figures count them as unsymbolized frames.
 */
#ifndef KC_BASE_MARKERS_H
#define KC_BASE_MARKERS_H

#define KC_UNKNOWN_METHOD "[unknown method]"
/* Marks where frames may be missing, so the stack is not complete. */
#define KC_UNKNOWN_FRAMES "[unknown frames]"
#define KC_TOO_MANY_NAMES "[too many names]"

/* The root of a stack that has only kernel frames. It stands for no code. */
#define KC_NO_USER_STACK "[no user stack]"

#endif
