// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sends the samples of a background session ("kcollect start") to a Pyroscope
 * server. The session's main thread turns them into uploads, which are pprof
 * files, and queues those in memory, in the spool. A second thread posts the
 * uploads, and retries those that fail.
 */
#include "daemon/push.h"

#include <pthread.h>

#include "base/hash.h"
#include "daemon/http.h"
#include "daemon/upload.h"

#define FIRST_DELAY_NS NSEC_PER_SEC
#define LONGEST_DELAY_NS (60 * NSEC_PER_SEC)
/*
 * When the session ends, sending goes on until nothing has succeeded for
 * DRAIN_NS, and for no longer than LONGEST_DRAIN_NS in all.
 */
#define DRAIN_NS (5 * NSEC_PER_SEC)
#define LONGEST_DRAIN_NS (60 * NSEC_PER_SEC)
/*
 * An upload older than this is dropped, since the server refuses profiles that
 * are an hour old.
 */
#define MAX_AGE_NS (3540 * NSEC_PER_SEC)
/* Paces uploads to 2 MB a second, uncompressed; the server's limit is 4 MB. */
#define NS_PER_PLAIN_BYTE 500

enum outcome {
	SENT,
	REFUSED,
	TRY_AGAIN
};

struct status {
	u64 sent, waiting, dropped; /* numbers of uploads */
	/*
	 * The latest error. A successful upload clears it, unless an upload
	 * that has failed is still in the spool.
	 */
	struct kc_error problem;
};

struct kc_push {
	/* Only the session's main thread changes this group of fields. */
	struct kc_exporter exporter;
	const struct kc_session_options *session;
	/* The samples since the last flush, or NULL. */
	struct kc_profile *pending;
	struct kc_problem logged_problem;
	u64 logged_dropped;

	struct kc_http *http;
	const char *address;
	pthread_t thread;
	bool has_thread;
	atomic_ullong deadline;

	pthread_mutex_t lock; /* protects the fields below */
	pthread_cond_t changed;
	/* The queued uploads, oldest first, without the one now being sent. */
	struct kc_uploads spool;
	u64 bytes, added;
	u64 next_try, delay, finished_at;
	struct status status;
};

static struct kc_upload take(struct kc_push *push, size_t index)
{
	struct kc_upload *at = &push->spool.items[index], upload = *at;

	memmove(at, at + 1, (--push->spool.count - index) * sizeof(*at));
	push->bytes -= upload.body.size;
	return upload;
}

/*
 * Removes the upload with the fewest failures from the spool, so that an upload
 * that always fails cannot hold up the rest.
 */
static struct kc_upload take_least_tried(struct kc_push *push)
{
	const struct kc_upload *uploads = push->spool.items;
	size_t best = 0;

	for (size_t i = 1; i < push->spool.count; i++)
		if (uploads[i].failures < uploads[best].failures)
			best = i;
	return take(push, best);
}

static void retire(struct kc_push *push, struct kc_upload upload, bool sent)
{
	kc_buffer_free(&upload.body);
	push->status.waiting--;
	push->status.sent += sent;
	push->status.dropped += !sent;
}

static void add_to_spool(struct kc_push *push, struct kc_upload upload)
{
	*kc_vec_add(&push->spool) = upload;
	push->bytes += upload.body.size;
	kc_vec_sort(&push->spool, kc_compare_keys);
	while (push->spool.count > 1 &&
	       push->bytes > push->session->spool_bytes)
		retire(push, take(push, 0), false);
}

static const char *remedy_for(long status)
{
	switch (status) {
	case 0:
		return "check the URL, the server and --push-ca";
	case 401:
	case 403:
		return "check --push-auth and --push-tenant";
	case 422:
		return "check the server's storage and limits, and this host's clock";
	case 413:
	case 429:
		return "raise the server's limits, or lower -F";
	default:
		return "check the URL, and the server's log";
	}
}

/*
 * Pyroscope answers 422 for any failure to ingest: a bad profile, an outage of
 * its storage and, before version 2.2, a rate limit. Only the text of @answer
 * distinguishes them. An upload that hits the "active series limit" is not
 * retried, since the server has kept a part of it, and would count that part
 * twice.
 */
static enum outcome outcome_of(long status, const char *answer)
{
	if (status / 100 == 2)
		return SENT;
	if (status == 422 || status == 429)
		return strstr(answer, "invalid_argument: ") ||
				       strstr(answer, "active series limit") ?
			       REFUSED :
			       TRY_AGAIN;
	return !status || status == 408 || status >= 500 ? TRY_AGAIN : REFUSED;
}

static enum outcome post(struct kc_push *push, const struct kc_upload *upload,
			 struct kc_error *problem)
{
	u64 end = upload->start_epoch + upload->duration + NSEC_PER_SEC - 1;
	char *url __autofree = kc_asprintf("%s&from=%llu&until=%llu",
					   push->address,
					   upload->start_epoch / NSEC_PER_SEC,
					   end / NSEC_PER_SEC);
	KC_BUFFER(answer);
	long status = kc_http_post(push->http, url, &upload->body, &answer);
	enum outcome outcome = outcome_of(status, kc_buffer_text(&answer));

	if (outcome == SENT)
		return SENT;
	/*
	 * Do not log the answer if we sent credentials, since it may quote the
	 * request's headers.
	 */
	if (status && push->session->endpoint.secret_file)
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
	return outcome;
}

/*
 * Doubles the delay between retries, up to LONGEST_DELAY_NS, and returns it
 * with jitter, so that many hosts do not all retry at once after an outage.
 */
static u64 back_off(struct kc_push *push)
{
	push->delay = min(2 * push->delay ?: FIRST_DELAY_NS, LONGEST_DELAY_NS);
	return push->delay / 2 + kc_hash_u64(kc_now()) % (push->delay / 2);
}

static bool is_time_up(const struct kc_push *push)
{
	return push->deadline && kc_now() > push->deadline;
}

static bool is_too_old(const struct kc_upload *upload)
{
	return kc_clock_ns(CLOCK_REALTIME) > upload->start_epoch + MAX_AGE_NS;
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

static bool has_failed_upload(const struct kc_push *push)
{
	kc_vec_for_each(upload, &push->spool)
		if (upload->failures)
			return true;
	return false;
}

/* Posts @upload. Called with @push->lock held, and unlocks during the post. */
static void try_upload(struct kc_push *push, struct kc_upload upload)
{
	struct kc_error problem = {};
	enum outcome outcome;

	pthread_mutex_unlock(&push->lock);
	outcome = post(push, &upload, &problem);
	pthread_mutex_lock(&push->lock);
	if (outcome != SENT || !has_failed_upload(push))
		push->status.problem = problem;
	if (outcome == TRY_AGAIN) {
		push->next_try = kc_now() + back_off(push);
		upload.failures++;
		add_to_spool(push, upload);
		return;
	}
	push->delay = 0;
	push->next_try = kc_now() + upload.plain_bytes * NS_PER_PLAIN_BYTE;
	if (outcome == SENT && push->deadline)
		push->deadline = min(push->next_try + DRAIN_NS,
				     push->finished_at + LONGEST_DRAIN_NS);
	retire(push, upload, outcome == SENT);
}

static void *run(void *argument)
{
	struct kc_push *push = argument;

	pthread_setname_np(pthread_self(), "kcollect-push");
	pthread_mutex_lock(&push->lock);
	while (push->spool.count || !push->deadline) {
		await_turn(push);
		if (push->spool.count &&
		    (is_time_up(push) || is_too_old(push->spool.items)))
			retire(push, take(push, 0), false);
		else if (push->spool.count)
			try_upload(push, take_least_tried(push));
		else if (!push->deadline)
			pthread_cond_wait(&push->changed, &push->lock);
	}
	pthread_mutex_unlock(&push->lock);
	return NULL;
}

static void spool_pending(struct kc_push *push)
{
	struct kc_uploads uploads = {};

	kc_uploads_split(&uploads, push->pending,
			 push->session->write_options->threads,
			 push->session->endpoint.labels.count);
	kc_profile_destroy(push->pending);
	push->pending = NULL;
	pthread_mutex_lock(&push->lock);
	kc_vec_for_each(upload, &uploads) {
		upload->body.bytes =
			kc_realloc(upload->body.bytes, upload->body.size, 1);
		upload->body.capacity = upload->body.size;
		upload->number = push->added++;
		push->status.waiting++;
		add_to_spool(push, *upload);
	}
	kc_vec_free(&uploads);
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

static struct status read_status(struct kc_push *push)
{
	struct status status;

	pthread_mutex_lock(&push->lock);
	status = push->status;
	pthread_mutex_unlock(&push->lock);
	return status;
}

/*
 * Lets the sending thread go on while its uploads succeed, up to
 * LONGEST_DRAIN_NS, and then drops what is left in the spool.
 */
static void drain(struct kc_push *push)
{
	pthread_mutex_lock(&push->lock);
	push->finished_at = kc_now();
	push->deadline = push->finished_at + DRAIN_NS;
	push->next_try = min(push->next_try, kc_now() + FIRST_DELAY_NS);
	pthread_cond_signal(&push->changed);
	pthread_mutex_unlock(&push->lock);
	if (push->has_thread)
		pthread_join(push->thread, NULL);
	push->has_thread = false;
	while (push->spool.count)
		retire(push, take(push, 0), false);
}

static struct kc_push *push_of(struct kc_exporter *exporter)
{
	return container_of(exporter, struct kc_push, exporter);
}

static void add(struct kc_exporter *exporter, const struct kc_profile *interval)
{
	struct kc_push *push = push_of(exporter);

	push->pending = push->pending ?: kc_profile_create(0);
	kc_interval_add_framed(push->pending, interval, push->session->framing,
			       push->session->write_options->threads);
}

static int flush(struct kc_exporter *exporter, bool is_last)
{
	struct kc_push *push = push_of(exporter);
	struct status status;

	if (exporter->is_due && push->pending)
		spool_pending(push);
	if (is_last)
		drain(push);
	status = read_status(push);
	kc_problem_update(&push->logged_problem, &status.problem);
	/*
	 * The number of dropped uploads is logged each time that it has more
	 * than doubled, and at the end.
	 */
	if (status.dropped > (is_last ? 0 : 2 * push->logged_dropped)) {
		kc_log("%llu profiles were pushed, and %llu dropped: %s",
		       status.sent, status.dropped,
		       "refused, or not delivered in time or within --push-spool");
		push->logged_dropped = status.dropped;
	}
	return 0;
}

static void add_status(struct kc_exporter *exporter, struct kc_message *reply)
{
	struct kc_push *push = push_of(exporter);
	struct status status = read_status(push);

	kc_message_add_number(reply, KC_TAG_PUSHED, status.sent);
	kc_message_add_number(reply, KC_TAG_PUSH_WAITING, status.waiting);
	kc_message_add_number(reply, KC_TAG_PUSH_DROPPED, status.dropped);
	kc_message_add_problem(reply, KC_TAG_PUSH_PROBLEM,
			       &push->logged_problem.error);
}

static void close_push(struct kc_exporter *exporter)
{
	struct kc_push *push = push_of(exporter);

	drain(push);
	kc_http_close(push->http);
	kc_uploads_free(&push->spool);
	kc_profile_destroy(push->pending);
	free(push);
}

int kc_push_open(struct kc_exporter **opened,
		 struct kc_session_options *options, struct kc_error *error)
{
	static const struct kc_exporter_ops ops = { add, flush, add_status,
						    close_push };
	struct kc_endpoint *endpoint = &options->endpoint;
	struct kc_push *push = kc_new(struct kc_push);

	push->exporter.ops = &ops;
	push->exporter.timer.period = options->push_ns;
	push->session = options;
	push->logged_problem.when_gone = "pushes succeed again";
	push->address = kc_buffer_text(&endpoint->address);
	pthread_mutex_init(&push->lock, NULL);
	pthread_cond_init(&push->changed, NULL);
	*opened = &push->exporter;
	return kc_http_open(&push->http, endpoint, &push->deadline, error);
}
