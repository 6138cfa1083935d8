// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the "processed" format of the Firefox Profiler, which is described by
 * src/types/profile.ts and docs-developer/CHANGELOG-formats.md in its source.
 */
#include "format/firefox/firefox.h"

#include "base/clock.h"
#include "base/quote.h"
#include "base/text.h"
#include "format/firefox/column.h"
#include "format/format.h"
#include "profile/quality.h"
#include "profile/sprint.h"
#include "version.h"

/*
 * The format changes often, but the reader upgrades old versions. This one is
 * the first in which threads share their stacks.
 */
#define PROCESSED_VERSION 60
/* The version of Firefox's own, unprocessed format at that time. */
#define GECKO_VERSION 33
/* How many tracks show at first: of the main event, and of each other one. */
#define VISIBLE_MAIN_TRACKS 12
#define VISIBLE_OTHER_TRACKS 4

static void add_member(struct kc_buffer *out, const char *key, const char *text)
{
	kc_buffer_printf(out, "\"%s\":", key);
	kc_quote_json(out, text);
	kc_buffer_add_byte(out, ',');
}

static void add_time(struct kc_buffer *out, const char *key, u64 ns)
{
	kc_buffer_printf(out, "\"%s\":", key);
	kc_add_milliseconds(out, ns);
	kc_buffer_add_byte(out, ',');
}

static void add_entry(struct kc_buffer *out, const char *label,
		      const char *text)
{
	if (!*text)
		return;
	kc_buffer_printf(
		out,
		",{\"format\":\"string\",\"label\":\"%s\",\"value\":", label);
	kc_quote_json(out, text);
	kc_buffer_add_byte(out, '}');
}

/* Writes what the reader lists under "Profile Info". */
static void add_information(struct kc_buffer *out,
			    const struct kc_firefox *firefox)
{
	const struct kc_profile *profile = firefox->profile;
	KC_BUFFER(text);
	char *rest;

	kc_buffer_add_text(
		out,
		"\"extra\":[{\"label\":\"Recording\",\"entries\":[\n"
		"{\"format\":\"string\",\"label\":\"Writer\",\"value\":\"kcollect " KC_VERSION
		"\"}");
	add_entry(out, "Command", kc_string(profile, profile->meta.command));
	add_entry(out, "Host", kc_string(profile, profile->meta.host));
	add_entry(out, "Kernel", kc_string(profile, profile->meta.kernel));
	kc_quality_summary(&text, profile);
	for (char *line = strtok_r(kc_buffer_text(&text), "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		add_entry(out, "Quality", line);
	if (firefox->unmarked) {
		text.size = 0;
		kc_buffer_add_text(&text, "only for waits of over ");
		kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS,
				 firefox->unmarked);
		add_entry(out, "Markers", kc_buffer_text(&text));
	}
	kc_buffer_add_text(out, "]}]");
}

/*
 * By itself, the reader would show the tracks with the most samples, which in
 * wall-clock time are those of idle threads.
 */
static void add_first_view(struct kc_buffer *out,
			   const struct kc_firefox *firefox, u32 main_event)
{
	const struct kc_tracks *tracks = &firefox->tracks;
	size_t selected = 0;

	kc_buffer_add_text(out, "\"initialVisibleThreads\":[");
	for (size_t i = 0; i < tracks->all.count; i++) {
		const struct kc_track *track = &tracks->all.items[i];
		bool is_main = track->event == main_event;

		if (track->rank <
		    (is_main ? VISIBLE_MAIN_TRACKS : VISIBLE_OTHER_TRACKS))
			kc_buffer_printf(out, "%s%zu", i ? "," : "", i);
		if (is_main && !track->rank)
			selected = i;
	}
	kc_buffer_printf(out, "],\"initialSelectedThreads\":[%zu],", selected);
}

static u64 interval_of(const struct kc_profile *profile, u32 event)
{
	if (event < profile->events.count &&
	    profile->events.items[event].unit == KC_WEIGHT_NANOSECONDS)
		return profile->events.items[event].period;
	return NSEC_PER_MSEC;
}

static void write_meta(struct kc_firefox *firefox, u32 main_event,
		       const char *title)
{
	const struct kc_profile *profile = firefox->profile;
	const struct kc_meta *meta = &profile->meta;
	const struct kc_tracks *tracks = &firefox->tracks;
	struct kc_buffer *out = &firefox->sink->buffer;
	u64 epoch = meta->start_epoch;

	if (epoch && meta->start_clock)
		epoch -= min(epoch, meta->start_clock - tracks->start);
	if (!title)
		title = meta->target ? kc_string(profile, meta->target) :
				       "kcollect";
	kc_buffer_printf(
		out,
		"\"meta\":{\"preprocessedProfileVersion\":%d,\"version\":%d,\n"
		"\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\n"
		"\"symbolicationNotSupported\":true,\"sourceCodeIsNotOnSearchfox\":true,\n"
		"\"keepProfileThreadOrder\":true,\"profilingStartTime\":0,\n"
		"\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},",
		PROCESSED_VERSION, GECKO_VERSION);
	add_member(out, "product", title);
	add_time(out, "interval", interval_of(profile, main_event));
	add_time(out, "startTime", epoch);
	/* The reader leaves out a sample that is exactly at the end. */
	add_time(out, "profilingEndTime",
		 kc_add_capped(tracks->end - tracks->start, NSEC_PER_MSEC));
	add_first_view(out, firefox, main_event);
	kc_firefox_write_categories(firefox->sink);
	kc_firefox_write_schema(firefox);
	add_information(out, firefox);
	kc_buffer_add_text(out, "},\n");
}

/*
 * No track is marked as its process's main thread, since the reader would put
 * that one first, however idle it is.
 */
static void write_thread(struct kc_firefox *firefox,
			 const struct kc_track *track)
{
	const struct kc_profile *profile = firefox->profile;
	const struct kc_profile_thread *thread =
		&profile->threads.items[track->thread];
	struct kc_buffer *out = &firefox->sink->buffer;
	KC_BUFFER(name);

	if (track->has_pauses)
		kc_buffer_add_text(&name, "JVM pauses");
	else if (thread->name)
		kc_buffer_add_text(&name, kc_string(profile, thread->name));
	else
		kc_buffer_add_text(&name, "[unknown thread]");
	if (!track->has_pauses && kc_has_several_events(profile))
		kc_buffer_printf(&name, " (%s)",
				 kc_event_name(profile, track->event));
	kc_buffer_add_byte(out, '{');
	add_member(out, "name", kc_buffer_text(&name));
	add_member(out, "processName", kc_string(profile, track->process));
	kc_buffer_printf(
		out,
		"\"pid\":\"%u\",\"tid\":%u,\"isMainThread\":false,\"showMarkersInTimeline\":%s,\n"
		"\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,\n"
		"\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\n",
		track->pid, thread->tid, track->has_pauses ? "true" : "false");
	kc_firefox_write_samples(firefox, track);
	kc_buffer_add_byte(out, ',');
	kc_firefox_write_markers(firefox, track);
	kc_buffer_add_byte(out, '}');
}

static void write_firefox(struct kc_sink *out, const struct kc_profile *profile,
			  const struct kc_write_options *options)
{
	struct kc_firefox firefox = {
		.profile = profile,
		.sink = out,
		.tables.profile = profile,
		.stacks = kc_calloc(profile->totals.count + 1, sizeof(u32)),
		.unmarked = kc_firefox_unmarked(profile),
	};
	u32 main_event = kc_main_event(profile);

	kc_tracks_build(&firefox.tracks, profile);
	for (u32 id = 0; id < profile->totals.count; id++)
		firefox.stacks[id] = kc_firefox_stack(
			&firefox.tables, &profile->totals.items[id].key);
	kc_buffer_add_byte(&out->buffer, '{');
	write_meta(&firefox, main_event, options->title);
	kc_column_for_each(i, out, "threads", firefox.tracks.all.count)
		write_thread(&firefox, &firefox.tracks.all.items[i]);
	kc_firefox_write_tables(out, &firefox.tables);
	kc_buffer_add_text(&out->buffer, "}\n");
	kc_firefox_tables_free(&firefox.tables);
	kc_tracks_free(&firefox.tracks);
	free(firefox.stacks);
}

const struct kc_format kc_format_firefox = {
	.name = "firefox",
	.suffixes = { ".json" },
	.flags = KC_NEEDS_TIMELINE,
	.omits = KC_CPUS | KC_COUNTS,
	.write = write_firefox,
};
