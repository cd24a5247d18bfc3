// Elements and requests. Text only ever becomes a text node, so nothing from a sandbox is read as markup.

/** `what` is a tag, then any classes after dots. Objects among the rest are properties, and anything else is content. */
export function make(what, ...rest) {
  const [tag, ...classes] = what.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  for (const part of rest.flat()) {
    if (part?.constructor === Object) Object.assign(element, part);
    else if (part !== undefined && part !== null && part !== false) element.append(part);
  }
  return element;
}

export function table(heads, rows) {
  return make("table", make("thead", make("tr", heads.map((head) => make("th", head)))), make("tbody", rows));
}

/** It is disabled while it works, and a failure is shown at the top of the page. */
export function button(what, text, work) {
  const element = make(what, text, { type: "button" });
  element.onclick = async () => {
    element.disabled = true;
    complain();
    await Promise.resolve().then(work).catch(complain);
    element.disabled = false;
  };
  return element;
}

export function complain(error) {
  if (error?.name !== "AbortError") document.querySelector(".problem").textContent = error?.message ?? "";
}

export async function request(method, path, { body, signal } = {}) {
  const headers = { authorization: `Bearer ${sessionStorage.token}` };
  const response = await fetch(`v1/${path}`, { method, headers, signal, body: body?.constructor === Object ? JSON.stringify(body) : body });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ message: `the daemon answered ${response.status}` }));
  throw Object.assign(new Error([refusal.message, refusal.hint].filter(Boolean).join("; ")), { code: refusal.code });
}

export async function ask(method, path, options) {
  return (await request(method, path, options)).json();
}

/** Each line of a streamed answer. */
export async function* lines(path, signal) {
  const reader = (await request("GET", path, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const whole = chunk.value.split("\n");
    whole[0] = rest + whole[0];
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}

/** Calls `work` now and again after each pause, until the signal. */
export async function keepDoing(signal, milliseconds, work) {
  while (!signal.aborted) {
    if (!document.hidden) await work().catch(complain);
    await new Promise((done) => setTimeout(done, milliseconds));
  }
}

/** Draws only when the data has changed, so that what the user has opened or selected stays. */
export function whenChanged(draw) {
  let last;
  return (data) => {
    if (last !== (last = JSON.stringify(data))) draw(data);
  };
}
