// SPDX-License-Identifier: GPL-2.0-only
/* Parses a time on the clock, such as one from a log, and finds its instant. */
#include "base/time_of_day.h"

#include <string.h>

#include "base/clock.h"

/* The last year whose nanoseconds since 1970 fit in 63 bits. */
#define LAST_YEAR 2261

struct written_time {
	struct tm fields;
	u64 fraction; /* ns */
	long offset;  /* seconds east of UTC */
	bool has_date, has_zone;
};

static const char *take_date(const char *text, struct written_time *time)
{
	struct tm date = {}, normal;
	const char *rest = strptime(text, "%Y-%m-%d", &date);

	if (!rest)
		return text;
	normal = date;
	if (timegm(&normal) < 0 || normal.tm_mday != date.tm_mday ||
	    date.tm_year + 1900 > LAST_YEAR || (*rest != 'T' && *rest != ' '))
		return NULL;
	time->fields = date;
	time->has_date = true;
	return rest + 1;
}

static const char *take_seconds(const char *text, struct written_time *time)
{
	u64 unit = NSEC_PER_SEC;

	text = strptime(text, ":%S", &time->fields);
	if (!text || (*text != '.' && *text != ','))
		return text;
	while (*++text >= '0' && *text <= '9') {
		unit /= 10;
		time->fraction += unit * (*text - '0');
	}
	return text;
}

static bool parse(const char *text, struct written_time *time)
{
	struct tm zone = {};

	text = take_date(text, time);
	if (text)
		text = strptime(text, "%H:%M", &time->fields);
	if (text && *text == ':')
		text = take_seconds(text, time);
	if (!text || !*text)
		return text;
	time->has_zone = true;
	if (!strcasecmp(text + (*text == ' '), "UTC"))
		return true;
	text = strptime(text, "%z", &zone);
	time->offset = zone.tm_gmtoff;
	return text && !*text;
}

static u64 instant(const struct written_time *time)
{
	struct tm fields = time->fields;
	time_t seconds;

	fields.tm_isdst = -1;
	seconds = time->has_zone ? timegm(&fields) - time->offset :
				   mktime(&fields);
	return seconds < 0 ? 0 : seconds * NSEC_PER_SEC + time->fraction;
}

static void set_date(struct written_time *time, u64 epoch)
{
	time_t seconds = (time_t)(epoch / NSEC_PER_SEC) + time->offset;
	struct tm date;

	if (time->has_zone)
		gmtime_r(&seconds, &date);
	else
		localtime_r(&seconds, &date);
	time->fields.tm_year = date.tm_year;
	time->fields.tm_mon = date.tm_mon;
	time->fields.tm_mday = date.tm_mday;
}

bool kc_parse_time_of_day(const char *text, u64 start, u64 end, u64 *epoch)
{
	struct written_time time = {};
	u64 before, after;

	if (!parse(text, &time))
		return false;
	if (time.has_date) {
		*epoch = instant(&time);
		return true;
	}
	set_date(&time, start);
	if (instant(&time) >= start)
		time.fields.tm_mday--;
	before = instant(&time);
	time.fields.tm_mday++;
	after = instant(&time);
	*epoch = after > end && start - before < after - end ? before : after;
	return true;
}
