// The frame around the views: logging in, the menu, and whether the master is there.

import { askForSession, logIn, logOut } from "./api.js";
import { h, patch } from "./dom.js";
import { sentence } from "./format.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./jobs.js";
import { awaySince, forgetAll, keepDrawing, redraw, watch } from "./live.js";
import { networkPage } from "./network.js";
import { overviewPage } from "./overview.js";
import { command, empty, named, notice } from "./parts.js";
import { currentPath, linkTo, replacePlace } from "./place.js";
import { slavesPage } from "./slaves.js";

/** @typedef {import("./types.js").Session} Session */

/** @type {Record<string, {title: string, view: (session: Session) => import("./dom.js").Child}>} */
const PAGES = {
  "": { title: "Overview", view: overviewPage },
  slaves: { title: "Slaves", view: slavesPage },
  jobs: { title: "Jobs", view: jobsPage },
  network: { title: "Network", view: networkPage },
};
const WANTED_PLACE = "deskgrid-wanted-place";

let isLoggingIn = false;
let loginProblem = "";
let shownPath = currentPath();

/** @param {string} path */
function findPage(path) {
  const job = Number(path.match(/^jobs\/(\d{1,15})$/)?.[1]);
  if (job) return { title: `Job ${job}`, view: (/** @type {Session} */ who) => jobPage(who, job) };
  if (Object.hasOwn(PAGES, path)) return PAGES[path];
  return {
    title: "No such page",
    view: () => empty("There is no such page", h("a", { href: linkTo("") }, "Go to the overview")),
  };
}

function loginPage() {
  return h(
    "section.card.login",
    null,
    h("h1", null, "Log in with a link"),
    loginProblem && notice("warning", sentence(loginProblem)),
    h("p", null, "Run this where you run your jobs, and open the link that it prints:"),
    command("deskgrid dashboard"),
    h("p.muted", null, "Through a tunnel on another port, put that port into the link."),
  );
}

/** @param {Session | undefined} session */
function header(session) {
  const section = currentPath().split("/")[0];
  const links = Object.entries(PAGES).map(([path, { title }]) =>
    h("a", { href: linkTo(path), "aria-current": path === section && "page" }, title),
  );
  return h(
    "header.top",
    null,
    h("a.brand", { href: linkTo("") }, h("img", { src: "icon.svg", alt: "" }), "deskgrid"),
    session && h("nav", null, links),
    session &&
      h(
        "div.who",
        null,
        h("span.pulse", { class: awaySince && "away" }, awaySince ? "Away" : "Live"),
        named(session.user),
        h("button", { onclick: () => logOut().then(forgetAll, redraw) }, "Log out"),
      ),
  );
}

/** @param {Date} since */
function awayNotice(since) {
  const time = since.toLocaleTimeString();
  return notice(
    "warning",
    h("strong", null, "The master does not answer."),
    ` This is how things stood at ${time}. The page goes on when the master, or your tunnel, is back.`,
  );
}

function draw() {
  if (isLoggingIn) return;

  const { value: session, refusal } = watch("session", askForSession);
  const path = currentPath();
  const page = findPage(path);
  const props = { key: path, tabindex: -1, class: awaySince && "stale" };
  const content = session
    ? page.view(session)
    : refusal && (refusal.status === 401 ? loginPage() : empty(sentence(refusal.message)));

  document.title = `${refusal ? "Log in" : page.title} · deskgrid`;
  patch(/** @type {Element} */ (document.getElementById("app")), [
    header(session),
    h("div.alert", { role: "alert" }, awaySince && awayNotice(awaySince)),
    h("main", props, content),
  ]);
  if (refusal && path) sessionStorage.setItem(WANTED_PLACE, location.hash);
  if (path !== shownPath) {
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
  shownPath = path;
}

/** The secret is in the fragment, so a program that only previews the link does not use it up. */
async function followLoginLink() {
  const secret = location.hash.match(/^#login=(.*)/)?.[1];
  if (secret === undefined) return;
  isLoggingIn = true;
  replacePlace(sessionStorage.getItem(WANTED_PLACE) ?? linkTo(""));
  sessionStorage.removeItem(WANTED_PLACE);
  try {
    await logIn(secret);
    loginProblem = "";
  } catch (error) {
    loginProblem = /** @type {Error} */ (error).message;
  }
  isLoggingIn = false;
  forgetAll();
}

addEventListener("hashchange", followLoginLink);
addEventListener("hashchange", redraw);
addEventListener("resize", redraw);
addEventListener("storage", forgetAll); // another tab has logged in or out
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
followLoginLink();
keepDrawing(draw);
