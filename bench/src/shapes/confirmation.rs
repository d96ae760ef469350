//! The shapes of data that are measured but never profiled. `count` is the number of top-level elements.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::words::{generate_list, generate_name, generate_optional, generate_short_list, generate_skewed};
use crate::peers::Workload;
use crate::reference_world::saved;

saved! {
    pub struct Routes { pub legs_by_route: Vec<Vec<Vec<(i16, i16)>>> }

    pub enum Event {
        Moved { unit: u32, to: (u16, u16) }, Attacked { unit: u32, target: u32, damage: u16, is_critical: bool },
        Said(String), Bought { item: u16, price: u32 }, Rolled(Vec<u8>), TurnEnded,
    }
    pub struct EventLog { pub events: Vec<(u64, Event)> }

    pub enum Flag { Switch(bool), Counter(i32), Ratio(f32), Text(String) }
    pub struct Flags { pub flag_by_name: BTreeMap<String, Flag> }

    pub struct ItemStack { pub item: u16, pub count: u8, pub wear: Option<f32> }
    pub struct Chest { pub position: [i32; 3], pub label: Option<String>, pub slots: Vec<Option<ItemStack>> }
    pub struct Chests { pub chests: Vec<Chest> }
}

impl Workload for Routes {}
impl Workload for EventLog {}
impl Workload for Flags {}
impl Workload for Chests {}

/// Lists of short lists of points.
pub fn generate_routes(rng: &mut Rng, count: usize) -> Routes {
    let legs_by_route = generate_list(rng, count, |rng| {
        let mut point = (rng.i16(-500..500), rng.i16(-500..500));
        generate_short_list(rng, 6, |rng| {
            generate_short_list(rng, 8, |rng| {
                point = (point.0 + rng.i16(-3..=3), point.1 + rng.i16(-3..=3));
                point
            })
        })
    });
    Routes { legs_by_route }
}

/// A sequence of variants with different payloads, in an unpredictable order.
pub fn generate_event_log(rng: &mut Rng, count: usize) -> EventLog {
    let mut time_ms = 1_800_000_000_000;
    let events = generate_list(rng, count, |rng| {
        time_ms += generate_skewed(rng, 5000) as u64;
        let unit = generate_skewed(rng, 400) as u32;
        let event = match rng.u8(..20) {
            0..8 => Event::Moved { unit, to: (rng.u16(..256), rng.u16(..256)) },
            8..13 => Event::Attacked {
                unit,
                target: rng.u32(..400),
                damage: rng.u16(1..120),
                is_critical: rng.u8(..8) == 0,
            },
            13 => Event::Said(generate_short_list(rng, 5, generate_name).join(" ")),
            14 | 15 => Event::Bought { item: rng.u16(..150), price: 25 * rng.u32(1..60) },
            16 | 17 => Event::Rolled(generate_short_list(rng, 4, |rng| rng.u8(1..=6))),
            _ => Event::TurnEnded,
        };
        (time_ms, event)
    });
    EventLog { events }
}

/// One large map with distinct string keys and values of mixed types.
pub fn generate_flags(rng: &mut Rng, count: usize) -> Flags {
    let areas = generate_list(rng, 40, generate_name);
    let entries = generate_list(rng, count, |rng| {
        let name = format!("{}.{}.{}", areas[rng.usize(..areas.len())], generate_name(rng), rng.u8(..50));
        let flag = match rng.u8(..10) {
            0..6 => Flag::Switch(rng.u8(..4) > 0),
            6..8 => Flag::Counter(generate_skewed(rng, 1000) as i32),
            8 => Flag::Ratio(rng.f32()),
            _ => Flag::Text(generate_name(rng)),
        };
        (name, flag)
    });
    Flags { flag_by_name: entries.into_iter().collect() }
}

/// Fixed grids of slots, most of which are empty.
pub fn generate_chests(rng: &mut Rng, count: usize) -> Chests {
    let generate_stack = |rng: &mut Rng| ItemStack {
        item: generate_skewed(rng, 700) as u16,
        count: if rng.bool() { 64 } else { rng.u8(1..64) },
        wear: generate_optional(rng, 10, Rng::f32),
    };
    let chests = generate_list(rng, count, |rng| {
        let filled_percentage = rng.u8(..80);
        Chest {
            position: [rng.i32(-4000..4000), rng.i32(0..128), rng.i32(-4000..4000)],
            label: generate_optional(rng, 10, generate_name),
            slots: generate_list(rng, 27, |rng| generate_optional(rng, filled_percentage, generate_stack)),
        }
    });
    Chests { chests }
}
