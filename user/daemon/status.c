// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks each background session (a process begun by "kcollect start") for its
 * status, and formats the answers for "kcollect status".
 */
#include "daemon/status.h"

#include "base/quantity.h"
#include "base/text.h"
#include "profile/loss.h"
#include "profile/sprint.h"
#include "report/json.h"

/* The events, and the module's sources, whose period is a time. */
#define TIMED_EVENTS " cpu cpu-clock offcpu wall lock syscall watch wait "
#define TIMEOUT_NS (10 * NSEC_PER_SEC)

static const struct field {
	const char *key;
	enum kc_tag tag;
	bool is_text;
} fields[] = {
	{ "target", KC_TAG_TARGET, true },
	{ "source", KC_TAG_SOURCE, true },
	{ "elapsed_ms", KC_TAG_ELAPSED_MS, false },
	{ "samples", KC_TAG_SAMPLES, false },
	{ "lost", KC_TAG_LOST, false },
	{ "cpu_ms", KC_TAG_CPU_MS, false },
	{ "kept_ms", KC_TAG_KEPT_MS, false },
	{ "kept_bytes", KC_TAG_KEPT_BYTES, false },
	{ "restarts", KC_TAG_RESTARTS, false },
	{ "renewals", KC_TAG_RENEWALS, false },
	{ "files", KC_TAG_FILES, false },
	{ "disk_problem", KC_TAG_DISK_PROBLEM, true },
	{ "pushed", KC_TAG_PUSHED, false },
	{ "push_waiting", KC_TAG_PUSH_WAITING, false },
	{ "push_dropped", KC_TAG_PUSH_DROPPED, false },
	{ "push_problem", KC_TAG_PUSH_PROBLEM, true },
};

/*
 * All requests are sent before any reply is read, so that hung sessions share
 * one timeout.
 */
void kc_background_ask(struct kc_background *background)
{
	struct kc_contacts contacts = {};
	u64 deadline = kc_now() + TIMEOUT_NS;

	kc_registry_connect_all(&contacts);
	kc_vec_for_each(contact, &contacts) {
		kc_wire_send_bare(contact->fd, KC_MSG_STATUS, 0);
		*kc_vec_add(background) =
			(struct kc_client){ .contact = *contact };
	}
	kc_vec_free(&contacts);
	kc_vec_for_each(client, background) {
		u64 until = kc_contact_is_suspended(&client->contact) ?
				    0 :
				    deadline;

		if (kc_wire_receive(client->contact.fd, &client->answer,
				    KC_MAX_MESSAGE, until))
			kc_message_free(&client->answer);
	}
}

static const char *state_of(const struct kc_message *answer)
{
	const char *state = kc_message_text(answer, KC_TAG_STATE);

	return *state ? state : "silent";
}

static void add_line(struct kc_buffer *out, const char *label, const char *text)
{
	if (!*text)
		return;
	kc_buffer_printf(out, "  %-9s", label);
	kc_text_add_printable(out, text, strlen(text));
	kc_buffer_add_byte(out, '\n');
}

void kc_sprint_event(struct kc_buffer *out, const char *name, u64 period)
{
	size_t length = strlen(name);
	enum kc_weight_unit unit = KC_WEIGHT_COUNT;
	u64 hz = NSEC_PER_SEC / (period ?: 1);

	kc_text_add_printable(out, name, length);
	if (period <= 1)
		return;
	if (kc_is_among(name, length, TIMED_EVENTS))
		unit = KC_WEIGHT_NANOSECONDS;
	else if (kc_is_among(name, length, " alloc nativemem "))
		unit = KC_WEIGHT_BYTES;
	if (unit == KC_WEIGHT_NANOSECONDS && hz &&
	    NSEC_PER_SEC / hz == period) {
		kc_buffer_printf(out, " at %llu Hz", hz);
		return;
	}
	kc_buffer_add_text(out, " every ");
	kc_sprint_weight(out, unit, period);
}

/* A session sends its events as "NAME@PERIOD NAME@PERIOD". */
static void add_events(struct kc_buffer *out, const struct kc_message *answer)
{
	char *events __autofree =
		kc_strdup(kc_message_text(answer, KC_TAG_EVENT_NAMES));
	KC_BUFFER(text);
	char *rest;

	for (char *name = strtok_r(events, " ", &rest); name;
	     name = strtok_r(NULL, " ", &rest)) {
		char *at = strrchr(name, '@');
		u64 period = 0;

		if (at && kc_parse_number(at + 1, &period))
			*at = '\0';
		kc_buffer_add_text(&text, text.size ? ", " : "");
		kc_sprint_event(&text, name, period);
	}
	add_line(out, "events", kc_buffer_text(&text));
}

static void add_figures(struct kc_buffer *out, const struct kc_message *answer)
{
	u64 elapsed = kc_message_number(answer, KC_TAG_ELAPSED_MS);
	u64 cpu = kc_message_number(answer, KC_TAG_CPU_MS);
	KC_BUFFER(loss);

	kc_sprint_loss(&loss, kc_message_number(answer, KC_TAG_LOST),
		       kc_message_number(answer, KC_TAG_LOST_PPM) / 1e6,
		       KC_WEIGHT_COUNT);
	kc_buffer_printf(out, "  samples  %llu in %.1f s, and %s\n",
			 kc_message_number(answer, KC_TAG_SAMPLES),
			 elapsed / 1e3, kc_buffer_text(&loss));
	kc_buffer_printf(
		out, "  cost     %llu ms in the collector, %.2f%% of a CPU\n",
		cpu, 100.0 * cpu / (elapsed ?: 1));
	if (kc_message_has(answer, KC_TAG_KEPT_MS))
		kc_buffer_printf(
			out, "  keeps    the last %.1f s, in %llu KiB\n",
			kc_message_number(answer, KC_TAG_KEPT_MS) / 1e3,
			kc_message_number(answer, KC_TAG_KEPT_BYTES) >> 10);
	if (kc_message_number(answer, KC_TAG_RESTARTS))
		kc_buffer_printf(out, "  restarts %llu\n",
				 kc_message_number(answer, KC_TAG_RESTARTS));
	if (kc_message_number(answer, KC_TAG_FILES))
		kc_buffer_printf(out, "  files    %llu written\n",
				 kc_message_number(answer, KC_TAG_FILES));
	if (kc_message_has(answer, KC_TAG_PUSHED))
		kc_buffer_printf(
			out,
			"  pushes   %llu done, %llu waiting, %llu dropped\n",
			kc_message_number(answer, KC_TAG_PUSHED),
			kc_message_number(answer, KC_TAG_PUSH_WAITING),
			kc_message_number(answer, KC_TAG_PUSH_DROPPED));
}

void kc_background_as_text(struct kc_buffer *out,
			   const struct kc_background *background)
{
	kc_vec_for_each(client, background) {
		const struct kc_contact *contact = &client->contact;
		const struct kc_message *answer = &client->answer;
		char *owner __autofree = kc_user_name(contact->owner);

		kc_buffer_printf(out, "\nsession %s of %s, in process %d\n",
				 contact->name, owner, contact->pid);
		add_line(out, "state", state_of(answer));
		add_line(out, "target", kc_message_text(answer, KC_TAG_TARGET));
		add_events(out, answer);
		add_line(out, "source", kc_message_text(answer, KC_TAG_SOURCE));
		if (kc_message_has(answer, KC_TAG_SAMPLES))
			add_figures(out, answer);
		add_line(out, "problem",
			 kc_message_text(answer, KC_TAG_DISK_PROBLEM));
		add_line(out, "problem",
			 kc_message_text(answer, KC_TAG_PUSH_PROBLEM));
	}
}

static void add_members(struct kc_buffer *out, const struct kc_message *answer)
{
	char *events __autofree =
		kc_strdup(kc_message_text(answer, KC_TAG_EVENT_NAMES));
	char *rest;

	kc_json_text(out, "state", state_of(answer));
	kc_json_open(out, "events", '[');
	for (char *event = strtok_r(events, " ", &rest); event;
	     event = strtok_r(NULL, " ", &rest))
		kc_json_text(out, NULL, event);
	kc_json_close(out, ']');
	for (const struct field *field = fields;
	     field < fields + ARRAY_SIZE(fields); field++) {
		if (!kc_message_has(answer, field->tag))
			continue;
		if (field->is_text)
			kc_json_text(out, field->key,
				     kc_message_text(answer, field->tag));
		else
			kc_json_number(out, field->key,
				       kc_message_number(answer, field->tag));
	}
	if (kc_message_has(answer, KC_TAG_LOST_PPM))
		kc_json_real(out, "lost_percent",
			     kc_message_number(answer, KC_TAG_LOST_PPM) / 1e4);
}

void kc_background_as_json(struct kc_buffer *out,
			   const struct kc_background *background)
{
	kc_json_open(out, "sessions", '[');
	kc_vec_for_each(client, background) {
		const struct kc_contact *contact = &client->contact;
		char *owner __autofree = kc_user_name(contact->owner);

		kc_json_open(out, NULL, '{');
		kc_json_text(out, "name", contact->name);
		kc_json_text(out, "owner", owner);
		kc_json_number(out, "uid", contact->owner);
		kc_json_number(out, "pid", contact->pid);
		add_members(out, &client->answer);
		kc_json_close(out, '}');
	}
	kc_json_close(out, ']');
}

void kc_background_free(struct kc_background *background)
{
	kc_vec_for_each(client, background)
		kc_client_free(client);
	kc_vec_free(background);
}
