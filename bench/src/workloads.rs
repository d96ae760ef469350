//! Generates workloads whose structure differs from the reference world: tile grids, unique text, maps and
//! enums, and time series. Each is determined by its seed.
//!
//! A *workload* is a value that the `slots` benchmark saves and loads with each library. The *reference
//! world* is the main one, with lists of 3D objects. `saved!` derives every library's serialization traits.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::reference_world::saved;

saved! {
    pub struct Chunk { pub x: i32, pub y: i32, pub ground: Vec<u8>, pub objects: Vec<u8>, pub height: Vec<u8> }
    pub struct Region { pub name: String, pub chunks: Vec<Chunk> }
    pub struct Terrain { pub seed: u64, pub regions: Vec<Region> }

    pub struct Journal { pub pages: Vec<String> }

    pub enum Order { Wait, Move(i16, i16), Build { kind: u8, progress: u16 }, Trade { with: u32, goods: String } }
    pub struct Town { pub owner: Option<u8>, pub people: u32, pub stock: BTreeMap<String, u32>, pub orders: Vec<Order>, pub income: Vec<i32> }
    pub struct Empire { pub turn: u32, pub towns: BTreeMap<u32, Town> }

    pub struct Frame { pub tick: u64, pub buttons: u16, pub stick: (i8, i8), pub position: [f64; 3], pub speed: f32 }
    pub struct Replay { pub laps: Vec<Vec<Frame>> }
}

/// Smooth noise from 0 to 1, with features about `size` tiles wide.
fn sample_noise(seed: u64, x: i32, y: i32, size: i32) -> f32 {
    let corner =
        |dx, dy| Rng::with_seed(seed ^ ((x / size + dx) as u64) << 40 ^ ((y / size + dy) as u64) << 16).f32();
    let interpolate = |a: f32, b: f32, position: i32| a + (b - a) * (position % size) as f32 / size as f32;
    interpolate(interpolate(corner(0, 0), corner(1, 0), x), interpolate(corner(0, 1), corner(1, 1), x), y)
}

/// Regions of 8 by 8 chunks of 64 by 64 tiles, in three layers: ground types, sparse objects and heights.
pub fn generate_terrain(region_count: i32, seed: u64) -> Terrain {
    let rng = &mut Rng::with_seed(seed);
    let mut generate_chunk = |x: i32, y: i32| {
        let tiles = || (0..64 * 64).map(move |tile| (x * 64 + tile % 64, y * 64 + tile / 64));
        let sample_terrain =
            |seed, (x, y)| 0.75 * sample_noise(seed, x, y, 48) + 0.25 * sample_noise(seed + 1, x, y, 7);
        Chunk {
            x,
            y,
            ground: tiles()
                .map(|position| {
                    [3, 17, 40, 41, 9, 88, 120, 64][(sample_terrain(seed, position) * 8.0) as usize % 8]
                })
                .collect(),
            objects: tiles().map(|_| if rng.u8(..25) == 0 { rng.u8(1..40) } else { 0 }).collect(),
            height: tiles().map(|position| (sample_terrain(seed + 2, position) * 64.0) as u8).collect(),
        }
    };
    let generate_region = |region| Region {
        name: format!("region {region}"),
        chunks: (0..64).map(|index| generate_chunk(region * 8 + index % 8, index / 8)).collect(),
    };
    Terrain { seed, regions: (0..region_count).map(generate_region).collect() }
}

/// Pages that all differ, of words from a vocabulary of 20,000 with the frequencies of real language.
pub fn generate_journal(page_count: usize, seed: u64) -> Journal {
    let rng = &mut Rng::with_seed(seed);
    let letters = b"eeeeetttaaaooiinnsshhrrdlcumwfgypbvk";
    let generate_word = |rank: u32| {
        let length = 2 + rank.max(1).ilog2() / 3 + rng.u32(..3);
        (0..length).map(|_| char::from(letters[rng.usize(..letters.len())])).collect::<String>()
    };
    let words: Vec<String> = (0..20_000).map(generate_word).collect();
    let generate_page = |_| {
        let sentence = (0..rng.usize(8..80)).map(|_| &*words[20_000f32.powf(rng.f32()) as usize - 1]);
        sentence.collect::<Vec<_>>().join(" ") + "."
    };
    Journal { pages: (0..page_count).map(generate_page).collect() }
}

/// A strategy game: maps within maps, options and enums.
pub fn generate_empire(town_count: u32, seed: u64) -> Empire {
    const GOODS: [&str; 10] =
        ["ale", "cloth", "fish", "gold", "grain", "iron", "salt", "stone", "wine", "wood"];
    let rng = &mut Rng::with_seed(seed);
    let generate_order = |rng: &mut Rng| match rng.u8(..6) {
        0 => Order::Move(rng.i16(-500..500), rng.i16(-500..500)),
        1 | 2 => Order::Build { kind: rng.u8(..30), progress: rng.u16(..1000) },
        3 => Order::Trade { with: rng.u32(..town_count), goods: GOODS[rng.usize(..10)].to_owned() },
        _ => Order::Wait,
    };
    let generate_town = |index| {
        let mut income = rng.i32(-200..2000);
        let mut next_income = |rng: &mut Rng| {
            income += rng.i32(-8..=10);
            income
        };
        let town = Town {
            owner: if rng.u8(..5) > 0 { Some(rng.u8(..12)) } else { None },
            people: 50 << rng.u32(..10) | rng.u32(..50),
            stock: GOODS
                .iter()
                .filter_map(|&good| if rng.bool() { Some((good.to_owned(), rng.u32(..5000))) } else { None })
                .collect(),
            orders: (0..rng.u8(..5)).map(|_| generate_order(rng)).collect(),
            income: (0..rng.u8(10..40)).map(|_| next_income(rng)).collect(),
        };
        (index * 3 + rng.u32(..3), town)
    };
    Empire { turn: 412, towns: (0..town_count).map(generate_town).collect() }
}

/// A racing replay: every field is a time series.
pub fn generate_replay(lap_count: usize, seed: u64) -> Replay {
    let rng = &mut Rng::with_seed(seed);
    let mut frame = Frame { tick: 0, buttons: 0, stick: (0, 0), position: [0.0; 3], speed: 0.0 };
    let mut heading = 0f64;
    let mut generate_frame = || {
        frame.tick += 1;
        frame.buttons ^= u16::from(rng.u8(..20) == 0) << rng.u8(..6);
        frame.stick =
            (frame.stick.0.saturating_add(rng.i8(-4..=4)), frame.stick.1.saturating_add(rng.i8(-1..=1)));
        frame.speed = (frame.speed + if frame.buttons & 1 == 1 { 0.21 } else { -0.13 }).clamp(0.0, 80.0);
        heading += f64::from(frame.stick.0) / 4000.0;
        frame.position[0] += heading.cos() * f64::from(frame.speed) / 60.0;
        frame.position[2] += heading.sin() * f64::from(frame.speed) / 60.0;
        frame.clone()
    };
    Replay { laps: (0..lap_count).map(|_| (0..5400).map(|_| generate_frame()).collect()).collect() }
}
