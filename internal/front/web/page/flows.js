// A game's flows with their last results, and saving a recording as one.

import { gameChooser } from "./actions.js";
import { ask, button, empty, field, fill, h, onChange, pill, problem, waiting, when } from "./dom.js";
import { noGames, still } from "./games.js";
import { asFault, get, post } from "./server.js";
import { about, act, game, go, href, lastEnded, standing, start } from "./state.js";

/**
 * @typedef {{status: "pass" | "fail" | "error" | "skipped", began?: string, seconds: number, failure?: Fault & {line?: number, step?: string}}} Played
 * @typedef {{name: string, file: string, link: string, last: Played | null}} Flow
 */

const verdicts = { pass: ["Passed", "pass"], fail: ["Failed", "fail"], error: ["Error", "warning"], skipped: ["Skipped", ""] };

/** Asks for a name until the recording is saved or discarded, or the user goes back to it. @param {Game} of */
export async function endRecording(of) {
  const name = h("input", { id: "flow-name", required: true, placeholder: "first-level", spellcheck: false });
  const discard = button(
    "discard",
    "Discard the recording",
    () => {
      name.closest("dialog")?.close();
      act("recording", about(of));
    },
    { kind: "quiet danger" },
  );
  /** @type {Child} */
  let refusal;
  while (await ask("Save as a flow", { accept: "Save" }, field("Name", name), refusal, h("div", "row", discard))) {
    try {
      const { warnings } = await (await post("recording", { ...about(of), name: name.value })).json();
      const said = warnings.map((/** @type {string} */ warning) => h("p", "muted", warning));
      if (said.length) await ask("Saved, with a warning", { accept: "OK", cancel: false }, ...said);
      return go({ view: "flows" });
    } catch (fault) {
      refusal = problem(asFault(fault));
    }
  }
}

/** @param {Flow} flow @param {HTMLElement} play */
function row({ name, link, last }, play) {
  const [word, tone] = last ? verdicts[last.status] : ["Not played", ""];
  const failure = last?.failure;
  const text = h(
    "div",
    "grow",
    h("p", "", h("b", "", name), last?.began && h("small", "", ` ${when(last.began)} · ${last.seconds.toFixed(1)} s`)),
    failure?.step && h("p", "evidence", `line ${failure.line}: ${failure.step}`),
    failure && h("p", "problem muted", failure.message),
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

  const show = onChange((/** @type {Flow[]} */ flows, /** @type {boolean} */ ready) => {
    const play = (/** @type {Flow} */ { name, file }) =>
      button(`play-${name}`, "Play", () => start("play", of, { flows: [file] }, name), { off: !ready });
    const none =
      "A flow is play that can be repeated and checked. Record one in the live view, or write one in the project's `flows` folder.";
    fill(tools, flows.length > 0 && button("play", "Play all", () => start("play", of), { kind: "primary", off: !ready }));
    fill(
      body,
      flows.length
        ? h("ul", "card list", ...flows.map((flow) => row(flow, play(flow))))
        : empty("No flows yet", none, h("a", { href: href({ view: "live" }) }, "Go to the live view")),
    );
  });
  const load = onChange(async (/** @type {boolean} */ ready, /** @type {number | undefined} */ _played) => {
    try {
      show(await get("flows", about(of), signal), ready);
    } catch (fault) {
      fill(body, problem(asFault(fault)));
    }
  });
  return {
    element: h("div", "stack", h("div", "row spread", chooser.element, tools), body),
    update() {
      const { reachable, sent, busy } = standing(of);
      load(reachable && sent && !busy, lastEnded(of, "play"));
      chooser.update();
    },
  };
}
