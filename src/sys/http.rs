//! The few HTTP requests that tenure makes itself: to a model, and to a remote browser.

use std::sync::Arc;
use std::time::Duration;

/// A client that follows no redirects, which could leak an API key. No status counts as an error.
/// It trusts the system's certificates, which is where a company puts its own.
pub fn agent(address: &str, limit: Duration) -> ureq::Agent {
    #[expect(deprecated, reason = "the post-quantum provider is a large C library to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ureq::tls::TlsConfig::builder()
        .root_certs(ureq::tls::RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();
    let config = ureq::Agent::config_builder()
        .timeout_global(Some(limit))
        .http_status_as_error(false)
        .max_redirects(0)
        .tls_config(tls);
    if tenure_core::flow::url::is_local(address) { config.proxy(None) } else { config }
        .build()
        .into()
}

/// Runs blocking work on a detached thread, so that an interrupt need not wait for it.
pub async fn run_on_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || drop(sender.send(work())));
    receiver.await.ok()
}
