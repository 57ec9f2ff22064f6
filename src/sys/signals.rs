//! The signals that ask tenure to stop.

pub const INTERRUPT: i32 = 2;

/// Returns the signal's number. Signals are handled only once this has been polled.
pub async fn wait_for_signal() -> i32 {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        if let [Ok(mut interrupt), Ok(mut terminate), Ok(mut hangup)] = kinds.map(signal) {
            let index = tokio::select! { _ = interrupt.recv() => 0, _ = terminate.recv() => 1, _ = hangup.recv() => 2 };
            return kinds[index].as_raw_value();
        }
    }
    #[cfg(windows)]
    {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
        if let (Ok(mut interrupt), Ok(mut quit), Ok(mut close)) =
            (ctrl_c(), ctrl_break(), ctrl_close())
        {
            tokio::select! { _ = interrupt.recv() => {}, _ = quit.recv() => {}, _ = close.recv() => {} }
            return INTERRUPT;
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
    INTERRUPT
}
