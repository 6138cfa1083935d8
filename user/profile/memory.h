/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names that the events "alloc" and "nativemem" use for the attributes of their
 * samples and for their exact counts (struct kc_count in profile.h). The names
 * are stored in recordings, so they must not change.
 */
#ifndef KC_PROFILE_MEMORY_H
#define KC_PROFILE_MEMORY_H

#define KC_ALLOC "alloc"
#define KC_NATIVEMEM "nativemem"

/*
 * The attributes (key-value pairs) of a sample. KC_SIZE is the size of the
 * sampled allocation in bytes, and a sample whose weight is W bytes stands for
 * W / size such allocations.
 */
#define KC_SIZE "size"
/* The Java object's class. The stack's leaf frame has the same name. */
#define KC_CLASS "class"
#define KC_TLAB "tlab"
/*
 * The values of KC_TLAB. KC_TLAB_NEW means that the object began a new TLAB,
 * and the sample's weight is that TLAB's size.
 */
#define KC_TLAB_NEW "new"
#define KC_TLAB_OUTSIDE "outside"
/*
 * With --leaks, samples are blocks that were never freed, and this attribute is
 * 1. Such a sample's time is that of the allocation.
 */
#define KC_UNFREED "unfreed"

/*
 * The counts that --leaks adds. KC_BLOCKS is their kc_count.subject, and the
 * other names are values of kc_count.measure.
 */
#define KC_BLOCKS "blocks"
/* The bytes allocated, freed or not, as estimated from the samples. */
#define KC_ALLOCATED "allocated"
#define KC_LOST_FREES "lost_frees"
/* Samples dropped because the table of live blocks was full. */
#define KC_UNTRACKED "untracked"

#endif
