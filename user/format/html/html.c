// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a self-contained HTML page: the viewer from viewer/, and the profile
 * for it to show.
 */
#include "format/html/html.h"

#include <sha2.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/html/assets.h"
#include "format/html/tables.h"
#include "format/html/text.h"
#include "profile/attributes.h"
#include "profile/calls.h"
#include "profile/loss.h"
#include "profile/quality.h"
#include "profile/sprint.h"
#include "version.h"

struct page {
	struct kc_viewer viewer;
	const struct kc_html_source *sources;
	size_t count;
	const struct kc_write_options *options;
	const struct kc_html_reports *reports;
	u32 main_event; /* the position of the event to show first */
	struct kc_buffer script, planes;
};

/*
 * Joins the JavaScript modules into one script, by dropping their imports. Each
 * import must be on a single line.
 */
static void join_modules(struct kc_buffer *script, const char *modules)
{
	for (const char *line = modules; *line;) {
		const char *end = strchrnul(line, '\n');

		end += *end == '\n';
		if (!kc_starts_with(line, "import "))
			kc_html_add_script(script, line, end - line);
		line = end;
	}
}

/*
 * Appends the SHA-256 of @text. The page's Content Security Policy needs such a
 * hash to allow each script, and another to allow the style.
 */
static void add_hash(struct kc_buffer *out, const char *text, size_t size)
{
	u8 digest[SHA256_DIGEST_LENGTH];
	SHA2_CTX context;

	SHA256Init(&context);
	SHA256Update(&context, (const u8 *)text, size);
	SHA256Final(digest, &context);
	kc_html_add_base64(out, digest, sizeof(digest));
}

/* The guard is the script in page.html that notices a truncated file. */
static void add_guard_hash(struct kc_buffer *out, const char *html)
{
	const char *guard = strstr(html, "<script>") + strlen("<script>");

	add_hash(out, guard, strstr(guard, "</script>") - guard);
}

static void add_member(struct kc_buffer *out, const char *key, const char *text)
{
	kc_buffer_printf(out, "\"%s\":", key);
	kc_html_add_string(out, text ?: "");
	kc_buffer_add_byte(out, ',');
}

static void add_event(struct kc_buffer *out, const struct kc_profile *profile,
		      u32 id, const struct kc_event_sum *sum)
{
	const struct kc_profile_event *event = &profile->events.items[id];

	kc_buffer_add_byte(out, '{');
	add_member(out, "name", kc_string(profile, event->name));
	add_member(out, "unit", kc_unit_name(event->unit));
	kc_buffer_printf(out, "\"leaks\":%s,",
			 kc_event_has_leaks(profile, id) ? "true" : "false");
	kc_buffer_printf(out, "\"samples\":%llu,\"weight\":%llu,\"lost\":%llu,",
			 event->uncounted ? 0 : sum->whole.samples,
			 sum->whole.weight, sum->lost.samples);
	kc_buffer_printf(out,
			 "\"lostShare\":%g,\"unmarked\":%llu,\"uncounted\":%s}",
			 kc_lost_fraction(sum),
			 sum->lost.weight - sum->marked.weight,
			 event->uncounted ? "true" : "false");
}

static bool is_listed(const struct kc_html_source *source, u32 event)
{
	kc_vec_for_each(listed, &source->events)
		if (*listed == event)
			return true;
	return false;
}

/*
 * Lists the events of @source and, as "unshared", the names of those that a
 * diff leaves out because the other side lacks them.
 */
static void add_events(struct kc_buffer *out,
		       const struct kc_html_source *source)
{
	const struct kc_profile *profile = source->profile;
	struct kc_event_sum *sums __autofree = kc_sum_events(profile);
	const char *comma = "";

	kc_buffer_add_text(out, "\"events\":[");
	kc_vec_for_each(id, &source->events) {
		kc_buffer_add_text(out, id > source->events.items ? "," : "");
		add_event(out, profile, *id, &sums[*id]);
	}
	kc_buffer_add_text(out, "],\"unshared\":[");
	for (u32 id = 0; id < profile->events.count; id++) {
		if (!sums[id].whole.samples || is_listed(source, id) ||
		    kc_is_side_event(profile, id))
			continue;
		kc_buffer_add_text(out, comma);
		kc_html_add_string(out, kc_event_name(profile, id));
		comma = ",";
	}
	kc_buffer_add_text(out, "],");
}

static void add_source(struct kc_buffer *out,
		       const struct kc_html_source *source)
{
	const struct kc_profile *profile = source->profile;
	const struct kc_meta *meta = &profile->meta;
	KC_BUFFER(quality);

	kc_quality_summary(&quality, profile);
	kc_buffer_add_byte(out, '{');
	add_member(out, "name", source->name);
	add_member(out, "target", kc_string(profile, meta->target));
	add_member(out, "command", kc_string(profile, meta->command));
	add_member(out, "host", kc_string(profile, meta->host));
	add_member(out, "kernel", kc_string(profile, meta->kernel));
	add_member(out, "sampler", kc_string(profile, meta->source));
	add_events(out, source);
	add_member(out, "quality", kc_buffer_text(&quality));
	kc_buffer_printf(out, "\"started\":%llu,\"duration\":%llu}",
			 meta->start_epoch / NSEC_PER_USEC,
			 meta->duration / NSEC_PER_USEC);
}

static void add_data(struct kc_buffer *out, struct page *page)
{
	kc_buffer_add_byte(out, '{');
	add_member(out, "generator", "kcollect " KC_VERSION);
	add_member(out, "title", page->options->title);
	add_member(out, "findings", page->reports->findings);
	add_member(out, "operations", page->reports->operations);
	kc_buffer_printf(out, "\"byThread\":%s,\n\"sources\":[",
			 page->options->threads ? "true" : "false");
	for (size_t i = 0; i < page->count; i++) {
		kc_buffer_add_text(out, i ? "," : "");
		add_source(out, &page->sources[i]);
	}
	kc_buffer_add_text(out, "],\n\"kinds\":[");
	for (int kind = 0; kind < KC_FRAME_KINDS; kind++)
		kc_buffer_printf(out, "%s\"%s\"", kind ? "," : "",
				 kc_kind_name(kind));
	kc_buffer_add_text(out, "],\"suffixes\":[");
	for (int kind = 0; kind < KC_FRAME_KINDS; kind++)
		kc_buffer_printf(out, "%s\"%s\"", kind ? "," : "",
				 kc_kind_suffix(kind));
	kc_buffer_printf(out, "],\"mainEvent\":%u,\n", page->main_event);
	kc_html_add_tables(out, &page->planes, page->sources, page->count,
			   page->reports);
	kc_buffer_add_byte(out, '}');
}

static void fill_slot(struct kc_buffer *out, struct page *page,
		      const char *slot)
{
	if (kc_starts_with(slot, "{{script}}"))
		kc_buffer_add_text(out, kc_buffer_text(&page->script));
	else if (kc_starts_with(slot, "{{script-hash}}"))
		add_hash(out, kc_buffer_text(&page->script), page->script.size);
	else if (kc_starts_with(slot, "{{guard-hash}}"))
		add_guard_hash(out, page->viewer.page);
	else if (kc_starts_with(slot, "{{style}}"))
		kc_buffer_add_text(out, page->viewer.style);
	else if (kc_starts_with(slot, "{{style-hash}}"))
		add_hash(out, page->viewer.style, strlen(page->viewer.style));
	else if (kc_starts_with(slot, "{{licence}}"))
		kc_buffer_add_text(out, kc_viewer_licence);
	else if (kc_starts_with(slot, "{{data}}"))
		add_data(out, page);
	/*
	 * @page->planes has the encoded columns of the profile's tables
	 * (column.h). add_data() has filled it, since {{data}} comes earlier in
	 * the page.
	 */
	else if (kc_starts_with(slot, "{{planes}}"))
		kc_buffer_add(out, page->planes.bytes, page->planes.size);
}

static void write_page(struct kc_buffer *out, struct page page)
{
	KC_BUFFER(files);
	const char *rest;

	page.viewer = kc_viewer_unpack(&files);
	rest = page.viewer.page;
	join_modules(&page.script, page.viewer.modules);
	for (const char *slot; (slot = strstr(rest, "{{"));) {
		kc_html_add_markup(out, rest, slot - rest);
		fill_slot(out, &page, slot);
		rest = strstr(slot, "}}") + strlen("}}");
	}
	kc_html_add_markup(out, rest, strlen(rest));
	kc_buffer_free(&page.script);
	kc_buffer_free(&page.planes);
}

void kc_html_write(struct kc_sink *out, const struct kc_profile *profile,
		   const struct kc_write_options *options,
		   const struct kc_html_reports *reports)
{
	struct kc_html_source source = { .profile = profile };
	u32 main_id = kc_main_event(profile), main_event = 0;

	/* The page shows the calls of --op as slow operations instead. */
	for (u32 id = 0; id < profile->events.count; id++) {
		if (id == main_id)
			main_event = source.events.count;
		if (!kc_is_call_event(profile, id))
			*kc_vec_add(&source.events) = id;
	}
	write_page(&out->buffer, (struct page){ .sources = &source,
						.count = 1,
						.options = options,
						.reports = reports,
						.main_event = main_event });
	kc_vec_free(&source.events);
}

static const struct kc_html_reports no_reports;

static void write_html(struct kc_sink *out, const struct kc_profile *profile,
		       const struct kc_write_options *options)
{
	kc_html_write(out, profile, options, &no_reports);
}

/* Lists the further events that have samples on both sides of a diff. */
static void pair_other_events(struct kc_html_source *before,
			      struct kc_html_source *after)
{
	struct kc_event_sum *olds __autofree = kc_sum_events(before->profile);
	struct kc_event_sum *news __autofree = kc_sum_events(after->profile);

	for (u32 old = 0; old < before->profile->events.count; old++) {
		u32 new = kc_event_named(after->profile,
					 kc_event_name(before->profile, old));

		if (new == after->profile->events.count ||
		    !olds[old].whole.samples || !news[new].whole.samples ||
		    is_listed(before, old) || is_listed(after, new) ||
		    kc_is_call_event(before->profile, old))
			continue;
		*kc_vec_add(&before->events) = old;
		*kc_vec_add(&after->events) = new;
	}
}

/*
 * The page gets both profiles, and its script compares them, so that filters
 * chosen in the browser apply to the comparison.
 */
static void write_diff(struct kc_sink *out, const struct kc_diff *diff,
		       const struct kc_write_options *options)
{
	struct kc_html_source sides[] = {
		{ .profile = diff->before.profile, .name = diff->before.name },
		{ .profile = diff->after.profile, .name = diff->after.name },
	};

	*kc_vec_add(&sides[0].events) = diff->before.event;
	*kc_vec_add(&sides[1].events) = diff->after.event;
	pair_other_events(&sides[0], &sides[1]);
	write_page(&out->buffer, (struct page){ .sources = sides,
						.count = ARRAY_SIZE(sides),
						.options = options,
						.reports = &no_reports });
	kc_vec_free(&sides[0].events);
	kc_vec_free(&sides[1].events);
}

const struct kc_format kc_format_html = {
	.name = "html",
	.suffixes = { ".html", ".htm" },
	.flags = KC_NEEDS_TIMELINE,
	.write = write_html,
	.write_diff = write_diff,
};
