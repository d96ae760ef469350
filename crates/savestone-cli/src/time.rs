//! Converts and formats the times in a save's metadata, which may have any value.

use std::time::{Duration, SystemTime};

/// The last second of the year 9999. `humantime` fails to format later times.
const MAX_UNIX_SECONDS: u64 = 253_402_300_799;

/// Returns the seconds since the Unix epoch, or `None` if `time` is absent or before the epoch.
pub fn to_unix_seconds(time: Option<SystemTime>) -> Option<u64> {
    Some(time?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs())
}

/// Formats `time` as RFC 3339, or as `-` if it is absent or out of range.
pub fn format_time(time: Option<SystemTime>) -> String {
    match to_unix_seconds(time) {
        Some(seconds) if seconds <= MAX_UNIX_SECONDS => {
            let truncated_time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
            humantime::format_rfc3339_seconds(truncated_time).to_string()
        }
        _ => "-".to_owned(),
    }
}

/// Formats `play_time` as `H:MM:SS`, or as `-` if it is less than a second.
pub fn format_play_time(play_time: Duration) -> String {
    match play_time.as_secs() {
        0 => "-".to_owned(),
        seconds => format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}
