// The login, the list of sandboxes, and which view the address shows.

import { ask, button, complain, keepDoing, make, request, table, whenChanged } from "./base.mjs";
import { clones, ports, traffic, workspace } from "./panels.mjs";
import { terminal } from "./terminal.mjs";

const PANELS = { Terminal: terminal, Traffic: traffic, Workspace: workspace, Clones: clones, Ports: ports };
const STATES = ["running", "paused", "stopped"];

function logOut() {
  sessionStorage.clear();
  location.reload();
}

function login() {
  const token = make("input", { type: "password", required: true, autofocus: true, placeholder: "Token", ariaLabel: "Token" });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.token = token.value.trim();
    start().catch((error) => {
      sessionStorage.clear();
      complain(error);
    });
  };
  const help = "One of this daemon's tokens. It is kept until you close this tab.";
  const parts = [make("h1", "Soundstage"), make("span.dim", help), token, make("button.first", "Log in"), make("p.problem", { role: "alert" })];
  document.body.replaceChildren(make("form.login", parts, { onsubmit }));
}

function stateOf({ state }) {
  return make(STATES.includes(state) ? `span.${state}` : "span.broken", state);
}

function link(hash, ...content) {
  return make("a", content, { href: hash, ariaCurrent: `${location.hash}/`.startsWith(`${hash}/`) ? "page" : null });
}

async function showSandbox(view, id, tab, signal, refresh) {
  const sandbox = await ask("GET", `sandboxes/${encodeURIComponent(id)}`, { signal });
  const act = (text, rest) => button("button", text, () => ask("POST", `sandboxes/${sandbox.id}/${rest}`).then(refresh));
  const remove = async () => {
    if (!confirm(`Remove ${sandbox.name}, with its files and snapshots?`)) return;
    await ask("DELETE", `sandboxes/${sandbox.id}`);
    location.hash = "";
  };
  const isRunning = sandbox.state === "running";
  const facts = [sandbox.backend, sandbox.image, sandbox.preset, sandbox.clones.join(", "), sandbox.ends && `ends ${new Date(sandbox.ends).toLocaleString()}`];
  const title = make("div.grow", make("h1", sandbox.name), stateOf(sandbox), make("span.dim", facts.filter(Boolean).map((fact) => ` · ${fact}`)));
  const panel = make("div.panel");
  view.append(
    make("div.row", title, isRunning ? act("Pause", "pause") : act("Resume", "resume"), sandbox.state !== "stopped" && act("Stop", "stop"), button("button", "Remove", remove)),
    make("nav.tabs", Object.keys(PANELS).map((name) => link(`#sandbox/${sandbox.id}/${name}`, name))),
    panel,
  );
  // Any other would start it.
  if (!isRunning && tab !== "Traffic") return panel.append(make("p.dim", sandbox.problem ?? `It is ${sandbox.state}. Resume it to see this.`));
  await PANELS[tab](panel, sandbox, signal);
}

function showNew(view, { presets, clones: services }) {
  const name = make("input", { placeholder: "Name, if it is to have one", ariaLabel: "Name" });
  const preset = make("select", { ariaLabel: "Preset" }, make("option", "No preset", { value: "" }), presets.map((each) => make("option", each)));
  const boxes = services.map((value) => make("input", { type: "checkbox", value }));
  const create = async () => {
    const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
    const { id } = await ask("POST", "sandboxes", { body: { name: name.value || null, preset: preset.value || null, clones: chosen } });
    location.hash = `sandbox/${id}/Terminal`;
  };
  view.append(
    make("h1", "A new sandbox"),
    make("div.row", name, presets.length > 0 && preset),
    make("div.row", make("span.dim", "Clones"), boxes.map((box) => make("label", box, ` ${box.value}`))),
    make("div.row", button("button.first", "Make it", create)),
  );
}

async function showReports(view, id, signal) {
  if (id) {
    const page = await (await request("GET", `reports/${encodeURIComponent(id)}`, { signal })).text();
    return view.append(make("iframe", { sandbox: "", title: "Report", srcdoc: page }));
  }
  const count = (number, kind) => make(number ? `td.${kind}` : "td.dim", number);
  const row = (report) =>
    make(
      "tr",
      make("td", link(`#reports/${report.id}`, new Date(report.started_at).toLocaleString())),
      count(report.passed, "running"),
      count(report.failed, "failed"),
      count(report.inconclusive, "paused"),
      make("td.wide", report.titles.slice(0, 3).join(", "), report.titles.length > 3 && ", …"),
    );
  const rows = (await ask("GET", "reports", { signal })).map(row);
  const list = rows.length ? table(["Started", "Passed", "Failed", "Inconclusive", "Scenarios"], rows) : make("p.dim", "`soundstage run` has saved none on the daemon's machine.");
  view.append(make("h1", "Scenario reports"), make("div.panel", list));
}

async function start() {
  const about = await ask("GET", "about");
  const [list, others, main] = [make("nav", { ariaLabel: "Sandboxes" }), make("div"), make("main")];
  const create = button("button.first", "New sandbox", () => (location.hash = "new"));
  document.body.replaceChildren(make("aside", make("h1", "Soundstage"), create, list, others, button("button", "Log out", logOut)), main);

  const drawList = whenChanged(([all]) => {
    const entry = (sandbox) => make("a", make("span", sandbox.name), stateOf(sandbox), { href: `#sandbox/${sandbox.id}/Terminal`, ariaCurrent: location.hash.includes(sandbox.id) ? "page" : null });
    list.replaceChildren(...all.map(entry));
  });
  const refreshList = () =>
    ask("GET", "sandboxes").then(
      (all) => drawList([all, location.hash]),
      (error) => (error.code === "unauthorized" ? logOut() : complain(error)),
    );
  let showing;
  function show() {
    showing?.abort();
    showing = new AbortController();
    const [kind, id, tab] = location.hash.slice(1).split("/");
    main.replaceChildren(make("p.problem", { role: "alert" }));
    others.replaceChildren(...(about.has_reports ? [link("#reports", "Scenario reports")] : []));
    keepDoing(showing.signal, 3000, refreshList);
    if (kind === "sandbox" && Object.hasOwn(PANELS, tab)) showSandbox(main, id, tab, showing.signal, show).catch(complain);
    else if (kind === "reports") showReports(main, id, showing.signal).catch(complain);
    else showNew(main, about);
  }
  addEventListener("hashchange", show);
  show();
}

if (sessionStorage.token) start().catch(login);
else login();
