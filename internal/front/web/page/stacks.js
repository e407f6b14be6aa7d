// The stacks of a game that has crashed, or of one that runs.

import { ask, button, fill, h, message, problem } from "./dom.js";
import { asFault, post } from "./server.js";
import { about } from "./state.js";

/** Sets a frame's function apart from its number and its place. @param {string} line */
function stackLine(line) {
  const [, number, name, place] = line.match(/^( +#\d+ +)(.*?)((?: at \S.*:\d+| in \S+)?(?: \(inlined\))?)$/) ?? [];
  if (name) return h("div", "frame", number, h("b", "", name), place);
  return h("div", /^\S.*:$/.test(line) ? "thread" : "", line || " ");
}

// Hundreds of threads have more lines than a browser lays out in a second.
const LINES_AT_ONCE = 2000;

/** @param {string} text as the commands print it */
export function stackText(text) {
  const lines = text.split("\n");
  const more = button("more-stacks", "", showMore, { kind: "quiet repeats" });
  const element = h("div", { className: "frames", tabIndex: 0, role: "group", ariaLabel: "Stack" }, more);
  function showMore() {
    more.before(...lines.splice(0, LINES_AT_ONCE).map(stackLine));
    more.textContent = `Show more (${lines.length.toLocaleString()} lines are left)`;
    if (lines.length === 0) more.remove();
  }
  showMore();
  return element;
}

/** @param {Stacks} stacks @param {...Child} tools */
function withTools({ headline, text }, ...tools) {
  const copy = button("copy-stacks", "Copy", async () => {
    await navigator.clipboard.writeText(`${headline}\n${text}\n`);
    copy.textContent = "Copied";
  });
  return [h("div", "row", message("p", headline, "grow"), ...tools, copy), stackText(text)];
}

/** @param {string} title @param {...Child} content */
const show = (title, ...content) => ask(title, { accept: "Close", cancel: false }, ...content);

/** @param {string} title @param {Stacks} stacks */
export const showStacks = (title, stacks) => show(title, h("div", "stack threads", ...withTools(stacks)));

/** @param {Game} of */
export function showBacktrace(of) {
  const target = about(of);
  const body = h("div", "stack threads", h("p", { className: "muted", role: "status" }, "Reading the stacks"));
  const again = button("backtrace-again", "Take another", read);
  async function read() {
    try {
      fill(body, ...withTools(await (await post("backtrace", target)).json(), again));
    } catch (fault) {
      fill(body, problem(asFault(fault)));
    }
  }
  read();
  return show(`Backtrace of ${of.name}`, body);
}
