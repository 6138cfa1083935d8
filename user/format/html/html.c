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
#include "profile/loss.h"
#include "profile/quality.h"
#include "profile/sprint.h"
#include "version.h"

struct page {
	struct kc_viewer viewer;
	const struct kc_html_source *sources;
	size_t count;
	const struct kc_write_options *options;
	/* The JSON of 'kcollect report --view why', or NULL. */
	const char *findings;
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
 * hash to allow the page's script, and another to allow its style.
 */
static void add_hash(struct kc_buffer *out, const char *text)
{
	u8 digest[SHA256_DIGEST_LENGTH];
	SHA2_CTX context;

	SHA256Init(&context);
	SHA256Update(&context, (const u8 *)text, strlen(text));
	SHA256Final(digest, &context);
	kc_html_add_base64(out, digest, sizeof(digest));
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
	kc_buffer_printf(out, "\"samples\":%llu,\"weight\":%llu,\"lost\":%llu,",
			 event->uncounted ? 0 : sum->whole.samples,
			 sum->whole.weight, sum->lost.samples);
	kc_buffer_printf(out,
			 "\"lostShare\":%g,\"unmarked\":%llu,\"uncounted\":%s}",
			 kc_lost_fraction(sum),
			 sum->lost.weight - sum->marked.weight,
			 event->uncounted ? "true" : "false");
}

/*
 * Lists the events of the profile in @source. In a diff, only the compared
 * event is listed.
 */
static void add_events(struct kc_buffer *out,
		       const struct kc_html_source *source, bool is_diff)
{
	struct kc_event_sum *sums __autofree = kc_sum_events(source->profile);

	kc_buffer_add_text(out, "\"events\":[");
	for (u32 id = 0; id < source->profile->events.count; id++) {
		if (is_diff && id != source->event)
			continue;
		kc_buffer_add_text(out, id && !is_diff ? "," : "");
		add_event(out, source->profile, id, &sums[id]);
	}
	kc_buffer_add_text(out, "],");
}

static void add_source(struct kc_buffer *out,
		       const struct kc_html_source *source, bool is_diff)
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
	add_events(out, source, is_diff);
	add_member(out, "quality", kc_buffer_text(&quality));
	kc_buffer_printf(out, "\"started\":%llu,\"duration\":%llu}",
			 meta->start_epoch / NSEC_PER_MSEC,
			 meta->duration / NSEC_PER_USEC);
}

static void add_data(struct kc_buffer *out, struct page *page)
{
	kc_buffer_add_byte(out, '{');
	add_member(out, "generator", "kcollect " KC_VERSION);
	add_member(out, "title", page->options->title);
	add_member(out, "findings", page->findings);
	kc_buffer_printf(out, "\"byThread\":%s,\n\"sources\":[",
			 page->options->threads ? "true" : "false");
	for (size_t i = 0; i < page->count; i++) {
		kc_buffer_add_text(out, i ? "," : "");
		add_source(out, &page->sources[i], page->count > 1);
	}
	kc_buffer_add_text(out, "],\n\"kinds\":[");
	for (int kind = 0; kind < KC_FRAME_KINDS; kind++)
		kc_buffer_printf(out, "%s\"%s\"", kind ? "," : "",
				 kc_kind_name(kind));
	kc_buffer_printf(out, "],\"mainEvent\":%u,\n",
			 page->count > 1 ? 0 : page->sources[0].event);
	kc_html_add_tables(out, &page->planes, page->sources, page->count);
	kc_buffer_add_byte(out, '}');
}

static void fill_slot(struct kc_buffer *out, struct page *page,
		      const char *slot)
{
	if (kc_starts_with(slot, "{{script}}"))
		kc_buffer_add_text(out, kc_buffer_text(&page->script));
	else if (kc_starts_with(slot, "{{script-hash}}"))
		add_hash(out, kc_buffer_text(&page->script));
	else if (kc_starts_with(slot, "{{style}}"))
		kc_buffer_add_text(out, page->viewer.style);
	else if (kc_starts_with(slot, "{{style-hash}}"))
		add_hash(out, page->viewer.style);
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
		   const struct kc_write_options *options, const char *findings)
{
	struct kc_html_source source = { profile, NULL,
					 kc_main_event(profile) };

	write_page(&out->buffer, (struct page){ .sources = &source,
						.count = 1,
						.options = options,
						.findings = findings });
}

static void write_html(struct kc_sink *out, const struct kc_profile *profile,
		       const struct kc_write_options *options)
{
	kc_html_write(out, profile, options, NULL);
}

/*
 * The page gets both profiles, and its script compares them, so that filters
 * chosen in the browser apply to the comparison.
 */
static void write_diff(struct kc_sink *out, const struct kc_diff *diff,
		       const struct kc_write_options *options)
{
	const struct kc_html_source sides[] = {
		{ diff->before.profile, diff->before.name, diff->before.event },
		{ diff->after.profile, diff->after.name, diff->after.event },
	};

	write_page(&out->buffer, (struct page){ .sources = sides,
						.count = ARRAY_SIZE(sides),
						.options = options });
}

const struct kc_format kc_format_html = {
	.name = "html",
	.suffixes = { ".html", ".htm" },
	.flags = KC_NEEDS_TIMELINE,
	.write = write_html,
	.write_diff = write_diff,
};
