// SPDX-License-Identifier: MIT
// Formats numbers and names for display.

/** @typedef {"count" | "nanoseconds" | "bytes"} Unit */

/**
 * Formats a whole number with commas between the thousands. Intl.NumberFormat
 * is not used, because loading it delays the first drawing.
 * @param {number} count
 */
export function formatCount(count) {
	return count.toFixed().replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatPlural(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} weight
 * @param {Unit} unit
 */
export function formatWeight(weight, unit) {
	if (unit === "count" || !weight)
		return formatCount(weight);
	const [step, names] = unit === "bytes" ? [1024, ["B", "KiB", "MiB", "GiB", "TiB"]]
		: [1000, ["ns", "µs", "ms", "s"]];
	let scale = 0;
	for (; weight >= step && scale + 1 < names.length; scale++)
		weight /= step;
	const figure = scale && weight < 100 ? weight.toPrecision(3) : formatCount(weight);
	return `${figure} ${names[scale]}`;
}

/**
 * @param {number} weight
 * @param {number} samples
 * @param {Unit} unit
 */
export function formatAmount(weight, samples, unit) {
	const count = formatPlural(samples, "sample");
	if (weight && !samples)
		return formatWeight(weight, unit);
	return weight === samples && unit === "count" || !samples ? count
		: `${formatWeight(weight, unit)}, ${count}`;
}

/**
 * Formats a percentage. Rounding never turns a share into 0% or 100%.
 * @param {number} share
 */
export function formatShare(share) {
	if (share <= 0 || share >= 1)
		return `${Math.round(share * 100)}%`;
	if (share < 0.0001)
		return "<0.01%";
	return `${Math.min(share * 100, 99.9).toFixed(share < 0.00995 ? 2 : 1)}%`;
}

/**
 * @param {number} change
 * @param {(size: number) => string} format
 */
export function formatChange(change, format = formatShare) {
	return (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change));
}

/** @param {number} time in microseconds */
export function formatDuration(time) {
	return formatWeight(time * 1000, "nanoseconds");
}

/**
 * How far the chosen clock is ahead of UTC, in microseconds.
 * @param {number} epoch in microseconds since 1970
 * @param {string} clock "local", or else UTC
 */
export function clockOffset(epoch, clock) {
	return clock === "local" ? -new Date(epoch / 1000).getTimezoneOffset() * 60e6 : 0;
}

/**
 * Formats a time of day.
 * @param {number} epoch in microseconds since 1970
 * @param {string} clock
 * @param {number} step the precision, in microseconds
 */
export function formatClock(epoch, clock, step = 1000) {
	const time = Math.round(epoch + clockOffset(epoch, clock));
	const digits = Math.max(6 - Math.floor(Math.log10(step) + 1e-9), 0);
	return new Date(time / 1000).toISOString().slice(11, 19) +
		(digits ? `.${String(1e6 + time % 1e6).slice(1, 1 + digits)}` : "");
}

/**
 * @param {number} epoch in microseconds since 1970
 * @param {string} clock
 */
export function formatZone(epoch, clock) {
	const offset = clockOffset(epoch, clock);
	return !offset ? "UTC" : `UTC${offset < 0 ? "−" : "+"}${formatClock(Math.abs(offset), "").slice(0, 5)}`;
}

/** @param {number} time in microseconds */
export function formatTime(time) {
	if (time < 120e6)
		return `${time / 1e6} s`;
	const twoDigits = (/** @type {number} */ part) => (part < 10 ? "0" : "") + part;
	const minutes = Math.floor(time / 60e6);
	const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}`;
	return `${head}:${twoDigits(time % 60e6 / 1e6)}`;
}

/** @param {[number, number]} span */
export function formatTimeRange([from, to]) {
	return `${formatTime(from)} – ${formatTime(to)}`;
}

/**
 * Ever shorter forms of a function's name: the full name, the class and method,
 * and the method alone.
 * @param {string} name
 * @param {boolean} dotted whether "." separates the name's parts, as in Java,
 *     and not "::"
 */
export function abbreviations(name, dotted) {
	if (dotted ? /\s/.test(name) : !name.includes("::"))
		return [name];
	let plain = name;
	for (let depth = 0; !dotted && depth < 8; depth++)
		plain = plain.replace(/(?<=\w)(<[^<>]*>|\([^()]*\))/g, "");
	const separator = dotted ? "." : "::";
	const parts = plain.split(separator);
	return [name, parts.slice(-2).join(separator), parts[parts.length - 1]].filter(Boolean);
}

/**
 * The last part of a path, for where there is little room. Other objects stay as they are.
 * @param {string} object
 */
export function withoutFolder(object) {
	return object.replace(/.*\/(?=.)/, "");
}
