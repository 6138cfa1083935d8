/* SPDX-License-Identifier: GPL-2.0-only */
/* Demangles symbols, which come from profiled programs and so are untrusted. */
#ifndef KC_SYMBOLIZE_DEMANGLE_H
#define KC_SYMBOLIZE_DEMANGLE_H

#include "base/buffer.h"
#include "base/map.h"

/*
 * Appends @symbol to @out, without its "@VERSION" suffix. A C++ or Rust name is
 * demangled, and its parameter list is left out.
 */
void kc_demangle(struct kc_buffer *out, const char *symbol);

/* Remembers demangled names, in bounded memory. A zeroed cache is empty. */
struct kc_demangle_cache {
	/* By the symbol's hash: the symbol, a NUL, and its demangled name. */
	struct kc_map names;
	size_t bytes;
};

#define KC_DEMANGLE_CACHE_BYTES (8U << 20)

/* As kc_demangle(), but quicker for a symbol that @cache has seen. */
void kc_demangle_cached(struct kc_demangle_cache *cache, struct kc_buffer *out,
			const char *symbol);
/* Leaves the cache empty, and ready for reuse. */
void kc_demangle_cache_free(struct kc_demangle_cache *cache);

#endif
