// A shell. The daemon keeps the screen, and this draws it and sends keys.

import { ask, complain, lines, make } from "./base.mjs";

const SHELL = "if command -v bash >/dev/null; then exec bash; else exec sh; fi # dashboard";
const ROW_HEIGHT = 18;
const COLOURS = "#15171b #f07178 #8fd694 #e9c46a #82aaff #c792ea #6fd3de #d0d4dc #6b7380 #ff9aa0 #b3eeb7 #ffe099 #adc6ff #e0b8ff #a1ecf4 #fff".split(" ");
const KEYS = { Enter: "\r", Backspace: "\x7f", Tab: "\t", Escape: "\x1b", Insert: "\x1b[2~", Delete: "\x1b[3~", PageUp: "\x1b[5~", PageDown: "\x1b[6~" };
const ARROWS = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D", Home: "H", End: "F" };

function colour(value) {
  if (typeof value !== "number") return value;
  if (value < 16) return COLOURS[value];
  if (value > 231) return `rgb(${`${value * 10 - 2312} `.repeat(3)})`;
  const level = (step) => (Math.floor((value - 16) / step) % 6) * 51;
  return `rgb(${level(36)} ${level(6)} ${level(1)})`;
}

function span({ text, color, background, bold, underline, inverse, cursor }) {
  const element = make(cursor ? "span.cursor" : "span", text);
  const colours = [colour(color), colour(background)];
  [element.style.color, element.style.background] = inverse ? [colours[1] ?? "#101216", colours[0] ?? "#e5e7eb"] : colours;
  element.style.fontWeight = bold ? "bold" : "";
  element.style.textDecoration = underline ? "underline" : "";
  return element;
}

/** What a key sends, if it is not text. */
function sequence(event, modes) {
  if (event.metaKey || event.isComposing || (event.ctrlKey && event.shiftKey)) return undefined;
  if (event.key in ARROWS) return `\x1b${modes.application_cursor ? "O" : "["}${ARROWS[event.key]}`;
  // That one is the way out for a keyboard.
  if (event.key === "Tab" && event.shiftKey) return undefined;
  if (event.ctrlKey && !event.altKey && /^[a-uw-z[\\\]_ ]$/.test(event.key)) return String.fromCharCode(event.key.charCodeAt(0) & 31);
  return KEYS[event.key];
}

export async function terminal(panel, { id }, signal) {
  const [screen, input] = [make("div", make("span", "0".repeat(100))), make("textarea", { ariaLabel: "Terminal", autocapitalize: "off" })];
  const box = make("div.terminal", screen, input, { onclick: () => getSelection().isCollapsed && input.focus() });
  panel.append(box);
  const width = screen.firstChild.getBoundingClientRect().width / 100;
  const fit = (room, each, most) => Math.min(Math.max(Math.floor((room - 20) / each), 2), most);
  const measure = () => ({ rows: fit(box.clientHeight, ROW_HEIGHT, 200), columns: fit(box.clientWidth, width, 500) });
  screen.replaceChildren();

  const commands = `sandboxes/${id}/commands`;
  const running = (await ask("GET", commands, { signal })).find(({ command, code }) => code === null && command.endsWith(SHELL));
  const shell = running ?? (await ask("POST", commands, { body: { script: SHELL, terminal: measure(), background: true } }));
  let [modes, back, watching, typed, sending] = [{}, 0, undefined, "", Promise.resolve()];

  async function watch() {
    watching?.abort();
    watching = new AbortController();
    const [size, either] = [measure(), AbortSignal.any([signal, watching.signal])];
    await ask("POST", `${commands}/${shell.id}/resize`, { body: size, signal: either });
    for await (modes of lines(`${commands}/${shell.id}/screen?${new URLSearchParams({ ...size, back })}`, either)) {
      back = modes.back;
      screen.replaceChildren(...modes.rows.map((row) => make("div", row.map(span))));
      if (modes.code !== null) panel.append(make("p.dim", `The shell ended with code ${modes.code}. Open this tab again for a new one.`));
    }
  }
  function scroll(to) {
    if (back !== (back = Math.max(to, 0))) watch().catch(complain);
  }
  // One request at a time, so that keys arrive in order.
  function type(text) {
    typed += text;
    scroll(0);
    sending = sending.then(() => {
      const body = typed;
      typed = "";
      return body && ask("POST", `${commands}/${shell.id}/stdin`, { body }).catch(complain);
    });
  }
  input.onkeydown = (event) => {
    const text = sequence(event, modes);
    if (text === undefined) return;
    event.preventDefault();
    type(text);
  };
  input.oninput = (event) => {
    if (event.isComposing) return;
    const text = input.value.replaceAll("\n", "\r");
    input.value = "";
    type(event.inputType === "insertFromPaste" && modes.bracketed_paste ? `\x1b[200~${text.replaceAll("\x1b", "")}\x1b[201~` : text);
  };
  input.addEventListener("compositionend", input.oninput);
  box.onwheel = (event) => scroll(back - Math.sign(event.deltaY) * 5);
  const observer = new ResizeObserver(() => modes.code === undefined || modes.code === null ? watch().catch(complain) : undefined);
  observer.observe(box);
  signal.addEventListener("abort", () => observer.disconnect());
  input.focus();
}
