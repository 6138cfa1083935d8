// SPDX-License-Identifier: MIT
// DOM helpers. Strings only ever become text nodes, never markup, so names cannot inject HTML.

/** @typedef {Node | string | false | null | undefined} Content */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function typedById(id, type) {
	const found = document.getElementById(id);
	if (!(found instanceof type))
		throw new Error(`the page lacks #${id}`);
	return found;
}

/** @param {string} id */
export function byId(id) {
	return typedById(id, HTMLElement);
}

/**
 * Replaces what is in an element. False and empty parts are left out.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function fill(parent, content) {
	parent.replaceChildren();
	for (const part of content)
		if (part)
			parent.append(part);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Content | Content[]} [content]
 */
export function make(tag, properties, content) {
	const element = Object.assign(document.createElement(tag), properties);
	fill(element, [content].flat());
	return element;
}

/** @param {string} text */
export function muted(text) {
	return make("span", { className: "muted" }, text);
}

/**
 * @param {string} text
 * @param {() => void} onclick
 */
export function linkButton(text, onclick) {
	return make("button", { className: "link", onclick }, text);
}

/**
 * A label for an active filter or zoom, with a button that clears it.
 * @param {string} what
 * @param {string} value
 * @param {() => void} onclick
 */
export function chip(what, value, onclick) {
	return make("span", { className: "chip" }, [
		muted(what),
		make("span", { className: "name", title: value }, value),
		make("button", { className: "icon", ariaLabel: `Clear: ${what}`, onclick }, "×"),
	]);
}

/** @param {string} colour a CSS variable in theme.css, without the "--" */
export function swatch(colour) {
	const element = make("span", { className: "swatch" });
	element.style.backgroundColor = `var(--${colour})`;
	return element;
}

/** @typedef {[string, Content | Content[]]} Field */

/** @param {Field[]} fields those with no value are left out */
export function fieldList(fields) {
	return make("dl", {}, fields
		.filter(([, value]) => [value].flat().some(Boolean))
		.flatMap(([term, value]) => [make("dt", {}, term), make("dd", {}, value)]));
}
