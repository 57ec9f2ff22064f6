// The body of a temporary Playwright config that wraps the project's own. It is loaded by the
// project's Playwright, so TypeScript, ES modules and path aliases work as they do for its tests.

import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

/** @typedef {import('@playwright/test').PlaywrightTestConfig} Config */
/** @typedef {import('@playwright/test').Project<any, any>} Project */

/**
 * @typedef {object} RunConfig
 * @property {'describe' | 'serve' | 'prove' | 'run'} job
 * @property {string} root The folder of the project's config.
 * @property {string} scratch A folder for results, and for the scripts beside this one.
 * @property {string} runner The path of Playwright's command line.
 * @property {string} fileName The name that the test will get.
 * @property {number} project
 * @property {string} candidate A regular expression for the test under its temporary name.
 * @property {string} baseURL
 * @property {string | null} cdp The DevTools address of a browser to use instead of starting one.
 * @property {string | null} executablePath Null for Playwright's own browser.
 */

/**
 * @param {Config & { default?: Config }} loaded
 * @returns {Config}
 */
export function adapt(loaded) {
  const config = loaded.default ?? loaded;
  /** @type {RunConfig} */
  const runConfig = JSON.parse(process.env.TENURE_ORDER ?? '');
  if (runConfig.job === 'describe') {
    writeFileSync(join(runConfig.scratch, 'config.json'), JSON.stringify(describe(config, runConfig)));
    process.exit(0);
  }
  // Its web servers were started before the reset.
  if (runConfig.job === 'run') return { ...config, webServer: undefined };
  return runConfig.job === 'serve' ? serving(config, runConfig) : proving(config, runConfig);
}

/** @type {(config: Config) => Project[]} */
const projectsOf = (config) => config.projects ?? [{}];

/** @type {(config: Config, runConfig: RunConfig) => object} */
function describe(config, runConfig) {
  const helpers = projectsOf(config).flatMap((each) => [...(each.dependencies ?? []), each.teardown]);
  const projects = projectsOf(config).map((project) => {
    const testDir = resolve(runConfig.root, project.testDir ?? config.testDir ?? 'tests');
    const { contextOptions, ...use } = { ...config.use, ...project.use };
    return {
      name: project.name ?? '',
      testDir,
      use: { ...contextOptions, ...use },
      allOptions: { ...contextOptions, ...use },
      isHelper: project.name !== undefined && helpers.includes(project.name),
      needsSetup: Boolean(project.dependencies?.length || config.globalSetup),
      runsFile: runs({ ...config, ...project }, join(testDir, runConfig.fileName), runConfig),
    };
  });
  return { projects, hasWebServer: [config.webServer ?? []].flat().length > 0 };
}

/** @type {(project: Project, file: string, runConfig: RunConfig) => boolean} */
function runs({ testMatch, testIgnore }, file, runConfig) {
  try {
    const { createFileMatcher } = createRequire(runConfig.runner)('playwright/lib/util');
    const matches = !testMatch || createFileMatcher(testMatch)(file);
    return matches && !(testIgnore && createFileMatcher(testIgnore)(file));
  } catch {
    // The matcher is private API. Without it the test is still proven, by the first project.
    return true;
  }
}

/** @type {(config: Config, runConfig: RunConfig) => Config} Starts `webServer` and stays up. */
function serving(config, runConfig) {
  return {
    webServer: config.webServer,
    globalSetup: join(runConfig.scratch, 'keep-servers.cjs'),
    testDir: runConfig.scratch,
    outputDir: join(runConfig.scratch, 'output'),
    reporter: 'line',
  };
}

/** @type {(config: Config, runConfig: RunConfig) => Config} */
function proving(config, runConfig) {
  if (runConfig.cdp) {
    // Workers load this config too, before their first test asks for a browser.
    const { chromium } = createRequire(runConfig.runner)('./index.js');
    chromium.launch = () => chromium.connectOverCDP(runConfig.cdp);
  }
  /** @type {Project[]} */
  const projects = projectsOf(config).map((project, index) => {
    const use = { ...config.use, ...project.use };
    const isChromium = (use.browserName ?? use.defaultBrowserType ?? 'chromium') === 'chromium';
    const launchOptions = { ...use.launchOptions, executablePath: runConfig.executablePath };
    const selection = { testMatch: new RegExp(runConfig.candidate), testIgnore: [], respectGitIgnore: false };
    return {
      ...project,
      ...(index === runConfig.project && selection),
      retries: 0,
      repeatEach: 1,
      outputDir: join(runConfig.scratch, 'output'),
      use: {
        ...project.use,
        ...(isChromium && runConfig.executablePath && { launchOptions }),
        baseURL: runConfig.baseURL,
        trace: 'off',
        video: 'off',
        screenshot: 'only-on-failure',
      },
    };
  });
  const reporter = join(runConfig.scratch, 'reporter.cjs');
  // The web server is already up: it was started before the reset.
  return { ...config, projects, reporter: [[reporter]], webServer: undefined, shard: null };
}
