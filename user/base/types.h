/* SPDX-License-Identifier: GPL-2.0-only */
/* Kernel-style integer names and the small macros that go with them. */
#ifndef KC_BASE_TYPES_H
#define KC_BASE_TYPES_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define __printf(format_arg, first_arg) \
	__attribute__((format(printf, format_arg, first_arg)))
#define __cleanup(function) __attribute__((cleanup(function)))
#define __noreturn __attribute__((noreturn))
#define __packed __attribute__((packed))
#define noinline __attribute__((__noinline__))
#define fallthrough __attribute__((__fallthrough__))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define ALIGN(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer)-offsetof(type, member)))

#define min(a, b)                                  \
	({                                         \
		__auto_type _min_a = (a);          \
		__auto_type _min_b = (b);          \
		_min_a < _min_b ? _min_a : _min_b; \
	})
#define max(a, b)                                  \
	({                                         \
		__auto_type _max_a = (a);          \
		__auto_type _max_b = (b);          \
		_max_a > _max_b ? _max_a : _max_b; \
	})

/* For qsort() and bsearch(): negative, zero or positive. */
static inline int kc_compare(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

#endif
