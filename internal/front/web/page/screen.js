// The Deck's screen, and control of it.

import { fill, h, message, prose } from "./dom.js";
import { forward } from "./input.js";
import { stream } from "./server.js";

// One picture is taken while the one before travels. More would only wait.
const FRAMES_AHEAD = 2;

export class Screen {
  canvas = h("canvas", {
    id: "screen",
    width: 1280,
    height: 800,
    tabIndex: 0,
    role: "application",
    ariaLabel: "The Deck's screen. Enter takes control.",
  });
  #veil = h("div", { className: "veil", role: "status" });
  element = h("div", "screen", this.canvas, this.#veil);
  /** The Deck's, in pixels. */
  size = [1280, 800];
  /** How many pictures have been drawn. */
  frames = 0;
  /** Why some input did not arrive. @type {Fault | undefined} */
  refusal;
  /** @type {AbortController | undefined} */
  #control;
  #drawing = Promise.resolve();
  #send;

  /** @param {Query} query @param {AbortSignal} signal @param {() => void} onChange */
  constructor(query, signal, onChange) {
    this.onChange = onChange;
    this.#cover("Connecting", "");
    this.#send = stream("live", query, {
      signal,
      onOpen: () => {
        for (let i = 0; i < FRAMES_AHEAD; i++) this.#send({ do: "frame" });
      },
      onMessage: (/** @type {Parameters<Screen["hear"]>[0]} */ news) => {
        this.#drawing = this.#drawing.then(() => this.hear(news)).catch(reportError);
      },
      onClose: (why) => {
        this.release();
        const shown =
          why?.code === "unreachable" ? { message: "The Deck is offline", remedy: "The picture comes back when it does." } : why;
        this.#drawing = this.#drawing.then(() => this.#cover(shown?.message ?? "Connecting", shown?.remedy ?? ""));
      },
    });
    this.canvas.onclick = () => this.take();
    this.canvas.onkeydown = (event) => event.key !== "Enter" || event.repeat || this.take();
    this.canvas.onblur = () => this.release(); // also when the window loses the focus
    signal.addEventListener("abort", () => this.release());
  }

  get controlled() {
    return this.#control !== undefined;
  }

  get showing() {
    return this.#veil.hidden === true;
  }

  /** @param {Blob | {screen?: number[], paused?: {measuring: boolean, problem: Fault | null}, refused?: Fault}} news */
  async hear(news) {
    if (news instanceof Blob) return this.#draw(news).finally(() => this.#send({ do: "frame" }));
    if (news.paused?.problem) this.#cover(news.paused.problem.message, news.paused.problem.remedy);
    else if (news.paused) this.#cover("Paused for a measurement", "Capturing would slow the game down. The picture comes back by itself.");
    this.size = news.screen ?? this.size;
    this.refusal = news.refused ?? this.refusal;
    this.onChange();
  }

  /** @param {Blob} jpeg */
  async #draw(jpeg) {
    const picture = await createImageBitmap(jpeg);
    const { width, height } = picture;
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.canvas.getContext("2d", { alpha: false })?.drawImage(picture, 0, 0);
    picture.close();
    this.frames++;
    if (this.showing) return;
    this.#veil.hidden = true;
    this.onChange();
  }

  /** @param {string} title @param {string} text */
  #cover(title, text) {
    this.#veil.hidden = false;
    fill(this.#veil, message("h2", title), h("p", "", ...prose(text)));
    if (this.frames) this.onChange();
  }

  take() {
    if (this.#control || !this.showing) return true;
    this.canvas.focus({ preventScroll: true });
    this.#control = new AbortController();
    this.refusal = undefined;
    this.#send({ do: "take" });
    const send = (/** @type {string} */ step) => this.#send({ do: "step", step });
    forward(
      this.canvas,
      () => this.size,
      send,
      () => this.release(),
      this.#control.signal,
    );
    this.element.classList.add("controlled");
    this.onChange();
    return true;
  }

  release() {
    if (!this.#control) return;
    this.#control.abort();
    this.#control = undefined;
    this.#send({ do: "release" });
    document.exitPointerLock?.();
    this.element.classList.remove("controlled");
    this.onChange();
  }
}
