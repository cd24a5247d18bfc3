// What there is to see of one sandbox. Each panel works until its signal.

import { ask, button, keepDoing, lines, make, table, whenChanged } from "./base.mjs";

const MAX_ROWS = 500;
const OUTCOMES = ["answered", "unsupported", "passed", "routed", "refused", "failed"];

export async function traffic(panel, { id }, signal) {
  const shown = table(["Time", "Outcome", "Status", "Request", "Detail"], []);
  const [rows, note] = [shown.tBodies[0], make("p.dim", "It has asked nothing of the network yet.")];
  const only = make("input", { type: "checkbox", onchange: () => draw() });
  const kept = { all: [], refused: [] };
  const row = (entry) =>
    make(
      "tr",
      make("td.dim.mono", new Date(entry.time).toLocaleTimeString()),
      make(OUTCOMES.includes(entry.outcome) ? `td.${entry.outcome}` : "td", entry.outcome),
      make("td.mono", entry.status ?? ""),
      make("td.wide.mono", entry.method ? `${entry.method} ${entry.host}${entry.path}` : `${entry.host}:${entry.port}`),
      make("td.wide.dim", entry.reason ?? entry.operation ?? ""),
    );
  const draw = () => rows.replaceChildren(...kept[only.checked ? "refused" : "all"].map(row).reverse());
  panel.append(make("label", only, " Only refusals"), shown, note);
  for await (const { requests } of lines(`sandboxes/${id}/trace?follow=true`, signal)) {
    if (requests.length === 0) continue;
    kept.all = kept.all.concat(requests).slice(-MAX_ROWS);
    kept.refused = kept.refused.concat(requests.filter(({ outcome }) => outcome === "refused")).slice(-MAX_ROWS);
    note.textContent = kept.all.length === MAX_ROWS ? `These are the latest ${MAX_ROWS}.` : "";
    draw();
  }
}

function patch(text) {
  const kind = (line) => ({ "+": "div.added", "-": "div.deleted", "@": "div.dim" })[line[0]] ?? "div";
  const all = text.split("\n");
  const more = all.length > 10 * MAX_ROWS && make("div.dim", `… and ${all.length - 10 * MAX_ROWS} more lines`);
  return make("pre", all.slice(0, 10 * MAX_ROWS).map((line) => make(kind(line), line)), more);
}

/** A sandbox with no layer has no baseline, so its files are shown as they are, the latest change first. */
export async function workspace(panel, { id, cow, workspace: folder }, signal) {
  if (cow && folder) {
    const { files, patch: text, notices } = await ask("GET", `sandboxes/${id}/diff`, { signal });
    const rows = files.slice(0, MAX_ROWS).map(({ status, path }) => make("tr", make(`td.${status}`, status), make("td.wide.mono", path)));
    panel.append(...notices.map((text) => make("p.paused", text)));
    return panel.append(...(rows.length ? [table(["Change", "File"], rows), patch(text)] : [make("p.dim", "Nothing has changed.")]));
  }
  async function show(parts) {
    const entries = await ask("GET", `sandboxes/${id}/folder?${new URLSearchParams({ path: [".", ...parts].join("/") })}`, { signal });
    const row = ({ name, kind, size, modified }) =>
      make(
        "tr",
        make("td.wide.mono", kind === "folder" ? button("button", `${name}/`, () => show([...parts, name])) : name),
        make("td.dim", kind === "file" ? `${size.toLocaleString()} bytes` : kind),
        make("td.dim", new Date(modified * 1000).toLocaleString()),
      );
    const up = parts.length > 0 && button("button", "Up", () => show(parts.slice(0, -1)));
    const rows = entries.sort((one, other) => other.modified - one.modified).slice(0, MAX_ROWS).map(row);
    panel.replaceChildren(
      make("div.row", up, make("span.dim", `/${parts.join("/")} has ${entries.length} entries. It is no copy-on-write layer, so there is no diff.`)),
      table(["Name", "Size", "Changed"], rows),
    );
  }
  await show([]);
}

export function clones(panel, { id, clones: names }, signal) {
  if (names.length === 0) return panel.append(make("p.dim", "It has no clones."));
  const label = (record) => record.title ?? record.full_name ?? record.name ?? record.text ?? record.body ?? record.id ?? "";
  const one = (kind, collection) => (record) =>
    make("details", make("summary", make(`span.${kind}`, kind), ` ${collection} `, make("span.dim", String(label(record)).slice(0, 100))), make("pre", JSON.stringify(record, null, 2)));
  const service = ([name, history]) => {
    const ofKind = (kind) => Object.entries(history[kind]).flatMap(([collection, records]) => records.slice(-MAX_ROWS).map(one(kind, collection)));
    const changes = ["created", "changed", "deleted"].flatMap(ofKind);
    return make("section", make("h3", name), changes.length ? changes : make("p.dim", "Nothing has changed since the sandbox started."));
  };
  const draw = whenChanged((all) => panel.replaceChildren(...Object.entries(all).map(service)));
  return keepDoing(signal, 3000, async () => draw(await ask("GET", `sandboxes/${id}/clones`, { signal })));
}

export function ports(panel, { id }, signal) {
  const link = (url, text) => make("a", text, { href: url, target: "_blank", rel: "noopener noreferrer" });
  const app = (name, text) => {
    const row = make("div.row");
    const start = async () => row.replaceChildren(link((await ask("POST", `sandboxes/${id}/apps/${name}`)).url, `Open ${text}`));
    row.append(button("button", `Start ${text}`, start));
    return row;
  };
  const list = make("div");
  panel.append(make("div.row", app("desktop", "the desktop"), app("editor", "the editor")), list);
  const row = ([port, { url, by_path }]) => make("tr", make("td.mono", port), make("td", link(url, "Open")), make("td.wide", link(by_path, "By path")));
  const draw = whenChanged((all) => {
    const rows = Object.entries(all).map(row);
    list.replaceChildren(rows.length ? table(["Port", "", ""], rows) : make("p.dim", "Nothing is listening."));
  });
  return keepDoing(signal, 2000, async () => draw(await ask("GET", `sandboxes/${id}/ports`, { signal })));
}
