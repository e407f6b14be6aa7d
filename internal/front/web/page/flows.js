// A game's flows with their last results, and saving a recording as one.

import { gameChooser } from "./actions.js";
import { ask, button, empty, field, fill, h, message, onChange, pill, problem, waiting, when } from "./dom.js";
import { noGames, still } from "./games.js";
import { asFault, get, latestOnly, post } from "./server.js";
import { about, act, game, go, href, lastPlayed, standing, start } from "./state.js";

/**
 * @typedef {{status: "pass" | "fail" | "error" | "skipped", began?: string, seconds: number, failure?: Fault & {line?: number, step?: string}}} Played
 * @typedef {{name: string, file: string, link: string, last: Played | null, changed: boolean, problem: Fault | null}} Flow
 */

const verdicts = { pass: ["Passed", "pass"], fail: ["Failed", "fail"], error: ["Error", "warning"], skipped: ["Skipped", ""] };

/** Asks for a name until the recording is saved or discarded, or the user goes back to it. @param {Game} of */
export async function endRecording(of) {
  const target = about(of);
  const name = h("input", { id: "flow-name", required: true, placeholder: "first-level", spellcheck: false });
  const discard = button(
    "discard",
    "Discard the recording",
    () => {
      name.closest("dialog")?.close();
      act("recording", target);
    },
    { kind: "quiet danger" },
  );
  /** @type {Child} */
  let refusal;
  while (await ask("Save as a flow", { accept: "Save" }, field("Name", name), refusal, h("div", "row", discard))) {
    try {
      const { warnings } = await (await post("recording", { ...target, name: name.value })).json();
      const said = warnings.map((/** @type {string} */ warning) => h("p", "muted", warning));
      if (said.length) await ask("Saved, with a warning", { accept: "OK", cancel: false }, ...said);
      return go({ ...target, view: "flows" });
    } catch (fault) {
      refusal = problem(asFault(fault));
    }
  }
}

/** A result holds only for the text that was played. @param {Flow} flow */
function verdictOf({ last, changed, problem }) {
  if (problem) return ["Invalid", "fail"];
  if (!last) return ["Not played", ""];
  return changed ? ["Changed", ""] : verdicts[last.status];
}

/** @param {Flow} flow @param {HTMLElement} play */
function row(flow, play) {
  const { name, link } = flow;
  const [word, tone] = verdictOf(flow);
  const last = flow.changed || flow.problem ? null : flow.last;
  const failure = last?.failure;
  const fault = flow.problem ?? failure;
  const text = h(
    "div",
    "grow",
    h("p", "", h("b", "", name), last?.began && h("small", "", ` ${when(last.began)} · ${last.seconds.toFixed(1)} s`)),
    failure?.step && h("p", "evidence", `line ${failure.line}: ${failure.step}`),
    fault && message("p", fault.message, "muted"),
    flow.changed && !fault && h("p", "muted", "It has not been played since it was changed."),
  );
  return h(
    "li",
    "",
    pill(word, tone),
    text,
    last && h("a", { id: `trace-${name}`, href: link, target: "_blank", rel: "noopener" }, "Trace"),
    play,
  );
}

/** @param {AbortSignal} signal @returns {View} */
export function flowsView(signal) {
  const of = game();
  if (!of) return still(noGames());
  const chooser = gameChooser();
  const tools = h("div", "row");
  const body = h("div", "stack", waiting("Reading the flows"));

  const show = onChange((/** @type {Flow[] | Fault} */ flows, /** @type {boolean} */ ready) => {
    if (!Array.isArray(flows)) return fill(body, problem(flows));
    const play = (/** @type {Flow} */ { name, file }) =>
      button(`play-${name}`, "Play", () => start("play", about(of), { flows: [file] }, name), { off: !ready });
    const none =
      "A flow is play that can be repeated and checked. Record one in the live view, or write one in the project's `flows` folder.";
    fill(tools, flows.length > 0 && button("play", "Play all", () => start("play", about(of)), { kind: "primary", off: !ready }));
    fill(
      body,
      flows.length
        ? h("ul", "card list", ...flows.map((flow) => row(flow, play(flow))))
        : empty("No flows yet", none, h("a", { href: href({ view: "live" }) }, "Go to the live view")),
    );
  });
  const fresh = latestOnly(signal);
  const load = onChange(async (/** @type {boolean} */ ready, /** @type {string | undefined} */ _played) => {
    const current = fresh();
    try {
      show(await get("flows", about(of), current), ready);
    } catch (fault) {
      if (!current.aborted) show(asFault(fault), ready);
    }
  });
  return {
    element: h("div", "stack", h("div", "row spread", chooser.element, tools), body),
    update() {
      const { reachable, sent, busy } = standing(of);
      load(reachable && sent && !busy, lastPlayed(of));
      chooser.update();
    },
  };
}
