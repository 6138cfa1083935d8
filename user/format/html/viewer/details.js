// SPDX-License-Identifier: MIT
// The Details view: where the profile comes from, and how far it can be trusted.
import { byId, fieldList, fill, make } from "./dom.js";
import { formatAmount, formatCount, formatPlural, formatShare } from "./format.js";

/** @import { Source } from "./data.js" */
/** @import { Model } from "./model.js" */

/** @param {Source} source */
function qualityLines(source) {
	return source.quality.trimEnd().split("\n");
}

/**
 * @param {Source} source
 * @param {string} heading
 */
function describeSource(source, heading) {
	const [figures, ...shortfalls] = qualityLines(source);

	return make("article", {}, [
		make("h2", {}, heading),
		fieldList([
			["File", source.name],
			["Target", source.target],
			["Started", source.started > 0 &&
				`${new Date(source.started / 1000).toISOString().slice(0, 19).replace("T", " ")} UTC`],
			["Host", source.host],
			["Kernel", source.kernel],
			["Sampled by", source.sampler],
			["Command", source.command],
		]),
		make("h3", {}, "Quality"),
		make("p", {}, figures),
		make("ul", { className: "warning" }, shortfalls.map((line) => make("li", {}, line))),
	]);
}

/**
 * Fills in the page's heading and the Details view. Neither changes later.
 * @param {Model} model
 */
export function renderDetails({ data, source, isDiff }) {
	const { sources, events } = data;
	const title = data.title || (isDiff ? sources.map(({ name }) => name).join(" → ")
		: source.target || "Profile");
	const notes = sources.reduce((count, each) => count + qualityLines(each).length - 1, 0);
	const summary = isDiff ? sources.map((each) => qualityLines(each)[0].split(",")[0]).join(" → ")
		: qualityLines(source)[0];

	document.title = `${title} · kcollect`;
	fill(byId("title"), [title]);
	fill(byId("summary"), [summary.replace(/(?<![.\d])\d{4,}/g, (n) => formatCount(Number(n)))]);
	fill(byId("notes"), [formatPlural(notes, "warning")]);
	byId("notes").hidden = !notes;
	fill(byId("details-view"), [
		...sources.map((each, i) => describeSource(each, isDiff ? ["Before", "After"][i] : "Recording")),
		!isDiff && events.length > 0 && make("article", {}, [
			make("h2", {}, "Events"),
			fieldList(events.map(({ name, weight, samples, unit, lost, lostShare }) =>
				[name, `${formatAmount(weight, samples, unit)}, ${formatCount(lost)} lost` +
					(lostShare ? ` (${formatShare(lostShare)})` : "")])),
		]),
		make("p", { className: "muted" }, `Written by ${data.generator}.`),
	]);
}
