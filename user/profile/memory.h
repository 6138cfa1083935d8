/* SPDX-License-Identifier: GPL-2.0-only */
/* Words of "alloc" and "nativemem". Recordings hold them, so they stay. */
#ifndef KC_PROFILE_MEMORY_H
#define KC_PROFILE_MEMORY_H

#define KC_ALLOC "alloc"
#define KC_NATIVEMEM "nativemem"

/* Attributes. A sample stands for its weight / KC_SIZE allocations like it. */
#define KC_SIZE "size"
#define KC_CLASS "class" /* a string, which is also the last frame */
#define KC_TLAB "tlab"
#define KC_TLAB_NEW "new" /* it began one, and weighs as much as that */
#define KC_TLAB_OUTSIDE "outside"
#define KC_UNFREED \
	"unfreed" /* 1, with --leaks; its time is that of its allocation */

/* With --leaks, the subject of the event's counts, and their measures. */
#define KC_BLOCKS "blocks"
#define KC_ALLOCATED "allocated" /* bytes, estimated as weights are */
#define KC_LOST_FREES "lost_frees"
#define KC_UNTRACKED "untracked" /* samples that the table had no room for */

#endif
