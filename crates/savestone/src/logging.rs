//! Logging that reaches the developer even if the game has installed no logger.

use std::fmt;

/// Logs `message` through the `log` crate, with the target `savestone`.
///
/// If [`log::max_level`] is `Off`, as it is when no logger is installed, this function prints `savestone:
/// {message}` to standard error instead, or to the browser's console in WebAssembly.
///
/// ```
/// let slot = "quick";
/// savestone::log_message(log::Level::Warn, format_args!("the slot {slot:?} has no thumbnail"));
/// ```
pub fn log_message(level: log::Level, message: fmt::Arguments<'_>) {
    if log::max_level() != log::LevelFilter::Off {
        log::log!(target: "savestone", level, "{message}");
        return;
    }
    #[cfg(not(target_family = "wasm"))]
    eprintln!("savestone: {message}");
    #[cfg(target_family = "wasm")]
    web_sys::console::error_1(&format!("savestone: {message}").into());
}
