/* SPDX-License-Identifier: GPL-2.0-only */
/* The list of all event sources: see struct kc_source in source.h. */
#ifndef KC_SOURCES_H
#define KC_SOURCES_H

#include "source/source.h"

/* The source with that @index, or NULL if @index is beyond the last. */
const struct kc_source *kc_source_at(unsigned int index);
u32 kc_source_features(void);
const struct kc_source *kc_source_find(const char *name);

#endif
