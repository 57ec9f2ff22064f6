//! The `use` options of a Playwright config, applied to a page that Playwright does not drive.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use tenure_core::text::pattern;

use super::{BrowserError, BrowserResult, Page};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Playwright blocks service workers in the same way.
const BLOCK_SERVICE_WORKERS: &str =
    "if (self.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = async () => {};";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContextOptions {
    #[serde(rename = "baseURL")]
    pub base_url: Option<String>,
    pub browser_name: Option<String>,
    pub default_browser_type: Option<String>,
    pub launch_options: LaunchOptions,
    /// One name, or several with commas between them.
    pub test_id_attribute: Option<String>,
    /// A path, or the state itself.
    pub storage_state: Option<Value>,
    pub proxy: Option<Proxy>,
    pub(super) http_credentials: Option<Value>,
    #[serde(rename = "ignoreHTTPSErrors")]
    ignore_https_errors: bool,
    #[serde(rename = "extraHTTPHeaders")]
    extra_http_headers: BTreeMap<String, Value>,
    viewport: Option<Viewport>,
    device_scale_factor: Option<f64>,
    is_mobile: bool,
    has_touch: bool,
    user_agent: Option<String>,
    locale: Option<String>,
    timezone_id: Option<String>,
    color_scheme: Option<String>,
    permissions: Option<Vec<String>>,
    geolocation: Option<Geolocation>,
    service_workers: Option<String>,
    pub client_certificates: Vec<Value>,
    /// tenure's own: where a page may go besides the app.
    #[serde(skip)]
    pub allowed_origins: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, serde::Serialize)]
struct Geolocation {
    latitude: f64,
    longitude: f64,
    #[serde(default)]
    accuracy: f64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LaunchOptions {
    pub executable_path: Option<PathBuf>,
    pub channel: Option<String>,
    /// Where Playwright looks for the channel's browser.
    pub(super) channel_path: Option<PathBuf>,
    pub(super) args: Vec<String>,
    proxy: Option<Proxy>,
    /// tenure's own.
    #[serde(skip)]
    pub is_headed: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Proxy {
    server: String,
    bypass: Option<String>,
    pub(super) username: Option<String>,
    pub(super) password: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
struct Viewport {
    width: u32,
    height: u32,
}

/// Cookies and local storage, as Playwright's `storageState` saves them.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct StorageState {
    cookies: Vec<Value>,
    #[serde(default)]
    origins: Vec<StoredOrigin>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredOrigin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Value>,
}

impl StorageState {
    pub fn read(path: &Path) -> Result<Self> {
        serde_json::from_str(&files::read_text(path)?).map_err(|error| {
            let fix = "Pass a file saved by Playwright's storageState(), with \"cookies\" and \"origins\".";
            Error::input(path, Some(error.line()), files::describe_json_error(&error), fix)
        })
    }
}

impl ContextOptions {
    pub fn test_id_attribute(&self) -> &str {
        self.test_id_attribute.as_deref().unwrap_or("data-testid")
    }

    pub fn is_chromium(&self) -> bool {
        let name = self.browser_name.as_ref().or(self.default_browser_type.as_ref());
        name.is_none_or(|name| name == "chromium")
    }

    pub fn proxy(&self) -> Option<&Proxy> {
        self.proxy.as_ref().or(self.launch_options.proxy.as_ref())
    }

    /// That proxy verifies each server and uses the config's proxy. To the browser it shows a
    /// self-signed certificate.
    pub(super) fn use_certificate_proxy(&mut self, address: &str) {
        self.proxy = Some(Proxy { server: address.to_owned(), ..Proxy::default() });
        self.ignore_https_errors = true;
    }

    pub(super) fn browser_context_params(&self) -> Value {
        let Some(proxy) = self.proxy() else { return json!({ "disposeOnDetach": true }) };
        // Like Playwright, send loopback traffic through the proxy too.
        let bypass = format!("<-loopback>,{}", proxy.bypass.as_deref().unwrap_or_default());
        json!({ "disposeOnDetach": true, "proxyServer": proxy.server, "proxyBypassList": bypass })
    }

    pub(super) fn device_metrics(&self, size: Option<(u32, u32)>) -> Value {
        let (width, height) =
            size.or(self.viewport.map(|v| (v.width, v.height))).unwrap_or((1280, 720));
        let scale = self.device_scale_factor.unwrap_or(1.0);
        json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": self.is_mobile })
    }

    /// The CDP commands that apply the config's emulation options to a new page.
    pub(super) fn emulation_commands(&self) -> Vec<(&'static str, Value)> {
        let locale = self.locale.as_deref().unwrap_or("en-US");
        let scheme = json!({ "name": "prefers-color-scheme", "value": self.color_scheme.as_deref().unwrap_or("light") });
        let agent = self.user_agent.as_deref().unwrap_or_default();
        let agent = json!({ "userAgent": agent, "acceptLanguage": locale });
        let timezone = self.timezone_id.as_deref().unwrap_or_default();
        let mut commands = vec![
            ("Emulation.setDeviceMetricsOverride", self.device_metrics(None)),
            ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
            ("Emulation.setTouchEmulationEnabled", json!({ "enabled": self.has_touch })),
            ("Emulation.setUserAgentOverride", agent),
            ("Emulation.setLocaleOverride", json!({ "locale": locale })),
            ("Emulation.setTimezoneOverride", json!({ "timezoneId": timezone })),
            ("Emulation.setEmulatedMedia", json!({ "features": [scheme] })),
            ("Security.setIgnoreCertificateErrors", json!({ "ignore": self.ignore_https_errors })),
            ("Network.setExtraHTTPHeaders", json!({ "headers": self.extra_http_headers })),
        ];
        if let Some(position) = &self.geolocation {
            commands.push(("Emulation.setGeolocationOverride", json!(position)));
        }
        if self.service_workers.as_deref() == Some("block") {
            let script = json!({ "source": BLOCK_SERVICE_WORKERS });
            commands.push(("Page.addScriptToEvaluateOnNewDocument", script));
        }
        commands
    }
}

/// CDP's names for one of Playwright's permissions. Older browsers have one for all local networks.
fn cdp_permissions(name: &str, is_old_browser: bool) -> Vec<&str> {
    vec![match name {
        "camera" => "videoCapture",
        "microphone" => "audioCapture",
        "background-sync" => "backgroundSync",
        "ambient-light-sensor" | "accelerometer" | "gyroscope" | "magnetometer" => "sensors",
        "clipboard-read" => "clipboardReadWrite",
        "clipboard-write" => "clipboardSanitizedWrite",
        "payment-handler" => "paymentHandler",
        "midi-sysex" => "midiSysex",
        "storage-access" => "storageAccess",
        "local-fonts" => "localFonts",
        "screen-wake-lock" => "wakeLockScreen",
        "local-network-access" if is_old_browser => "localNetworkAccess",
        "local-network-access" => {
            return vec!["localNetworkAccess", "localNetwork", "loopbackNetwork"];
        }
        same => same,
    }]
}

impl Page {
    /// Grants the config's `permissions` to every page of this browser context.
    pub(super) async fn grant_permissions(&self, options: &ContextOptions) -> BrowserResult<()> {
        let Some(names) = &options.permissions else { return Ok(()) };
        let grant = async |is_old_browser| {
            let all: Vec<&str> =
                names.iter().flat_map(|name| cdp_permissions(name, is_old_browser)).collect();
            let params = json!({ "browserContextId": self.context, "permissions": all });
            self.browser.send("Browser.grantPermissions", params).await.map(drop)
        };
        if grant(false).await.is_ok() {
            return Ok(());
        }
        grant(true).await.map_err(|error| match error {
            BrowserError::Rejected(why) => {
                Error::Playwright(format!("the config's permissions were refused: {why}")).into()
            }
            other => other,
        })
    }

    pub async fn restore_storage(&self, state: &StorageState) -> BrowserResult<()> {
        let cookie = |stored: &Value| {
            let mut cookie = stored.as_object().cloned().unwrap_or_default();
            cookie.retain(|key, value| {
                key != "partitionKey" && !(key == "expires" && value.as_f64() < Some(0.0))
            });
            cookie
        };
        let cookies: Vec<_> = state.cookies.iter().map(cookie).collect();
        self.session.send("Network.setCookies", json!({ "cookies": cookies })).await?;
        // Storage belongs to a document, so each origin gets a blank one that no server sees.
        self.tracker().serves_blank_pages = true;
        for stored in state.origins.iter().filter(|stored| !stored.local_storage.is_empty()) {
            self.goto(&stored.origin).await?;
            let items = Value::from(stored.local_storage.clone());
            let script = format!("for (const i of {items}) localStorage.setItem(i.name, i.value)");
            self.evaluate(None, &script).await?;
            self.goto("about:blank").await?;
        }
        self.tracker().serves_blank_pages = false;
        Ok(())
    }

    /// Lists cookies and web storage, to detect whether an action changed them.
    pub async fn storage_summary(&self) -> BrowserResult<Vec<String>> {
        let found = self.session.send("Network.getAllCookies", json!({})).await?;
        let mut summary = Vec::new();
        for cookie in found["cookies"].as_array().into_iter().flatten() {
            let name = cookie["name"].as_str().unwrap_or_default();
            // Analytics and CSRF cookies change on any page view, and session cookies rotate.
            if pattern!("(?i)[cx]srf|^_g|^_pk|^_hj").is_match(name) {
                continue;
            }
            let rotates = pattern!("(?i)sess|^_").is_match(name);
            summary.push(if rotates { name.into() } else { format!("{name}={}", cookie["value"]) });
        }
        summary.sort();
        let storage: String = self.call_main_probe("storage", json!([])).await?;
        summary.extend(Some(storage).filter(|storage| !matches!(&**storage, "" | "[][]")));
        Ok(summary)
    }
}
