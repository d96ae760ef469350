//! Generates the names and the skewed choices that the shapes share.

use fastrand::Rng;

const SYLLABLES: [&str; 24] = [
    "al", "bor", "cen", "dra", "el", "fin", "gar", "hol", "is", "jun", "kel", "lor", "mi", "nor", "os",
    "pel", "qua", "ril", "sen", "tor", "ul", "vor", "wyn", "zar",
];

/// Returns a name of two to four syllables.
pub fn generate_name(rng: &mut Rng) -> String {
    (0..rng.usize(2..=4)).map(|_| SYLLABLES[rng.usize(..SYLLABLES.len())]).collect()
}

/// Returns a number below `limit`, of which small ones are the most frequent.
pub fn generate_skewed(rng: &mut Rng, limit: usize) -> usize {
    (rng.f64().powi(3) * limit as f64) as usize
}

/// Returns the result of `generate` with a probability of `percentage` in 100.
pub fn generate_optional<T>(
    rng: &mut Rng,
    percentage: u8,
    generate: impl FnOnce(&mut Rng) -> T,
) -> Option<T> {
    if rng.u8(..100) < percentage { Some(generate(rng)) } else { None }
}

pub fn generate_list<T>(rng: &mut Rng, length: usize, mut generate: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..length).map(|_| generate(rng)).collect()
}

/// Returns a list whose length is uniformly distributed from 0 to `max_length`.
pub fn generate_short_list<T>(
    rng: &mut Rng,
    max_length: usize,
    generate: impl FnMut(&mut Rng) -> T,
) -> Vec<T> {
    let length = rng.usize(..=max_length);
    generate_list(rng, length, generate)
}
