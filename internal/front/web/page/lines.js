// A log of any length. Only the visible lines are in the document.

import { fill, h } from "./dom.js";

const LINE_HEIGHT = 19;
const MAX_LINES = 2_000_000;
const LONGEST_SHOWN = 4000;
// Browsers cut an element off at about 17 million pixels, so beyond this height a pixel scrolls further.
const TALLEST = 8_000_000;
const FILTER_SLICE_MS = 8;

/** The line between two launches. A filter keeps it, so that each match is seen under its own launch. */
export const NEW_LAUNCH = "──────── a new launch ────────";

export class Lines {
  /** @type {string[]} */
  all = [];
  /** @type {string[]} */
  #matches = [];
  /** @type {RegExp | null} */
  #filter = null;
  #searched = 0;
  #following = true;
  #pending = false;
  /** @type {string[]} */
  #drawn = [];
  #rows = h("div", "rows");
  #spacer = h("div", "spacer", this.#rows);

  /** @param {string} label @param {() => void} [onDraw] */
  constructor(label, onDraw) {
    this.onDraw = onDraw;
    this.element = h("div", { className: "lines", tabIndex: 0, role: "region", ariaLabel: label }, this.#spacer);
    let top = 0;
    this.element.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.element;
      this.#following = scrollHeight - scrollTop - clientHeight < LINE_HEIGHT || (this.#following && scrollTop >= top);
      top = scrollTop;
      this.#drawSoon();
    };
    new ResizeObserver(() => this.#drawSoon()).observe(this.element);
  }

  get shown() {
    return this.#filter ? this.#matches : this.all;
  }

  /** @param {string[]} lines */
  add(lines) {
    for (const line of lines) this.all.push(line);
    if (this.all.length > MAX_LINES * 1.1) {
      this.all = this.all.slice(-MAX_LINES);
      this.#searchAgain();
    }
    this.#drawSoon();
  }

  clear() {
    this.all = [];
    this.#following = true;
    this.#searchAgain();
  }

  /** Shows only the lines with the text, in any case. @param {string} text */
  filter(text) {
    this.#filter = text ? new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") : null;
    this.#following = true;
    this.#searchAgain();
  }

  #searchAgain() {
    this.#matches = [];
    this.#searched = 0;
    this.#drawSoon();
  }

  #drawSoon() {
    if (this.#pending) return;
    this.#pending = true;
    requestAnimationFrame(() => {
      this.#pending = false;
      this.#search();
      this.#draw();
      this.onDraw?.();
    });
  }

  #search() {
    for (const until = performance.now() + FILTER_SLICE_MS; this.#filter && this.#searched < this.all.length; ) {
      const line = this.all[this.#searched++];
      if (line === NEW_LAUNCH || this.#filter.test(line)) this.#matches.push(line);
      if (this.#searched % 4096 === 0 && performance.now() > until) return this.#drawSoon();
    }
  }

  #draw() {
    const { element, shown } = this;
    const whole = shown.length * LINE_HEIGHT;
    const height = Math.min(whole, TALLEST);
    this.#spacer.style.height = `${height}px`;
    if (this.#following) element.scrollTop = element.scrollHeight;
    const share = Math.min(1, element.scrollTop / Math.max(1, element.scrollHeight - element.clientHeight));
    const top = element.scrollTop + (whole - height) * share;
    const first = Math.max(0, Math.floor(top / LINE_HEIGHT) - 1);
    const visible = shown.slice(first, first + Math.ceil(element.clientHeight / LINE_HEIGHT) + 2);
    this.#rows.style.top = `${first * LINE_HEIGHT - top + element.scrollTop}px`;
    // Rows that are left alone keep the user's selection.
    if (visible.length === this.#drawn.length && visible.every((line, i) => line === this.#drawn[i])) return;
    this.#drawn = visible;
    fill(this.#rows, ...visible.map((line) => h("div", toneOf(line.slice(0, 80)), line.slice(0, LONGEST_SHOWN))));
  }
}

/** @param {string} line */
function toneOf(line) {
  if (line === NEW_LAUNCH) return "active";
  if (/\b(error|fatal|exception)\b/i.test(line)) return "fail";
  return /\bwarn(ing)?\b/i.test(line) ? "warning" : "";
}
