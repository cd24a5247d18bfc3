// Runs in the page. The elements that `read` numbered are remembered there, so a new page forgets them.
const NUMBERED = Symbol.for("soundstage.elements");
const CONTROLS =
  "a[href], button, input, select, textarea, summary, [onclick], [contenteditable]:not([contenteditable=false]), " +
  "[role=button], [role=link], [role=tab], [role=menuitem], [role=option], [role=checkbox], [role=textbox]";
const MAX_TEXT = 2_000_000;
const MAX_CONTROLS = 2000;

function* everything(root) {
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* everything(element.shadowRoot);
  }
}

const isShown = (element) => element.getClientRects().length > 0 && getComputedStyle(element).visibility === "visible";
const brief = (text) => JSON.stringify(String(text).trim().replace(/\s+/g, " ").slice(0, 100));

function describe(element) {
  const { localName: tag, type, value } = element;
  const isField = ["input", "textarea", "select"].includes(tag);
  const names = [element.ariaLabel, element.labels?.[0]?.innerText, !isField && element.innerText, element.placeholder];
  const name = [...names, element.title, element.querySelector("img")?.alt, element.name].find(Boolean);
  const isBox = ["checkbox", "radio"].includes(type);
  return [
    tag === "a" ? "link" : tag === "input" ? `input:${type}` : element.role || tag,
    name && brief(name),
    tag === "a" && element.getAttribute("href")?.slice(0, 200),
    isBox && (element.checked ? "checked" : "unchecked"),
    isField && !isBox && value && `value=${type === "password" ? "(hidden)" : brief(value)}`,
    tag === "select" && `options=${[...element.options].slice(0, 50).map((option) => brief(option.text))}`,
    element.disabled && "disabled",
  ]
    .filter(Boolean)
    .join(" ");
}

function find(wanted) {
  const number = /^\[?(\d+)\]?$/.exec(wanted.trim())?.[1];
  if (number) {
    const element = window[NUMBERED]?.[number - 1];
    if (!element?.isConnected) throw `the page has no element ${number} now; read it again`;
    return element;
  }
  const all = [...everything(document)].filter((element) => element.matches(wanted));
  const shown = all.filter(isShown);
  if (!shown.length) throw `${all.length ? "only hidden elements match" : "no element matches"} ${wanted}`;
  if (shown.length > 1) throw `${shown.length} elements match ${wanted}; narrow it, or use a number from browser_read`;
  return shown[0];
}

const functions = {
  isLoading: () => document.readyState !== "complete" || location.href === "about:blank",

  read() {
    const controls = [...everything(document)].filter((element) => element.matches(CONTROLS) && isShown(element));
    window[NUMBERED] = controls.slice(0, MAX_CONTROLS);
    const status = performance.getEntriesByType("navigation")[0]?.responseStatus;
    const text = (document.body?.innerText ?? document.documentElement?.textContent ?? "").trim();
    return [
      `URL: ${location.href.slice(0, 2000)}`,
      `Title: ${document.title}`,
      ...(status >= 400 ? [`Status: ${status}`] : []),
      "",
      text.slice(0, MAX_TEXT) + (text.length > MAX_TEXT ? "\n[the rest of the text is left out]" : ""),
      ...(controls.length ? ["", "Elements:"] : []),
      ...window[NUMBERED].map((element, index) => `[${index + 1}] ${describe(element)}`),
      ...(controls.length > MAX_CONTROLS ? [`[and ${controls.length - MAX_CONTROLS} more]`] : []),
    ]
      .join("\n")
      .toWellFormed();
  },

  // Where to click. A click is a real one, so it would land on whatever lies on top.
  locate({ element: wanted }) {
    const element = find(wanted);
    if (element.disabled) throw `${describe(element)} cannot be clicked`;
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = element.getClientRects()[0];
    if (!box) throw `${describe(element)} is hidden`;
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const top = element.getRootNode().elementFromPoint(x, y);
    const isReached = [element, ...(element.labels ?? [])].some((part) => part.contains(top));
    if (!isReached) throw `${describe(element)} is covered by ${top ? describe(top) : "the window's edge"}`;
    return { x, y };
  },

  // True if the text is still to be typed.
  prepare({ element: wanted, text }) {
    const element = find(wanted);
    const set = (value) => {
      // The prototype's setter, or React would not see the change.
      Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set.call(element, value);
      for (const kind of ["input", "change"]) element.dispatchEvent(new Event(kind, { bubbles: true }));
      if (element.value !== value) throw `${describe(element)} does not take ${brief(text)}`;
      return false;
    };
    if (element.disabled || element.readOnly) throw `${describe(element)} cannot be changed`;
    element.focus();
    if (element.localName === "select") {
      const option = [...element.options].find((option) => [option.text.trim(), option.value].includes(text));
      if (!option) throw `${describe(element)} has no option ${brief(text)}`;
      return set(option.value);
    }
    if (["date", "datetime-local", "time", "month", "week", "color", "range"].includes(element.type)) return set(text);
    if (!element.matches(":read-write")) throw `${describe(element)} takes no text`;
    if (element.select) element.select();
    else getSelection().selectAllChildren(element);
    return true;
  },
};

const run = (name, given) => functions[name](given);
