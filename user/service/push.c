// SPDX-License-Identifier: GPL-2.0-only
#include "service/push.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/hash.h"

#define FIRST_DELAY_NS NSEC_PER_SEC
#define LONGEST_DELAY_NS (60 * NSEC_PER_SEC)
/* At the end: without a success, and in all. */
#define FAREWELL_NS (5 * NSEC_PER_SEC)
#define LONGEST_FAREWELL_NS (60 * NSEC_PER_SEC)
/* The server refuses what is an hour old, and over 4 MB a second. */
#define MAX_AGE_NS (3540 * NSEC_PER_SEC)
#define NS_PER_PLAIN_BYTE 500

enum outcome {
	SENT,
	REFUSED,
	TRY_AGAIN
};

struct kc_push {
	struct kc_http_options options;
	struct kc_http *http;
	const char *address;
	u64 max_bytes;
	pthread_t thread;
	bool has_thread;
	atomic_ullong give_up_at;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	struct kc_pieces spool; /* oldest first; without the one being sent */
	u64 bytes;
	u64 next_try, delay, finished_at;
	struct kc_push_status status;
};

static struct kc_piece take_oldest(struct kc_push *push)
{
	struct kc_piece *pieces = push->spool.items, oldest = pieces[0];

	memmove(pieces, pieces + 1, --push->spool.count * sizeof(*pieces));
	push->bytes -= oldest.body.size;
	return oldest;
}

static void settle(struct kc_push *push, struct kc_piece piece, bool sent)
{
	kc_buffer_free(&piece.body);
	push->status.waiting--;
	push->status.sent += sent;
	push->status.dropped += !sent;
}

static const char *remedy_for(long status)
{
	switch (status) {
	case 0:
		return "check the URL, the server and --push-ca";
	case 401:
	case 403:
		return "check --push-auth and --push-tenant";
	case 413:
	case 429:
		return "raise the server's limits, or lower -F";
	default:
		return "check the URL, and the server's log";
	}
}

static enum outcome post(struct kc_push *push, const struct kc_piece *piece,
			 struct kc_error *problem)
{
	u64 end = piece->start_epoch + piece->duration + NSEC_PER_SEC - 1;
	char *url __autofree = kc_format("%s&from=%llu&until=%llu",
					 push->address,
					 piece->start_epoch / NSEC_PER_SEC,
					 end / NSEC_PER_SEC);
	KC_BUFFER(answer);
	long status = kc_http_post(push->http, url, &piece->body, &answer);

	if (status / 100 == 2)
		return SENT;
	/* An answer may quote the request, and with it the secret. */
	if (status && push->options.secret)
		answer.size = 0;
	kc_buffer_text(&answer)[strcspn(kc_buffer_text(&answer), "\r\n")] =
		'\0';
	if (status)
		kc_error_set(problem, "the server answered a push with %ld%s%s",
			     status, answer.size ? ": " : "",
			     kc_buffer_text(&answer));
	else
		kc_error_set(problem, "cannot push: %s",
			     kc_buffer_text(&answer));
	kc_error_remedy(problem, "%s", remedy_for(status));
	return !status || status == 408 || status == 429 || status >= 500 ?
		       TRY_AGAIN :
		       REFUSED;
}

/* With jitter, so that a fleet does not come back all at once. */
static u64 back_off(struct kc_push *push)
{
	push->delay = min(2 * push->delay ?: FIRST_DELAY_NS, LONGEST_DELAY_NS);
	return push->delay / 2 + kc_hash_u64(kc_now()) % (push->delay / 2);
}

static bool is_time_up(const struct kc_push *push)
{
	return push->give_up_at && kc_now() > push->give_up_at;
}

static bool is_too_old(const struct kc_piece *piece)
{
	return kc_clock_ns(CLOCK_REALTIME) > piece->start_epoch + MAX_AGE_NS;
}

static void await_turn(struct kc_push *push)
{
	for (u64 now = kc_now(); now < push->next_try && !is_time_up(push);
	     now = kc_now()) {
		struct timespec until =
			kc_deadline(min(push->next_try - now, NSEC_PER_SEC));

		pthread_cond_timedwait(&push->changed, &push->lock, &until);
	}
}

/* It holds the lock, but for the time on the network. */
static bool deliver(struct kc_push *push, const struct kc_piece *piece)
{
	enum outcome outcome = TRY_AGAIN;

	while (outcome == TRY_AGAIN) {
		struct kc_error problem = {};

		await_turn(push);
		if (is_time_up(push) || is_too_old(piece))
			return false;
		pthread_mutex_unlock(&push->lock);
		outcome = post(push, piece, &problem);
		pthread_mutex_lock(&push->lock);
		push->status.problem = problem;
		push->next_try = kc_now() + (outcome == TRY_AGAIN ?
						     back_off(push) :
						     piece->plain_bytes *
							     NS_PER_PLAIN_BYTE);
	}
	push->delay = 0;
	if (outcome == SENT && push->give_up_at)
		push->give_up_at = min(push->next_try + FAREWELL_NS,
				       push->finished_at + LONGEST_FAREWELL_NS);
	return outcome == SENT;
}

static void *run(void *argument)
{
	struct kc_push *push = argument;

	pthread_setname_np(pthread_self(), "kcollect-push");
	pthread_mutex_lock(&push->lock);
	while (push->spool.count || !push->give_up_at) {
		struct kc_piece piece;

		if (!push->spool.count) {
			pthread_cond_wait(&push->changed, &push->lock);
			continue;
		}
		piece = take_oldest(push);
		settle(push, piece, deliver(push, &piece));
	}
	pthread_mutex_unlock(&push->lock);
	return NULL;
}

int kc_push_open(struct kc_push **opened, struct kc_endpoint *endpoint,
		 u64 spool_bytes, struct kc_error *error)
{
	struct kc_push *push = kc_new(struct kc_push);

	push->options = (struct kc_http_options){
		.secret = endpoint->secret_file ?
				  kc_buffer_text(&endpoint->secret) :
				  NULL,
		.tenant = endpoint->tenant,
		.ca_file = endpoint->ca_file,
		.is_loopback = endpoint->is_loopback,
		.give_up_at = &push->give_up_at,
	};
	push->address = kc_buffer_text(&endpoint->address);
	push->max_bytes = spool_bytes;
	pthread_mutex_init(&push->lock, NULL);
	pthread_cond_init(&push->changed, NULL);
	*opened = push;
	return kc_http_open(&push->http, &push->options, error);
}

void kc_push_add(struct kc_push *push, struct kc_pieces *pieces)
{
	pthread_mutex_lock(&push->lock);
	kc_vec_for_each(piece, pieces) {
		while (push->spool.count &&
		       push->bytes + piece->body.size > push->max_bytes)
			settle(push, take_oldest(push), false);
		piece->body.bytes =
			kc_realloc(piece->body.bytes, piece->body.size, 1);
		piece->body.capacity = piece->body.size;
		*kc_vec_add(&push->spool) = *piece;
		push->bytes += piece->body.size;
		push->status.waiting++;
	}
	kc_vec_free(pieces);
	if (!push->has_thread)
		push->has_thread =
			!pthread_create(&push->thread, NULL, run, push);
	if (!push->has_thread) {
		kc_error_set(&push->status.problem,
			     "cannot start the thread that pushes");
		kc_error_remedy(&push->status.problem, "raise ulimit -u");
	}
	pthread_cond_signal(&push->changed);
	pthread_mutex_unlock(&push->lock);
}

struct kc_push_status kc_push_status(struct kc_push *push)
{
	struct kc_push_status status;

	pthread_mutex_lock(&push->lock);
	status = push->status;
	pthread_mutex_unlock(&push->lock);
	return status;
}

void kc_push_finish(struct kc_push *push)
{
	pthread_mutex_lock(&push->lock);
	push->finished_at = kc_now();
	push->give_up_at = push->finished_at + FAREWELL_NS;
	push->next_try = min(push->next_try, kc_now() + FIRST_DELAY_NS);
	pthread_cond_signal(&push->changed);
	pthread_mutex_unlock(&push->lock);
	if (push->has_thread)
		pthread_join(push->thread, NULL);
	push->has_thread = false;
	while (push->spool.count)
		settle(push, take_oldest(push), false);
}

void kc_push_close(struct kc_push *push)
{
	if (!push)
		return;
	kc_push_finish(push);
	kc_http_close(push->http);
	kc_pieces_free(&push->spool);
	free(push);
}
