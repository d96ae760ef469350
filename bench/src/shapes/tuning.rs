//! The shapes of data on which optimizations are profiled. `count` is the number of top-level elements.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::words::{generate_list, generate_name, generate_optional, generate_short_list, generate_skewed};
use crate::peers::Workload;
use crate::reference_world::saved;

saved! {
    pub enum Goal { Talk(u16), Defeat { monster: u16, count: u8 }, Reach { x: i16, y: i16 }, Survive }
    pub enum Status { Locked, Active { since_day: u16 }, Done, Failed(u8) }
    pub struct Enchantment { pub kind: u8, pub power: Option<u8>, pub is_cursed: bool }
    pub struct Prize { pub item: u16, pub enchantment: Option<Enchantment>, pub durability: Option<u8> }
    pub struct Reward { pub gold: Option<u32>, pub experience: Option<u32>, pub prize: Option<Prize> }
    pub struct Stage { pub goal: Goal, pub progress: Option<u8>, pub reward: Option<Reward> }
    pub struct Quest {
        pub id: u32, pub status: Status, pub giver: Option<u32>, pub deadline: Option<u16>,
        pub first_stage: Stage, pub second_stage: Option<Stage>, pub reward: Reward, pub is_tracked: bool,
    }
    pub struct Quests { pub quests: Vec<Quest> }

    pub struct Citizen { pub first_name: String, pub family_name: String, pub trade: String, pub tags: Vec<String> }
    pub struct Citizens { pub citizens: Vec<Citizen> }

    pub struct Gear { pub base: u16, pub stats: BTreeMap<String, i32>, pub sockets: BTreeMap<u8, u16> }
    pub struct Loot { pub gear: Vec<Gear> }

    pub struct Mesh { pub heights: Vec<f32>, pub normals: Vec<[f32; 3]>, pub weights: Vec<f64> }
    pub struct Meshes { pub meshes: Vec<Mesh> }
}

impl Workload for Quests {}
impl Workload for Citizens {}
impl Workload for Loot {}
impl Workload for Meshes {}

fn generate_reward(rng: &mut Rng) -> Reward {
    let generate_enchantment = |rng: &mut Rng| Enchantment {
        kind: rng.u8(..12),
        power: generate_optional(rng, 70, |rng| rng.u8(1..6)),
        is_cursed: rng.u8(..10) == 0,
    };
    Reward {
        gold: generate_optional(rng, 70, |rng| 5 * generate_skewed(rng, 400) as u32),
        experience: generate_optional(rng, 50, |rng| 10 * rng.u32(1..100)),
        prize: generate_optional(rng, 35, |rng| Prize {
            item: generate_skewed(rng, 900) as u16,
            enchantment: generate_optional(rng, 30, generate_enchantment),
            durability: generate_optional(rng, 50, |rng| rng.u8(..=100)),
        }),
    }
}

fn generate_stage(rng: &mut Rng) -> Stage {
    let goal = match rng.u8(..10) {
        0..3 => Goal::Talk(rng.u16(..300)),
        3..7 => Goal::Defeat { monster: generate_skewed(rng, 200) as u16, count: rng.u8(1..20) },
        7..9 => Goal::Reach { x: rng.i16(-2000..2000), y: rng.i16(-2000..2000) },
        _ => Goal::Survive,
    };
    Stage {
        goal,
        progress: generate_optional(rng, 40, |rng| rng.u8(..20)),
        reward: generate_optional(rng, 25, generate_reward),
    }
}

/// Deep records with many optional fields and enums.
pub fn generate_quests(rng: &mut Rng, count: usize) -> Quests {
    let mut id = 0;
    let quests = generate_list(rng, count, |rng| {
        id += rng.u32(1..4);
        let status = match rng.u8(..10) {
            0..3 => Status::Locked,
            3..5 => Status::Active { since_day: rng.u16(..400) },
            5..9 => Status::Done,
            _ => Status::Failed(rng.u8(..4)),
        };
        Quest {
            id,
            status,
            giver: generate_optional(rng, 80, |rng| rng.u32(..5000)),
            deadline: generate_optional(rng, 15, |rng| rng.u16(..500)),
            first_stage: generate_stage(rng),
            second_stage: generate_optional(rng, 45, generate_stage),
            reward: generate_reward(rng),
            is_tracked: rng.u8(..20) == 0,
        }
    });
    Quests { quests }
}

/// Short strings, of which some repeat often and some hardly at all.
pub fn generate_citizens(rng: &mut Rng, count: usize) -> Citizens {
    let [first_names, trades, tags] = [400, 30, 60].map(|length| generate_list(rng, length, generate_name));
    let choose_word = |rng: &mut Rng, words: &[String]| words[generate_skewed(rng, words.len())].clone();
    let citizens = generate_list(rng, count, |rng| Citizen {
        first_name: choose_word(rng, &first_names),
        family_name: generate_name(rng),
        trade: choose_word(rng, &trades),
        tags: generate_short_list(rng, 3, |rng| choose_word(rng, &tags)),
    });
    Citizens { citizens }
}

/// Many maps of up to six entries.
pub fn generate_loot(rng: &mut Rng, count: usize) -> Loot {
    let stat_names = generate_list(rng, 24, generate_name);
    let generate_stat =
        |rng: &mut Rng| (stat_names[generate_skewed(rng, stat_names.len())].clone(), rng.i32(-10..90));
    let gear = generate_list(rng, count, |rng| Gear {
        base: generate_skewed(rng, 600) as u16,
        stats: generate_short_list(rng, 6, generate_stat).into_iter().collect(),
        sockets: generate_short_list(rng, 3, |rng| (rng.u8(..4), rng.u16(..80))).into_iter().collect(),
    });
    Loot { gear }
}

/// Arrays of floats: a random walk, unit vectors and noise.
pub fn generate_meshes(rng: &mut Rng, count: usize) -> Meshes {
    let meshes = generate_list(rng, count, |rng| {
        let mut height = 100.0 * rng.f32();
        let heights = generate_list(rng, 144, |rng| {
            height += rng.f32() - 0.5;
            height
        });
        let normals = generate_list(rng, 48, |rng| {
            let [x, z] = [rng.f32() - 0.5, rng.f32() - 0.5];
            [x, (1.0 - x * x - z * z).sqrt(), z]
        });
        Mesh { heights, normals, weights: generate_list(rng, 16, Rng::f64) }
    });
    Meshes { meshes }
}
