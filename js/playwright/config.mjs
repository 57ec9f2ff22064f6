// The body of a temporary Playwright config that wraps the project's own. It is loaded by the
// project's Playwright, so TypeScript, ES modules and path aliases work as they do for its tests.

import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

/** @typedef {import('@playwright/test').PlaywrightTestConfig} Config */
/** @typedef {import('@playwright/test').Project<any, any>} Project */

/**
 * `ConfigMode` in runner.rs, and two folders.
 * @typedef {object} Settings
 * @property {'describe' | 'serve' | 'run' | 'withoutServers' | 'prove'} mode
 * @property {string} root The folder of the project's config.
 * @property {string} folder The temporary folder, for scripts and results.
 * @property {string} fileName The name that the test will get.
 * @property {number[]} projects Those whose web servers are needed.
 * @property {number} project The one that proves the test.
 * @property {string} testFile A regular expression for the test under its temporary names.
 * @property {string} baseUrl
 * @property {string | null} cdp The DevTools address of a browser to use instead of starting one.
 * @property {string | null} executablePath Null for a browser that Playwright finds itself.
 */

/** @type {Settings} */
const settings = JSON.parse(process.env.TENURE_WRAPPER ?? '');

/** @type {(loaded: Config & { default?: Config }) => Config} */
export function adapt(loaded) {
  /** @type {Config} */
  const config = { ...(loaded.default ?? loaded), updateSnapshots: 'none' };
  if (settings.mode === 'run') return config;
  if (settings.mode === 'serve') return onlyServers(config);
  if (settings.mode === 'withoutServers') return withoutServers(config);
  if (settings.mode === 'prove') return forProof(withoutServers(config));
  const projects = projectsOf(config).map((project, index) => describe(config, project, index));
  writePrivate('config.json', JSON.stringify({ projects }));
  process.exit(0);
}

/** @type {(name: string, content: string | Buffer) => string} */
function writePrivate(name, content) {
  writeFileSync(join(settings.folder, name), content, { mode: 0o600 });
  return join(settings.folder, name);
}

/** @type {(file: string, part: 'runner' | 'core') => any} A file of the project's Playwright. */
function requirePlaywright(file, part) {
  const folder = JSON.parse(readFileSync(join(settings.folder, 'installation.json'), 'utf8'))[part];
  return createRequire(join(folder, 'package.json'))(join(folder, file));
}

/** @type {(config: Config) => Project[]} */
const projectsOf = (config) => config.projects ?? [{}];

/** @type {(project: Project) => (string | undefined)[]} */
const helpersOf = (project) => [...(project.dependencies ?? []), project.teardown].filter(Boolean);

/** @type {(config: Config, project: Project) => any} As in Playwright, `undefined` overrides nothing. */
function useOf(config, project) {
  const entries = [config.use, project.use].flatMap((use) => Object.entries(use ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** @type {(server: Config['webServer']) => string | undefined} The base URL that a lone `port` implies. */
const urlOfPort = (server) =>
  !Array.isArray(server) && server?.port && !server.url ? `http://localhost:${server.port}` : undefined;

/** @param {Config} config @param {Project[]} projects */
function serversFor(config, projects) {
  const needed = new Set(projects);
  for (const project of needed) {
    for (const other of projectsOf(config)) if (helpersOf(project).includes(other.name)) needed.add(other);
  }
  return [config, ...needed].flatMap((each) => each.webServer ?? []);
}

/** @param {ReturnType<typeof serversFor>} servers Each named group of a `wait` pattern sets a variable. */
function variablesOf(servers) {
  const patterns = servers.flatMap((server) => Object.values(server.wait ?? {})).join();
  return [...patterns.matchAll(/\(\?<([\w$]+)>/g)].map((group) => group[1].toUpperCase());
}

/** @type {(config: Config, project: Project) => string} */
const testDirOf = (config, project) => resolve(settings.root, project.testDir ?? config.testDir ?? 'tests');

/** @type {(config: Config, project: Project) => string | undefined} Where a new setup file would run before it. */
function setupDirOf(config, project) {
  const setups = projectsOf(config).filter((other) => project.dependencies?.includes(other.name ?? ''));
  const takesAny = (/** @type {Project} */ setup) =>
    setup.testMatch && runs({ ...config, ...setup }, join(testDirOf(config, setup), 'any.setup.ts'));
  const found = setups.find(takesAny);
  return found && testDirOf(config, found);
}

/** @type {(config: Config, project: Project, index: number) => object} */
function describe(config, project, index) {
  const testDir = testDirOf(config, project);
  const { contextOptions, ...own } = useOf(config, project);
  const use = { ...contextOptions, ...own };
  use.baseURL ??= urlOfPort(project.webServer) ?? urlOfPort(config.webServer) ?? process.env.PLAYWRIGHT_TEST_BASE_URL;
  use.testIdAttribute &&= [use.testIdAttribute].flat().join(',');
  use.clientCertificates &&= use.clientCertificates.map((/** @type {any} */ each, /** @type {number} */ at) =>
    withAbsolutePaths(each, `${index}-${at}`),
  );
  const channel = isChromium(use) ? (use.channel ?? use.launchOptions?.channel) : undefined;
  use.launchOptions = { ...use.launchOptions, channel };
  return {
    index,
    name: project.name ?? '',
    testDir,
    use: { ...use, launchOptions: { ...use.launchOptions, channelPath: channel && channelPath(channel) } },
    allOptions: use,
    isDefault: project.default !== false,
    isHelper: projectsOf(config).flatMap(helpersOf).includes(project.name),
    hasWebServer: serversFor(config, [project]).length > 0,
    printsBaseUrl: variablesOf(serversFor(config, [project])).includes('PLAYWRIGHT_TEST_BASE_URL'),
    needsSetup: Boolean(project.dependencies?.length || config.globalSetup),
    runsFile: runs({ ...config, ...project }, join(testDir, settings.fileName)),
    setupDir: setupDirOf(config, project),
  };
}

/** @type {(use: any) => boolean} */
const isChromium = (use) => (use.browserName ?? use.defaultBrowserType ?? 'chromium') === 'chromium';

/** @type {(certificate: Record<string, any>, id: string) => object} JSON cannot carry a Buffer. */
function withAbsolutePaths(certificate, id) {
  const copy = { ...certificate };
  for (const part of ['cert', 'key', 'pfx']) {
    const path = copy[part] ? writePrivate(`${id}.${part}`, copy[part]) : copy[`${part}Path`];
    copy[`${part}Path`] = path && resolve(settings.root, path);
    delete copy[part];
  }
  return copy;
}

/** @type {(channel: string) => string | undefined} Where Playwright looks for that browser. */
function channelPath(channel) {
  // The registry is private API. Later versions bundle it.
  for (const file of ['lib/coreBundle.js', 'lib/server/registry/index.js']) {
    try {
      const { registry } = requirePlaywright(file, 'core');
      return (registry.registry ?? registry).findExecutable(channel).executablePath('javascript');
    } catch {
      continue;
    }
  }
  return undefined;
}

/** @type {(project: Project, file: string) => boolean} */
function runs({ testMatch, testIgnore }, file) {
  try {
    const { createFileMatcher } = requirePlaywright('lib/util.js', 'runner');
    const matches = !testMatch || createFileMatcher(testMatch)(file);
    return matches && !(testIgnore && createFileMatcher(testIgnore)(file));
  } catch {
    // The matcher is private API. Without it the test is still proven, by the first project.
    return true;
  }
}

/** @type {(config: Config) => Config} Starts the web servers and stays up. */
function onlyServers(config) {
  const webServer = serversFor(config, settings.projects.map((index) => projectsOf(config)[index]));
  // Playwright sets this for a lone server only, and here they are in a list.
  const implied = urlOfPort(config.webServer);
  if (implied) process.env.PLAYWRIGHT_TEST_BASE_URL = implied;
  return {
    webServer,
    metadata: { variables: ['PLAYWRIGHT_TEST_BASE_URL', ...variablesOf(webServer)] },
    globalSetup: join(settings.folder, 'keep-servers.cjs'),
    testDir: settings.folder,
    outputDir: join(settings.folder, 'server-output'),
    reporter: 'line',
  };
}

/** @type {(config: Config) => Config} They were started before the reset. */
function withoutServers(config) {
  const projects = config.projects?.map(({ webServer, ...project }) => {
    const baseURL = useOf(config, project).baseURL ?? urlOfPort(webServer);
    return webServer && baseURL ? { ...project, use: { ...project.use, baseURL } } : project;
  });
  return { ...config, ...(projects && { projects }), webServer: undefined };
}

/** @type {(config: Config) => Config} */
function forProof(config) {
  const { cdp, executablePath } = settings;
  if (cdp) {
    // Workers load this config too, before their first test asks for a browser.
    const { chromium } = requirePlaywright('index.js', 'core');
    chromium.launch = () => chromium.connectOverCDP(cdp);
  }
  const selection = { testMatch: new RegExp(settings.testFile), testIgnore: [] };
  /** @type {Project[]} */
  const projects = projectsOf(config).map((project, index) => {
    const use = useOf(config, project);
    return {
      ...project,
      ...(index === settings.project && selection),
      respectGitIgnore: false,
      retries: 0,
      repeatEach: 1,
      use: {
        ...project.use,
        ...(isChromium(use) && executablePath && { launchOptions: { ...use.launchOptions, executablePath } }),
        baseURL: settings.baseUrl,
        trace: 'off',
        video: 'off',
        screenshot: 'only-on-failure',
      },
    };
  });
  return { ...config, projects, shard: null };
}
