// SPDX-License-Identifier: MIT
// Matches JavaScript regular expressions without backtracking's exponential time. The browser's own
// engine needs years for (\w+\.?)+Exception on a Java name, and a page cannot interrupt it.
//
// A pattern becomes a nondeterministic automaton, and a match visits each pair of a state and a
// position at most once. The browser's engine still checks the syntax, and tests single characters.

const MAX_STATES = 2000;
/** A group's opening, a quantifier, a class, an escape, or else one character. */
const TOKEN = new RegExp([
	/\((?:\?(?:[:=!]|<[=!]|<[^>]*>))?/, /(?:[*+?]|\{\d+(?:,\d*)?\})\??/, /\[(?:\\[^]|[^\]\\])*\]/,
	/\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|k<|[^])/, /[^]/,
].map(({ source }) => source).join("|"), "g");
const QUANTIFIER = /^(?:[*+?]|\{\d)/;
/** @type {Record<string, string | undefined>} */
const SHORTHANDS = { "*": "{0,}", "+": "{1,}", "?": "{0,1}" };

/**
 * If `test` passes at a position, the automaton moves on by `width` characters, to each of `next`.
 * @typedef {{test: (text: string, at: number) => boolean, width: number, next: number[]}} Step
 */
/**
 * A parsed part of a pattern. It adds its states to an automaton, so that they lead to the state
 * `next`, and returns the first.
 * @typedef {(automaton: Automaton, next: number) => number} Piece
 */

/** State 0 accepts. */
class Automaton {
	/** @type {Step[]} */
	steps = [];
	/** For each position and state, the latest run that has visited it. */
	#visits = new Int32Array();
	#run = 0;

	/** @param {Piece} piece */
	constructor(piece) {
		this.start = piece(this, this.add([]));
	}

	/**
	 * @param {number[]} next
	 * @param {Step["test"]} test
	 */
	add(next, test = () => true, width = 0) {
		if (this.steps.length === MAX_STATES)
			throw new Error("Too many repetitions");
		return this.steps.push({ test, width, next }) - 1;
	}

	/**
	 * Whether a match starts between `first` and `last`, and ends at `end` if that is given.
	 * @param {string} text
	 * @param {number} first
	 * @param {number} last
	 * @param {number} [end]
	 */
	matches(text, first, last, end) {
		const { steps } = this, run = ++this.#run, size = steps.length * (text.length + 1);
		const visits = this.#visits = this.#visits.length < size ? new Int32Array(size) : this.#visits;
		const pending = [];

		for (let start = first; start <= last; start++)
			for (let pair = start * steps.length + this.start; pair >= 0; pair = pending.pop() ?? -1) {
				const state = pair % steps.length, at = (pair - state) / steps.length;
				const { test, width, next } = steps[state];
				if (!state && at === (end ?? at))
					return true;
				if (visits[pair] !== run && at + width <= text.length && test(text, at))
					for (const other of next)
						pending.push((at + width) * steps.length + other);
				visits[pair] = run;
			}
		return false;
	}
}

/**
 * @param {string} token one character, a class, an escape or an assertion such as "^"
 * @param {string} flags
 * @returns {Piece}
 */
function parseAtom(token, flags) {
	if (/^\\([1-9]|k<)/.test(token))
		throw new Error("Back-references are not supported");
	const pattern = new RegExp(token, `${flags}y`);
	/** @type {Step["test"]} */
	const test = (text, at) => {
		pattern.lastIndex = at;
		return pattern.test(text);
	};
	/** @type {boolean[]} */
	const byCode = [];

	return /^([$^]|\\[bB])$/.test(token) ? (automaton, next) => automaton.add([next], test)
		: (automaton, next) =>
			automaton.add([next], (text, at) => byCode[text.charCodeAt(at)] ??= test(text, at), 1);
}

/**
 * @param {string} opening
 * @param {Piece} inner
 * @returns {Piece}
 */
function parseGroup(opening, inner) {
	if (!/[=!]$/.test(opening))
		return inner;
	const around = new Automaton(inner), wanted = opening.endsWith("=");

	return (automaton, next) => automaton.add([next], (text, at) => wanted ===
		(opening.includes("<") ? around.matches(text, 0, at, at) : around.matches(text, at, at)));
}

/**
 * @param {Piece} piece
 * @param {string} quantifier
 * @returns {Piece}
 */
function parseRepeat(piece, quantifier) {
	const [least, most = least] = (SHORTHANDS[quantifier[0]] ?? quantifier).replace(/[{}?]/g, "").split(",");

	return (automaton, next) => {
		let first = most ? next : automaton.add([next]);
		if (!most)
			automaton.steps[first].next.push(piece(automaton, first));
		for (let i = Number(least); i < Number(most); i++)
			first = automaton.add([piece(automaton, first), next]);
		for (let i = 0; i < Number(least); i++)
			first = piece(automaton, first);
		return first;
	};
}

/**
 * Takes tokens up to the end of the current group.
 * @param {string[]} tokens
 * @param {string} flags
 * @returns {Piece}
 */
function parseChoice(tokens, flags) {
	/** @type {Piece[][]} */
	const branches = [[]];

	for (let token; (token = tokens.shift()) && token !== ")";) {
		const branch = branches[branches.length - 1];
		if (token === "|")
			branches.push([]);
		else if (QUANTIFIER.test(token))
			branch[branch.length - 1] = parseRepeat(branch[branch.length - 1], token);
		else if (token === "(" && tokens[0] === "?")
			throw new Error("Modifiers are not supported");
		else
			branch.push(token[0] === "(" ? parseGroup(token, parseChoice(tokens, flags))
				: parseAtom(token, flags));
	}
	return (automaton, next) => automaton.add(branches.map((branch) =>
		branch.reduceRight((after, piece) => piece(automaton, after), next)));
}

/**
 * Returns a function that tells whether a text has a match. Throws if the pattern is not valid.
 * @param {string} source
 * @param {string} flags
 * @returns {(text: string) => boolean}
 */
export function compileRegex(source, flags) {
	const native = new RegExp(source, flags), tokens = [...source.match(TOKEN) ?? []];
	const count = (/** @type {RegExp} */ sort) => tokens.filter((token) => sort.test(token)).length;
	const groups = count(/^\(/);

	// The browser's engine is much faster, and is safe with one group or one quantifier.
	if (groups + count(QUANTIFIER) <= 1)
		return (text) => native.test(text);
	const automaton = new Automaton(parseChoice(tokens, flags));
	return (text) => automaton.matches(text, 0, text.length);
}
