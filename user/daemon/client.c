// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sends requests to a background session, a process begun by "kcollect start",
 * and receives the replies of such a session or of "kcollect serve".
 */
#include "daemon/client.h"

#include <errno.h>
#include <signal.h>

#include "base/file.h"
#include "base/tasks.h"
#include "daemon/interval.h"
#include "format/load.h"

/*
 * How long to wait for a reply. A session may need this long to read the DWARF
 * of a large binary, to write its files, or to give up on a hung unwinding
 * thread.
 */
#define TIMEOUT_NS (300 * NSEC_PER_SEC)
#define HANG_UP_NS (30 * NSEC_PER_SEC)
/*
 * How long to keep searching for a session's socket. If the socket was removed,
 * the session makes it anew within 250 ms.
 */
#define SEARCH_NS (750 * NSEC_PER_MSEC)
#define SEARCH_STEP_US 50000
#define SEE_STATUS "see 'kcollect status'"

static bool is_named(const struct kc_contact *contact, const char *name)
{
	char *owner __autofree = kc_user_name(contact->owner);
	char *by_name __autofree = kc_asprintf("%s/%s", owner, contact->name);
	char *by_number __autofree =
		kc_asprintf("%u/%s", contact->owner, contact->name);

	return !strcmp(name, contact->name) || !strcmp(name, by_name) ||
	       !strcmp(name, by_number);
}

static struct kc_contact *find_contact(const struct kc_client *client,
				       struct kc_contacts *contacts)
{
	kc_contacts_free(contacts);
	if (client->name && strchr(client->name, '/'))
		kc_registry_connect_all(contacts);
	else
		kc_registry_connect(contacts, geteuid());
	kc_vec_for_each(contact, contacts)
		if (client->name ? is_named(contact, client->name) :
				   contacts->count == 1)
			return contact;
	return NULL;
}

static int connect_to_session(struct kc_client *client, struct kc_error *error)
{
	struct kc_contacts contacts __cleanup(kc_contacts_free) = {};
	u64 deadline = kc_now() + SEARCH_NS;
	struct kc_contact *contact;

	while (!(contact = find_contact(client, &contacts)) &&
	       (client->name || !contacts.count) && kc_now() < deadline)
		usleep(SEARCH_STEP_US);
	if (contact) {
		client->contact = *contact;
		contact->fd = -1;
		return 0;
	}
	if (client->name)
		return kc_fail(error, -ENOENT, SEE_STATUS,
			       "there is no session '%s'", client->name);
	if (!contacts.count)
		return kc_fail(error, -ENOENT,
			       "begin one with 'kcollect start'",
			       "you have no session in the background");
	return kc_fail_usage(error, "choose one with --session; " SEE_STATUS,
			     "you have %zu sessions", contacts.count);
}

static void hang_up(struct kc_client *client)
{
	if (client->contact.name[0])
		kc_close(&client->contact.fd);
}

/* Reads one message into @client->answer. A KC_MSG_ERROR becomes @error. */
static int receive(struct kc_client *client, size_t limit, u64 deadline,
		   struct kc_error *error)
{
	struct kc_message *answer = &client->answer;
	int err = limit ? kc_wire_receive(client->contact.fd, answer, limit,
					  deadline) :
			  -EMSGSIZE;

	if (err) {
		kc_error_set(error, "no answer came from '%s': %s",
			     client->contact.name,
			     err == -EPIPE ? "it has gone" : strerror(-err));
		kc_error_remedy(error, "see its log, and process %d",
				client->contact.pid);
	} else if (answer->type == KC_MSG_ERROR) {
		err = kc_fail(error, -EREMOTEIO,
			      kc_message_text(answer, KC_TAG_REMEDY), "%s",
			      kc_message_text(answer, KC_TAG_CAUSE));
	}
	return err;
}

bool kc_contact_is_suspended(const struct kc_contact *contact)
{
	struct kc_task_stat stat;

	return !kc_thread_stat(contact->pid, &stat) && stat.state == 'T';
}

int kc_client_status(struct kc_client *client, bool resumes,
		     struct kc_error *error)
{
	const struct kc_contact *contact = &client->contact;
	int err = connect_to_session(client, error);
	u64 deadline = kc_now() + TIMEOUT_NS;

	if (err)
		return err;
	if (kc_contact_is_suspended(contact) &&
	    (!resumes || kill(contact->pid, SIGCONT))) {
		kc_error_set(error, "the session '%s' is stopped by a signal",
			     contact->name);
		kc_error_remedy(error, "run 'kill -CONT %d'", contact->pid);
		return -EAGAIN;
	}
	kc_wire_send_bare(contact->fd, KC_MSG_STATUS, deadline);
	return receive(client, KC_MAX_MESSAGE, deadline, error);
}

int kc_client_request(struct kc_client *client,
		      const struct kc_message *request, struct kc_error *error)
{
	int err;

	hang_up(client);
	err = connect_to_session(client, error);
	if (err)
		return err;
	/* Even if sending fails, the session's error message may be waiting. */
	kc_wire_send(client->contact.fd, request, kc_now() + TIMEOUT_NS);
	return kc_client_receive(client, error);
}

/*
 * A profile arrives in parts, one for each interval of time. All are read
 * before any is decoded, so that the sender need not wait for the decoding.
 */
int kc_client_receive(struct kc_client *client, struct kc_error *error)
{
	KC_VEC(struct kc_buffer) intervals = {};
	struct kc_message *answer = &client->answer;
	u64 deadline = kc_now() + TIMEOUT_NS;
	size_t room = 4 * KC_MAX_INPUT;
	int err;

	for (;;) {
		err = receive(client, min(room, KC_MAX_INPUT), deadline, error);
		if (err || answer->type != KC_MSG_PROFILE)
			break;
		room -= min(room, answer->body.capacity + sizeof(answer->body));
		*kc_vec_add(&intervals) = answer->body;
		answer->body = (struct kc_buffer){};
	}
	kc_profile_destroy(client->profile);
	client->profile = kc_profile_create(KC_TIMELINE_LIMIT);
	kc_vec_for_each(packed, &intervals) {
		err = err ?: kc_interval_unpack(client->profile, packed, error);
		kc_buffer_free(packed);
	}
	kc_vec_free(&intervals);
	kc_intervals_finish(client->profile);
	return err;
}

void kc_client_dismiss(struct kc_client *client)
{
	u64 deadline = kc_now() + HANG_UP_NS;

	if (!kc_wire_send_bare(client->contact.fd, KC_MSG_DONE, deadline))
		kc_wire_receive(client->contact.fd, &client->answer, 0,
				deadline);
}

void kc_client_free(struct kc_client *client)
{
	hang_up(client);
	kc_message_free(&client->answer);
	kc_profile_destroy(client->profile);
}
