// SPDX-License-Identifier: GPL-2.0-only
/*
 * The main loop of a background session, the process that "kcollect start"
 * leaves running. It answers the clients "kcollect status", "dump" and "stop"
 * on the session's socket, one at a time.
 */
#include "daemon/control.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/file.h"
#include "pipeline/run.h"

#define TICK_MS 250
/*
 * These limit how long a client can hold up the loop. Sampling goes on
 * meanwhile, but no output files are rotated, and no new profiles are queued
 * for upload to the server of --push.
 */
#define REQUEST_TIMEOUT_NS (2 * NSEC_PER_SEC)
#define SEND_TIMEOUT_NS (30 * NSEC_PER_SEC)
#define WRITE_TIMEOUT_NS (600 * NSEC_PER_SEC)

static void send_status(struct kc_control *control, int fd)
{
	KC_MESSAGE(reply, KC_MSG_DONE);

	kc_session_status(control->session, &reply);
	kc_wire_send(fd, &reply, kc_now() + REQUEST_TIMEOUT_NS);
}

static void refuse(int fd, const char *remedy, const char *cause)
{
	struct kc_error error;

	kc_fail(&error, 0, remedy, "%s", cause);
	kc_wire_send_error(fd, &error);
}

static void dump(struct kc_control *control, int fd)
{
	u64 deadline = kc_now() + SEND_TIMEOUT_NS;
	int err = kc_session_send(control->session, fd, deadline);

	if (err == -EBUSY)
		refuse(fd, "use 'kcollect stop'",
		       "leaks are known only once sampling has ended");
	else if (!err)
		kc_wire_send_bare(fd, KC_MSG_DONE, deadline);
}

/*
 * Answers "kcollect stop": ends sampling, and sends the profile if
 * @wants_profile. In that case the session lives on, with its profile, until a
 * client confirms having written it.
 */
static void stop(struct kc_control *control, int fd, bool wants_profile)
{
	struct kc_session *session = control->session;
	KC_MESSAGE(reply, KC_MSG_DONE);
	KC_BUFFER(logged);
	u64 deadline;
	int err = 0;

	control->daemon.echo = &logged;
	kc_message_add_number(&reply, KC_TAG_FAILED, !kc_session_end(session));
	control->daemon.echo = NULL;
	kc_message_add_text(&reply, KC_TAG_SAID, kc_buffer_text(&logged));

	deadline = kc_now() + SEND_TIMEOUT_NS;
	if (wants_profile)
		err = kc_session_send(session, fd, deadline);
	err = err ?: kc_wire_send(fd, &reply, deadline);
	deadline = kc_now() + WRITE_TIMEOUT_NS;
	err = err ?: kc_wire_receive(fd, &reply, KC_MAX_REQUEST, deadline);
	if (err && wants_profile)
		return;
	kc_registry_release(&control->claim);
	control->is_over = true;
}

static void answer(struct kc_control *control)
{
	int fd __autoclose =
		accept4(control->claim.listener, NULL, NULL, SOCK_CLOEXEC);
	KC_MESSAGE(request, 0);
	int err = kc_wire_receive(fd, &request, KC_MAX_REQUEST,
				  kc_now() + REQUEST_TIMEOUT_NS);

	if (!err && request.type == KC_MSG_STATUS)
		send_status(control, fd);
	else if (!err && request.type == KC_MSG_DUMP)
		dump(control, fd);
	else if (!err && request.type == KC_MSG_STOP)
		stop(control, fd,
		     kc_message_number(&request, KC_TAG_WANTS_PROFILE));
	else
		refuse(fd, "try again, with the kcollect that started it",
		       "the session got no request that it knows");
}

/*
 * Makes the session's socket anew if it is gone. Programs that clean /tmp and
 * /run may remove the socket, and then no client could connect.
 */
static void stay_reachable(struct kc_control *control)
{
	bool had_failed = control->is_unreachable;
	struct kc_error error;

	if (kc_registry_is_reachable(&control->claim))
		return;
	control->is_unreachable = kc_registry_restore(&control->claim, &error);
	if (!control->is_unreachable)
		kc_log("the session's socket was removed, and is back as '%s'",
		       control->claim.name);
	else if (!had_failed)
		kc_log("the session's socket is gone: %s; %s, or end it with 'kill %d'",
		       error.cause, error.remedy, getpid());
}

static void step(struct kc_control *control, int signals)
{
	const struct kc_session_options *options = control->daemon.options;
	struct pollfd watched[] = { { signals, POLLIN, 0 },
				    { control->claim.listener, POLLIN, 0 } };

	poll(watched, ARRAY_SIZE(watched), TICK_MS);
	if (watched[0].revents) {
		control->is_over = true;
	} else if (kc_session_tick(control->session)) {
		control->is_over = kc_has_outputs(options) ||
				   options->foreground;
		if (!control->is_over)
			kc_log("sampling has ended; 'kcollect stop' writes the profile");
	}
	if (watched[1].revents && !control->is_over)
		answer(control);
}

bool kc_control_run(struct kc_control *control)
{
	int signals __autoclose = kc_catch_stop_signals(NULL);
	bool succeeded;

	while (!control->is_over) {
		stay_reachable(control);
		step(control, signals);
	}
	succeeded = kc_session_end(control->session);
	/*
	 * If the session neither writes nor uploads its profile by itself, and
	 * no client has taken the profile, write it under a default name. An
	 * empty claim.name shows that a client has taken the profile, since
	 * stop() then releases the session's socket and name.
	 */
	if (!kc_has_outputs(control->daemon.options) && control->claim.name[0])
		return kc_session_write(control->session);
	return succeeded;
}
