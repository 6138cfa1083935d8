// SPDX-License-Identifier: GPL-2.0-only
/* Reads and caches the names and line tables of Java methods. */
#include "runtime/hotspot/method.h"

#include "base/java_names.h"

#define HAS_LINE_TABLE 1
#define LONG_LINE_ENTRY 0xff
#define MAX_LINE_BYTES BIT(18)

struct java_class {
	u32 pool_length;
	bool is_permanent;
	/* The class name, a NUL, and the name of the source file. */
	char name[];
};

/*
 * Checks that @pool, which names @class as its holder, really is a constant
 * pool of @class. Redefining a class gives it a new pool, so @pool need not be
 * the newest one. It is enough that the newest pool names @class as its holder
 * too.
 */
static bool owns_pool(const struct kc_jvm *vm, u64 class, u64 pool)
{
	u64 newest = kc_jvm_get(vm, class, JVM_CLASS_POOL);

	return newest == pool ||
	       (class && kc_jvm_get(vm, newest, JVM_POOL_CLASS) == class);
}

static void add_source_file(const struct kc_jvm *vm, u64 pool,
			    const struct kc_jvm_copy *copy,
			    struct kc_buffer *out)
{
	u64 holder = kc_jvm_field(vm, copy, JVM_POOL_CLASS);
	u64 index = kc_jvm_field(vm, copy, JVM_POOL_SOURCE);
	KC_BUFFER(symbol);

	if (!index)
		index = kc_jvm_get(vm, holder, JVM_CLASS_SOURCE);
	if (index && kc_jvm_pool_symbol(vm, pool, index, &symbol))
		kc_jvm_add_modified_utf8(out, symbol.bytes, symbol.size);
}

static const struct java_class *class_of(struct kc_jvm_methods *cache,
					 const struct kc_jvm *vm, u64 pool)
{
	struct java_class *class = kc_map_get(&cache->classes, pool);
	struct kc_jvm_copy copy;
	KC_BUFFER(symbol);
	KC_BUFFER(name);
	u64 holder;

	if (class ||
	    kc_jvm_fetch(vm, pool, kc_jvm_at(vm, JVM_POOL_SIZE), &copy))
		return class;
	holder = kc_jvm_field(vm, &copy, JVM_POOL_CLASS);
	if (!owns_pool(vm, holder, pool) ||
	    !kc_jvm_symbol(vm, kc_jvm_get(vm, holder, JVM_CLASS_NAME), &symbol))
		return NULL;
	kc_jvm_add_class_name(&name, kc_buffer_text(&symbol));
	kc_buffer_add_byte(&name, 0);
	add_source_file(vm, pool, &copy, &name);

	class = kc_calloc(1, sizeof(*class) + name.size + 1);
	class->pool_length = kc_jvm_field(vm, &copy, JVM_POOL_LENGTH);
	class->is_permanent = kc_jvm_is_permanent(&cache->loaders, holder);
	memcpy(class->name, kc_buffer_text(&name), name.size);
	kc_map_put(&cache->classes, pool, class);
	cache->bytes += sizeof(*class) + name.size;
	return class;
}

/*
 * Appends "pkg.Class.method", a NUL, and the name of the source file. @constant
 * is a copy of the method's ConstMethod.
 */
static bool read_name(const struct kc_jvm *vm, const struct java_class *class,
		      const struct kc_jvm_copy *constant,
		      struct kc_buffer *name)
{
	u64 pool = kc_jvm_field(vm, constant, JVM_CONST_POOL);
	u64 index = kc_jvm_field(vm, constant, JVM_CONST_NAME);
	KC_BUFFER(symbol);

	if (index >= class->pool_length ||
	    !kc_jvm_pool_symbol(vm, pool, index, &symbol))
		return false;
	kc_buffer_add_text(name, class->name);
	kc_buffer_add_byte(name, '.');
	kc_jvm_add_modified_utf8(name, symbol.bytes, symbol.size);
	kc_buffer_add_byte(name, 0);
	kc_buffer_add_text(name, strchr(class->name, 0) + 1);
	return true;
}

static s32 unpack_signed(const struct kc_jvm *vm, struct kc_reader *table)
{
	u32 zigzag = kc_jvm_unpack(vm, table);

	return zigzag >> 1 ^ -(zigzag & 1);
}

/* Moves @bci and @line to the table's next entry. */
static bool next_line(const struct kc_jvm *vm, struct kc_reader *table,
		      u32 *bci, u32 *line)
{
	u8 byte = kc_read_u8(table);

	if (byte == LONG_LINE_ENTRY) {
		*bci += unpack_signed(vm, table);
		*line += unpack_signed(vm, table);
	} else {
		*bci += byte >> 3;
		*line += byte & 7;
	}
	return byte && !table->failed;
}

/*
 * Reads the line number table, which follows the bytecodes. Its size is not
 * recorded, and other tables may follow it up to @end, the end of the
 * ConstMethod.
 */
static void read_lines(const struct kc_jvm *vm, struct kc_jvm_method *method,
		       u64 end)
{
	u64 start = method->code + method->code_length;
	struct kc_reader table;
	u32 bci = 0, line = 0;
	KC_BUFFER(tail);

	kc_jvm_bytes(vm, start, min(end - start, MAX_LINE_BYTES), SIZE_MAX,
		     &tail);
	table = kc_reader_over(tail.bytes, tail.size);
	while (next_line(vm, &table, &bci, &line))
		*kc_vec_add(&method->lines) = (struct kc_jvm_line){ bci, line };
}

static struct kc_jvm_method *read_method(struct kc_jvm_methods *cache,
					 const struct kc_jvm *vm, u64 address)
{
	u64 at = kc_jvm_get(vm, address, JVM_METHOD_CONST);
	u64 header = kc_jvm_at(vm, JVM_CONST_SIZE), size, code_length;
	const struct java_class *class;
	struct kc_jvm_method *method;
	struct kc_jvm_copy constant;
	KC_BUFFER(name);

	if (!at || kc_jvm_fetch(vm, at, header, &constant))
		return NULL;
	size = kc_jvm_field(vm, &constant, JVM_CONST_WORDS) * sizeof(u64);
	code_length = kc_jvm_field(vm, &constant, JVM_CONST_CODE_LENGTH);
	if (header + code_length > size)
		return NULL;
	class = class_of(cache, vm,
			 kc_jvm_field(vm, &constant, JVM_CONST_POOL));
	if (!class || !read_name(vm, class, &constant, &name))
		return NULL;

	method = kc_calloc(1, sizeof(*method) + name.size + 1);
	method->is_permanent = class->is_permanent;
	method->code = at + header;
	method->code_length = code_length;
	method->pool = kc_jvm_field(vm, &constant, JVM_CONST_POOL);
	method->name_index = kc_jvm_field(vm, &constant, JVM_CONST_NAME);
	memcpy(method->name, name.bytes, name.size);
	method->file = strchr(method->name, 0) + 1;
	if (kc_jvm_field(vm, &constant, JVM_CONST_FLAGS) & HAS_LINE_TABLE)
		read_lines(vm, method, at + size);
	cache->bytes += sizeof(*method) + name.size +
			method->lines.capacity * sizeof(struct kc_jvm_line);
	return method;
}

static void free_method(void *value)
{
	struct kc_jvm_method *method = value;

	kc_vec_free(&method->lines);
	kc_vec_free(&method->frames);
	free(method);
}

/*
 * Whether the Method at @address differs from the cached @method. A method that
 * cannot be read, because the JVM has exited, counts as unchanged.
 */
static bool has_changed(const struct kc_jvm *vm,
			const struct kc_jvm_method *method, u64 address)
{
	u64 at = kc_jvm_get(vm, address, JVM_METHOD_CONST);
	u64 header = kc_jvm_at(vm, JVM_CONST_SIZE);
	struct kc_jvm_copy constant;

	if (!at || kc_jvm_fetch(vm, at, header, &constant))
		return false;
	return at + header != method->code ||
	       kc_jvm_field(vm, &constant, JVM_CONST_POOL) != method->pool ||
	       kc_jvm_field(vm, &constant, JVM_CONST_NAME) !=
		       method->name_index;
}

/*
 * Whether @after, newly read, is the same method as the cached @before, and no
 * other method has had their address between the two reads. One unloading of
 * classes in between is harmless: it takes two for the address to pass to
 * another method and back.
 */
static bool has_survived(const struct kc_jvm_methods *cache,
			 const struct kc_jvm_method *before,
			 const struct kc_jvm_method *after)
{
	return before && !before->since &&
	       cache->unloads.count - before->unloads <= 1 &&
	       before->code == after->code &&
	       !strcmp(before->name, after->name);
}

/*
 * The JVM reuses the addresses of unloaded methods, so a newly read @method may
 * not be the one that an earlier sample saw. This sets @method->since, the time
 * of the oldest sample for which @method is known to be right: 0 for all
 * samples, UINT64_MAX for none. @now is the time of the current sample, and
 * @old is the method that was cached for the same address, or NULL.
 */
static void date(const struct kc_jvm_methods *cache, u64 now,
		 const struct kc_jvm_method *old, struct kc_jvm_method *method)
{
	method->unloads = cache->unloads.count;
	if (method->is_permanent)
		method->since = kc_jvm_epoch_stable_since(&cache->unloads);
	else if (now >= cache->unloads.since)
		method->since = 0;
	else if (has_survived(cache, old, method))
		method->unloads = old->unloads;
	else
		method->since = UINT64_MAX;
}

static struct kc_jvm_method *renew(struct kc_jvm_methods *cache,
				   const struct kc_jvm *vm, u64 address)
{
	struct kc_jvm_method *old = kc_map_remove(&cache->methods, address);
	struct kc_jvm_method *method = read_method(cache, vm, address);

	kc_jvm_epoch_poll(&cache->unloads, vm->process);
	if (method) {
		date(cache, vm->process->time, old, method);
		kc_map_put(&cache->methods, address, method);
	}
	if (old)
		free_method(old);
	return method;
}

/* Whether no unloading of classes has put the cached @method in doubt. */
static bool is_dated(const struct kc_jvm_methods *cache,
		     const struct kc_jvm_method *method)
{
	return method->is_permanent ||
	       (!method->since && method->unloads == cache->unloads.count);
}

static bool still_holds(struct kc_jvm_methods *cache, const struct kc_jvm *vm,
			const struct kc_jvm_method *method, u64 address)
{
	if (has_changed(vm, method, address)) {
		free(kc_map_remove(&cache->classes, method->pool));
		return false;
	}
	return is_dated(cache, method);
}

struct kc_jvm_method *kc_jvm_method_at(struct kc_jvm_methods *cache,
				       const struct kc_jvm *vm, u64 address,
				       u32 tick, u32 max_age)
{
	struct kc_jvm_method *method = kc_map_get(&cache->methods, address);

	if (!address || address % sizeof(u64))
		return NULL;
	if (method &&
	    (method->tick == tick ||
	     (tick - method->tick <= max_age && is_dated(cache, method))))
		return method;
	if (!method || !still_holds(cache, vm, method, address))
		method = renew(cache, vm, address);
	if (method)
		method->tick = tick;
	return method;
}

void kc_jvm_methods_forget_classes(struct kc_jvm_methods *cache)
{
	kc_map_free(&cache->classes, free);
}

void kc_jvm_methods_clear(struct kc_jvm_methods *cache)
{
	kc_map_free(&cache->methods, free_method);
	kc_jvm_methods_forget_classes(cache);
	cache->bytes = 0;
}

u32 kc_jvm_method_line(const struct kc_jvm_method *method, s32 bci)
{
	struct kc_jvm_line best = {};
	u32 wanted = max(bci, 0);

	/*
	 * The entries are not sorted. Ties are broken as the JVM breaks them.
	 */
	kc_vec_for_each(entry, &method->lines) {
		if (entry->bci == wanted)
			return entry->line;
		if (entry->bci < wanted && entry->bci >= best.bci)
			best = *entry;
	}
	return best.line;
}
