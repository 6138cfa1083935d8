// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks the options of --push, and builds from them the URL and the
 * credentials with which profiles are sent to a Pyroscope server.
 */
#include "daemon/endpoint.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"

/*
 * The limit on --label. Pyroscope allows 30 labels, but it adds some itself,
 * and samples carry others, such as their thread's name.
 */
#define MAX_LABELS 20
#define MAX_KEY_BYTES 1024
#define MAX_VALUE_BYTES 2048
#define MAX_SECRET_BYTES 8192
#define SERVICE_KEY "service_name="
#define HOST_KEY "host="
#define WORD_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool is_one_line(const char *text)
{
	for (const char *at = text; *at; at++)
		if (iscntrl((u8)*at))
			return false;
	return *text;
}

static bool is_loopback(const char *authority)
{
	char *host __autofree = kc_strndup(authority, strcspn(authority, ":/"));
	struct in_addr address;

	return !strcmp(host, "localhost") ||
	       kc_starts_with(authority, "[::1]") ||
	       (inet_pton(AF_INET, host, &address) == 1 &&
		ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

/* No error message quotes the URL, since it may contain a password or token. */
static int check_url(struct kc_endpoint *endpoint, struct kc_error *error)
{
	const char *url = endpoint->url;
	bool is_plain = kc_starts_with(url, "http://");
	const char *authority;

	if (strchr(url, '@'))
		return kc_fail_usage(
			error, "put them in a file, and give --push-auth FILE",
			"credentials in the URL of --push would show in ps");
	authority = is_plain || kc_starts_with(url, "https://") ?
			    strchr(url, '/') + 2 :
			    "";
	if (!strcspn(authority, ":/") || strpbrk(url, "?# \\") ||
	    !is_one_line(url))
		return kc_fail_usage(
			error,
			"give one without a query, such as https://pyroscope.example.com:4040",
			"--push has no URL of a server");
	endpoint->is_loopback = is_loopback(authority);
	if (is_plain && endpoint->secret_file && !endpoint->is_loopback)
		return kc_fail_usage(
			error, "give an https:// URL",
			"credentials would cross the network in the clear");
	return 0;
}

static int check_label(const struct kc_endpoint *endpoint, size_t nth,
		       struct kc_error *error)
{
	const char *label = endpoint->labels.items[nth];
	size_t key = strspn(label, WORD_LETTERS);
	const char *value = label + key + (label[key] == '=');

	if (!key || key > MAX_KEY_BYTES || label[key] != '=' ||
	    isdigit((u8)label[0]) || kc_starts_with(label, "__") ||
	    !is_one_line(value) || strpbrk(value, "{},=") ||
	    strlen(value) > MAX_VALUE_BYTES)
		return kc_fail_usage(
			error,
			"give KEY=VALUE: a word, and up to 2048 bytes without any of {},=",
			"a --label is malformed");
	if (kc_starts_with(label, SERVICE_KEY) &&
	    value[strspn(value, WORD_LETTERS ".-")])
		return kc_fail_usage(error, "keep to letters, digits and ._-",
				     "the service_name is malformed");
	for (size_t i = 0; i < nth; i++)
		if (!strncmp(endpoint->labels.items[i], label, key + 1))
			return kc_fail_usage(error, "give each key once",
					     "a --label is given twice");
	if (nth == MAX_LABELS)
		return kc_fail_usage(error, "leave some out",
				     "the limit is 20 of --label");
	return 0;
}

static void sprint_name(struct kc_buffer *out,
			const struct kc_endpoint *endpoint, const char *service)
{
	struct utsname system = {};
	const char *host = system.nodename;
	KC_BUFFER(others);

	uname(&system);
	kc_vec_for_each(label, &endpoint->labels) {
		if (kc_starts_with(*label, SERVICE_KEY))
			service = *label + strlen(SERVICE_KEY);
		else if (kc_starts_with(*label, HOST_KEY))
			host = *label + strlen(HOST_KEY);
		else
			kc_buffer_printf(&others, ",%s", *label);
	}
	kc_buffer_printf(out, "%s{" HOST_KEY "%s%s}", service, host,
			 kc_buffer_text(&others));
}

static void sprint_address(struct kc_endpoint *endpoint, const char *service)
{
	struct kc_buffer *out = &endpoint->address;
	KC_BUFFER(name);

	kc_buffer_add_text(out, endpoint->url);
	while (out->bytes[out->size - 1] == '/')
		out->size--;
	if (!kc_ends_with(kc_buffer_text(out), "/ingest"))
		kc_buffer_add_text(out, "/ingest");
	kc_buffer_add_text(out, "?format=pprof&spyName=kcollect&name=");
	sprint_name(&name, endpoint, service);
	for (size_t i = 0; i < name.size; i++)
		kc_buffer_printf(out, isalnum(name.bytes[i]) ? "%c" : "%%%02X",
				 name.bytes[i]);
}

static int read_secret(struct kc_endpoint *endpoint, struct kc_error *error)
{
	struct kc_buffer *secret = &endpoint->secret;
	int err = kc_read_file(endpoint->secret_file, MAX_SECRET_BYTES, secret);

	while (secret->size && isspace(secret->bytes[secret->size - 1]))
		secret->size--;
	/*
	 * The message omits the file's name, which may be the secret itself,
	 * given by mistake.
	 */
	if (err || !is_one_line(kc_buffer_text(secret)))
		return kc_fail(
			error, err ?: -EINVAL,
			"give a file with one line: USER:PASSWORD, or a token",
			"cannot use the file of --push-auth: %s",
			err ? strerror(-err) : "it is not one line");
	return 0;
}

int kc_endpoint_prepare(struct kc_endpoint *endpoint, const char *service,
			struct kc_error *error)
{
	int err = check_url(endpoint, error);

	for (size_t i = 0; i < endpoint->labels.count; i++)
		err = err ?: check_label(endpoint, i, error);
	if (err)
		return err;
	if (endpoint->tenant && !is_one_line(endpoint->tenant))
		return kc_fail_usage(error, "give the tenant's id",
				     "--push-tenant is malformed");
	if (endpoint->ca_file && access(endpoint->ca_file, R_OK))
		return kc_fail(error, -errno,
			       "give a file of certificates in PEM",
			       "cannot read %s: %m", endpoint->ca_file);
	sprint_address(endpoint, service);
	return endpoint->secret_file ? read_secret(endpoint, error) : 0;
}

void kc_endpoint_free(struct kc_endpoint *endpoint)
{
	kc_vec_free(&endpoint->labels);
	kc_buffer_free(&endpoint->address);
	kc_buffer_free(&endpoint->secret);
}
