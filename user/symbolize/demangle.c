// SPDX-License-Identifier: GPL-2.0-only
/*
 * Demangles C++ and Rust symbols with libiberty, and guards against hostile
 * symbols on which libiberty would spend unbounded time or memory.
 */
#include "symbolize/demangle.h"

#include <setjmp.h>
#include <string.h>

/* Red Hat installs demangle.h outside a libiberty/ directory. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/memory.h"
#include "base/text.h"

#define BASE_62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Back references let a short name expand without bound. */
#define MAX_DEMANGLED_BYTES 65536
/*
 * The longer a mangled C++ name is, the more stack libiberty uses. libiberty
 * enforces this same limit itself, but only from binutils 2.32 on.
 */
#define MAX_CXX_MANGLED_BYTES 1024
/* What malloc() and the map add to each cached name. */
#define ENTRY_OVERHEAD 64

typedef int demangler(const char *mangled, int options,
		      demangle_callbackref callback, void *opaque);

struct expansion {
	struct kc_buffer *out;
	size_t start;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t length, void *opaque)
{
	struct expansion *expansion = opaque;

	if (expansion->out->size - expansion->start + length >
	    MAX_DEMANGLED_BYTES)
		longjmp(expansion->too_long, 1);
	kc_buffer_add(expansion->out, piece, length);
}

static bool expand(struct kc_buffer *out, demangler *scheme,
		   const char *mangled)
{
	struct expansion expansion = { .out = out, .start = out->size };

	if (!setjmp(expansion.too_long)) {
		if (scheme(mangled, DMGL_NO_OPTS, add_piece, &expansion))
			return true;
	}
	out->size = expansion.start;
	return false;
}

#ifdef KC_NO_RUST_DEMANGLER
static bool expand_rust(struct kc_buffer *out, const char *mangled)
{
	return false;
}
#else
/*
 * A Rust binder, "for<...>", is mangled as a count of lifetimes. libiberty
 * loops that many times even where it prints nothing, so MAX_DEMANGLED_BYTES
 * would not stop a huge count.
 */
static bool has_huge_binder(const char *mangled)
{
	for (const char *at = mangled; (at = strpbrk(at, "FD")); at++) {
		size_t digits = at[1] == 'G' ? strspn(at + 2, BASE_62) : 0;

		if (digits > 2 && at[2 + digits] == '_')
			return true;
	}
	return false;
}

static bool expand_rust(struct kc_buffer *out, const char *mangled)
{
	/*
	 * A symbol in Rust's legacy mangling ends in a hash, which begins with
	 * "17h". Testing for that spares libiberty a slow scan of every C++
	 * symbol.
	 */
	if (kc_starts_with(mangled, "_R") ? has_huge_binder(mangled) :
					    !strstr(mangled, "17h"))
		return false;
	return expand(out, rust_demangle_callback, mangled);
}
#endif

static bool expand_cxx(struct kc_buffer *out, const char *mangled)
{
	return strlen(mangled) <= MAX_CXX_MANGLED_BYTES &&
	       expand(out, cplus_demangle_v3_callback, mangled);
}

void kc_demangle(struct kc_buffer *out, const char *symbol)
{
	char *bare __autofree = kc_strndup(symbol, strcspn(symbol, "@"));

	/*
	 * Try Rust first, since its legacy symbols are also valid C++ symbols.
	 */
	if (!expand_rust(out, bare) && !expand_cxx(out, bare))
		kc_buffer_add_text(out, bare);
}

void kc_demangle_cache_free(struct kc_demangle_cache *cache)
{
	kc_map_free(&cache->names, free);
	cache->bytes = 0;
}

static const char *remember(struct kc_demangle_cache *cache, u64 hash,
			    const char *symbol)
{
	KC_BUFFER(both);
	char *entry;

	kc_buffer_add(&both, symbol, strlen(symbol) + 1);
	kc_demangle(&both, symbol);
	kc_buffer_add_byte(&both, 0);
	if (cache->bytes + both.size > KC_DEMANGLE_CACHE_BYTES)
		kc_demangle_cache_free(cache);
	entry = kc_memdup(both.bytes, both.size);
	free(kc_map_put(&cache->names, hash, entry));
	cache->bytes += both.size + ENTRY_OVERHEAD;
	return entry;
}

void kc_demangle_cached(struct kc_demangle_cache *cache, struct kc_buffer *out,
			const char *symbol)
{
	size_t length = strlen(symbol);
	u64 hash = kc_hash_bytes(symbol, length);
	const char *entry = kc_map_get(&cache->names, hash);

	if (!entry || strcmp(entry, symbol) != 0)
		entry = remember(cache, hash, symbol);
	kc_buffer_add_text(out, entry + length + 1);
}
