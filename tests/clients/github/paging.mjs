// Makes 250 issues and pages through them with Octokit.
// Run it only inside a sandbox that has `--clone github:empty`: it writes to api.github.com.
import assert from "node:assert/strict";

import { Octokit } from "@octokit/rest";

const COUNT = 250;
const octokit = new Octokit({ auth: process.env.GITHUB_TOKEN });

// Stops before any write if this is not the clone.
const { data: me } = await octokit.rest.users.getAuthenticated();
assert.equal(me.login, "robin-standin");

await octokit.rest.repos.createForAuthenticatedUser({ name: "backlog" });
const repo = { owner: me.login, repo: "backlog" };
const titles = Array.from({ length: COUNT }, (_, index) => `Issue ${index + 1}`);
for (const title of titles) await octokit.rest.issues.create({ ...repo, title });

async function walk(options) {
  const sizes = [];
  const seen = await octokit.paginate(octokit.rest.issues.listForRepo, { ...repo, ...options }, ({ data }) => {
    sizes.push(data.length);
    return data.map((issue) => issue.title);
  });
  return { sizes, seen };
}

const byDefault = await walk({});
assert.deepEqual(byDefault.seen, titles.toReversed());
assert.deepEqual(byDefault.sizes, [...Array(8).fill(30), 10]);

const capped = await walk({ per_page: 500, direction: "asc" });
assert.deepEqual(capped.seen, titles);
assert.deepEqual(capped.sizes, [100, 100, 50]);

console.log(JSON.stringify({ issues: byDefault.seen.length, pages: byDefault.sizes.length }));
