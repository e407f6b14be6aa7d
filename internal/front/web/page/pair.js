// Finding a Deck, and pairing with it.

import { button, field, fill, h, problem, prose } from "./dom.js";
import { asFault, get } from "./server.js";
import { go, start, state } from "./state.js";

/** @param {AbortSignal} signal @returns {View} */
export function pairView(signal) {
  const pair = (/** @type {string} */ address) => start("pair", {}, { address });
  const found = h("div", { className: "stack", role: "status" });
  const find = button("find", "Find Decks on the network", search, { kind: "primary" });
  const address = h("input", { id: "address", required: true, placeholder: "192.168.1.42", spellcheck: false, autocapitalize: "off" });
  const submit = h("button", { id: "pair" }, "Pair");
  const form = h("form", "row bottom", field("Or give its address, from Settings > Internet", address), submit);
  form.onsubmit = (event) => {
    event.preventDefault();
    pair(address.value);
  };

  async function search() {
    find.ariaDisabled = "true";
    fill(found, h("p", "row muted", h("span", "spinner"), "Looking"));
    try {
      /** @type {{name: string, address: string, target: string}[]} */
      const decks = await get("found", {}, signal);
      const rows = decks.map((deck, i) =>
        h(
          "li",
          "",
          h("b", "", deck.name),
          h("span", "muted grow", deck.address),
          button(`pair-${i}`, "Pair", () => pair(deck.target)),
        ),
      );
      const nothing = {
        message: "No Deck answered",
        remedy: "It may be asleep, on another network, or not in Developer Mode. Try its address.",
      };
      fill(found, rows.length ? h("ul", "card list", ...rows) : problem(nothing, "warning"));
    } catch (fault) {
      fill(found, problem(asFault(fault)));
    }
    find.ariaDisabled = "false";
  }

  const step = (/** @type {string} */ title, /** @type {Child[]} */ ...rest) => h("li", "", h("div", "stack", h("b", "", title), ...rest));
  const note = (/** @type {string} */ text) => h("p", "muted", ...prose(text));
  const pairings = () => state.server.jobs.filter((job) => job.result.action === "pair");
  const succeeded = () => pairings().findLast((job) => job.ended && !job.error)?.id ?? 0;
  const before = succeeded();
  return {
    element: h(
      "div",
      "stack narrow",
      h("h1", "", "Pair a Deck"),
      note("Once, with the Deck in Gaming Mode and on the same network as this computer."),
      h(
        "ol",
        "card steps",
        step("Turn on Developer Mode", note("Settings > System > Enable Developer Mode")),
        step("Let it listen", note("Settings > Developer > Pair new host, and leave that open")),
        step("Choose it here, and approve the request on the Deck", h("div", "row", find), found, form),
      ),
      note(
        "No Deck at hand? Run `deckhand virtual` and give the address that it prints, or give `user@host` of any Linux machine that you can reach over ssh.",
      ),
    ),
    update() {
      submit.disabled = pairings().some((job) => !job.ended);
      if (succeeded() > before) go({ view: "games", deck: state.server.decks.at(-1)?.name });
    },
  };
}
